import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from tests.support import eventually
from tools.importers.jobs import KEPT, prune_imports
from tools.importers.working import advance
from tools.models import Import, Secret

RELATIVE = {"openapi": "3.1.0", "info": {"title": "Café"}, "paths": {"/a": {"get": {}}}}


@pytest.fixture
def post(team):
    """Posts a form, and returns the URL of the import once its worker has finished."""

    def send(url, **data):
        url = team.owner.pages.post(url, data).url
        eventually(lambda: not Import.objects.get(pk=url.rpartition("/")[2]).is_working)
        return url

    return send


def stored(url):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {Import._meta.db_table} WHERE id = %s", [url.rpartition("/")[2]])
        return str(cursor.fetchall())


def test_only_ticked_commands_leave_tools_and_secrets(team, post):
    commands = "curl one.example/a -H 'X-Api-Key: first-key-value'\ncurl two.example/b -H 'X-Api-Key: second-key-value'"
    url = post("/tools/import", text=commands)
    assert "key-value" not in team.owner.pages.get(url).text + stored(url)
    post(f"{url}/accept", chosen=["1"])
    assert [tool["name"] for tool in team.owner.api.ok("GET", "/tools?source=curl")["items"]] == ["get_b"]
    assert [secret.value for secret in Secret.objects.filter(workspace=team.workspace)] == [
        "second-key-value"
    ]
    job = Import.objects.get(member=team.owner.membership)
    assert (job.source, job.plan) == ("", "")


def test_file_is_kept_while_the_base_url_is_asked_for(team, post):
    upload = SimpleUploadedFile("API.JSON", json.dumps(RELATIVE, ensure_ascii=False).encode("utf-16"))
    url = post("/tools/import", file=upload)
    asked = team.owner.pages.get(url).text
    assert ("Give the base URL" in asked, "API.JSON" in asked) == (True, True)
    assert "Café" in team.owner.pages.get(post(url, base_url="https://example.com")).text


def test_accepting_or_delivering_twice_imports_once(team, post):
    url = post("/tools/import", text="curl example.com/a")
    post(f"{url}/accept", chosen=["0"])
    post(f"{url}/accept", chosen=["0"])
    advance(url.rpartition("/")[2])
    assert Import.objects.get(member=team.owner.membership).report["created"] == ["get_a"]


def test_edit_made_since_the_preview_is_not_overwritten(team, post, bring, saved):
    bring("curl example.com/a?n=1")
    url = post("/tools/import", text="curl example.com/a?n=2")
    team.owner.api.ok("PATCH", "/tools/get_a", {"description": "Mine"})
    assert "Someone else saved" in team.owner.pages.get(post(f"{url}/accept", chosen=["0"])).text
    assert saved("get_a")["input_schema"]["properties"]["n"]["default"] == "1"


def test_import_is_private_to_its_member(team, post):
    url = post("/tools/import", text="curl example.com/a")
    people = (team.admin, team.outsider, team.viewer)
    assert [person.pages.get(url).status_code for person in people] == [404, 404, 403]


def test_long_import_shows_how_far_it_is(team, post):
    url = post("/tools/import", text="curl example.com/a")
    Import.objects.filter(member=team.owner.membership).update(
        state=Import.State.SAVING, done=300, total=1121
    )
    page = team.owner.pages.get(url).text
    assert all(text in page for text in ("Saving tools", "300 of 1,121", 'value="300" max="1121"'))


def test_stalled_import_offers_its_text_again_and_is_pruned_in_time(team, post):
    url = post("/tools/import", text="curl example.com/kept")
    jobs = Import.objects.filter(member=team.owner.membership)
    jobs.update(state=Import.State.SAVING, updated_at=timezone.now() - KEPT / 2)
    page = team.owner.pages.get(url).text
    assert ("stopped before it ended" in page, "example.com/kept" in page) == (True, True)
    jobs.update(updated_at=timezone.now() - KEPT)
    prune_imports()
    assert not jobs.exists()


def test_two_previews_cannot_send_one_secret_to_both_hosts(team, post):
    first, second = (
        post("/tools/import", text=f"curl api.shop.{end}/a -H 'X-Api-Key: key-for-{end}'")
        for end in ("test", "example")
    )
    post(f"{first}/accept", chosen=["0"])
    assert "put to another use" in team.owner.pages.get(post(f"{second}/accept", chosen=["0"])).text


def test_markup_in_a_document_is_text_in_the_preview(team, post):
    source = RELATIVE | {"paths": {"/<i>": {"get": {"summary": "<img src=x>"}}}}
    page = team.owner.pages.get(
        post("/tools/import", text=json.dumps(source), base_url="https://example.com")
    ).text
    assert ("&lt;img src=x&gt;" in page, "<img src=x>" in page, "<i>" in page) == (True, False, False)
