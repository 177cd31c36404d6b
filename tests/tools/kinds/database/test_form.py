from tests.support.databases import only
from tools.definitions import scope_of
from tools.kinds.database.form import DatabaseForm


def press(person, shop, query=""):
    source = "file" if shop.dialect == "sqlite" else "server"
    return person.pages.post(f"/tools/database/test{query}", {"source": source, **shop.config}).text


def test_the_form_tests_the_connection_and_lists_the_tables(team, shop):
    assert "Connected to" in press(team.owner, shop)
    listed = press(team.owner, shop, "?tables=1")
    assert "Found 2 tables" in listed
    assert "jars(id int" in listed


@only("postgres")
def test_a_member_cannot_test_someone_elses_connection(team, shop):
    assert "not granted" in press(team.member, shop, "?tables=1")


def test_loading_and_saving_the_form_changes_nothing(team):
    draft = {
        "description": "Jars.\n\nTables and columns:\njars(id integer)",
        "input_schema": {"type": "object", "properties": {"id": {"type": "integer"}}},
        "config": {"connection_secret": "SHOP_URL", "query": "SELECT *\nFROM jars WHERE id = :id"},
    }
    scope = scope_of(team.owner.membership)

    def save(**changes):
        form = DatabaseForm(
            DatabaseForm(draft=draft, scope=scope).initial | changes, draft=draft, scope=scope
        )
        assert form.is_valid(), form.errors
        return draft | form.definition_fields()

    assert save() == draft
    assert save(tables="lids(id)")["description"] == "Jars.\n\nTables and columns:\nlids(id)"
    assert list(save(query="SELECT :id, :note")["input_schema"]["properties"]) == ["id", "note"]
    assert list(save(mode="own")["input_schema"]["properties"]) == ["query", "limit"]
