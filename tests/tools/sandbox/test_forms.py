from urllib.parse import urlencode

import pytest
from django.http import QueryDict

from tools.kinds.base import Scope
from tools.kinds.registry import kind_named

languages = pytest.mark.parametrize("language", ["javascript", "python"])


@pytest.fixture
def scope(team):
    return Scope(team.workspace.pk, team.owner.user.pk, True, frozenset({"API_KEY"}), frozenset())


@languages
def test_the_code_that_a_new_tool_starts_with_runs(team, scope, add_code, language):
    form = kind_named(language).form(draft={"input_schema": {"properties": {"city": {}}}}, scope=scope)
    assert team.run(add_code(language, form["code"].value()), {"city": "Oslo"})["result"] == {"city": "Oslo"}


@pytest.mark.parametrize(
    "config", [{"code": "\r\n() => 1\r\n"}, {"code": " () => 1", "secrets": [], "calls": ["a", "b"]}]
)
def test_loading_and_saving_the_form_changes_nothing(scope, config):
    form = kind_named("javascript").form(
        QueryDict(urlencode(config, doseq=True)), draft={"config": config}, scope=scope
    )
    assert form.is_valid()
    assert form.definition_fields() == {"config": config}


def test_typed_names_join_the_ticked_ones(scope):
    form = kind_named("python").form(QueryDict("code=x&secrets=A&secrets=+B,+A+C%0A"), draft={}, scope=scope)
    assert form.is_valid()
    assert form.definition_fields()["config"]["secrets"] == ["A", "B", "C"]


def test_the_picker_offers_no_private_tool_of_another(team, scope):
    for name, visibility in [("open_tool", "shared"), ("hidden_tool", "private")]:
        config = {"code": "() => 1"}
        team.member.api.add_tool(
            name=name, description="A test.", kind="javascript", config=config, visibility=visibility
        )
    page = str(kind_named("javascript").form(draft={}, scope=scope))
    assert '<option value="open_tool">' in page
    assert '<option value="API_KEY">' in page
    assert "hidden_tool" not in page
