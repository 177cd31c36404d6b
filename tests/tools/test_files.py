import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tools.files import upload_file
from tools.limits import MAX_UPLOAD_BYTES


def test_a_file_comes_back_as_a_download_that_cannot_run(team):
    content = b"<script>alert(1)</script>\xff"
    assert team.member.api.put("/files/%20caf%C3%A9.html", data=content).status_code == 201
    [listed] = team.viewer.api.get("/files").json()["items"]
    assert (listed["name"], listed["size"], listed["owner"]) == ("café.html", 26, team.member.user.email)
    for reply in (
        team.viewer.api.get("/files/café.html"),
        team.viewer.pages.get("/settings/files/café.html"),
    ):
        assert reply.content == content
        assert reply.headers["Content-Type"] == "application/octet-stream"
        assert reply.headers["Content-Disposition"].startswith("attachment")
        assert "sandbox" in reply.headers["Content-Security-Policy"]


def test_only_its_owner_or_an_admin_changes_a_file(team):
    team.owner.api.put("/files/owners.txt", data=b"1")
    team.member.api.put("/files/members.txt", data=b"1")
    assert team.viewer.api.put("/files/new.txt", data=b"2").status_code == 403
    assert team.member.api.put("/files/owners.txt", data=b"2").status_code == 403
    assert team.member.api.delete("/files/owners.txt").status_code == 403
    assert team.outsider.api.get("/files/owners.txt").status_code == 404
    assert team.admin.api.put("/files/members.txt", data=b"2").status_code == 200
    assert team.member.api.delete("/files/members.txt").status_code == 204
    assert team.member.api.get("/files/owners.txt").content == b"1"


@pytest.mark.parametrize("name", ["%20", "a%5Cb", "a%0Ab", "a%E2%80%AEtxt.exe", "x" * 256])
def test_a_misleading_name_is_refused(team, name):
    assert team.owner.api.put(f"/files/{name}", data=b"1").status_code == 422


def test_an_upload_past_the_limit_is_refused(team):
    reply = team.owner.api.put("/files/big.txt", data=bytes(MAX_UPLOAD_BYTES + 1))
    assert (reply.status_code, "25 MB" in reply.text) == (413, True)


def test_the_page_replaces_a_file_only_when_told_to(team):
    def upload(content, **fields):
        return team.member.pages.post(
            "/settings/files", {"files": SimpleUploadedFile("a.txt", content), **fields}
        )

    upload(b"first")
    assert "already here" in upload(b"second").text
    assert team.member.api.get("/files/a.txt").content == b"first"
    upload(b"third", replace="on")
    assert team.member.api.get("/files/a.txt").content == b"third"


def test_the_page_loads_no_content_and_no_more_for_more_files(team):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert team.owner.pages.get("/settings/files").status_code == 200
        return [query["sql"] for query in captured]

    upload_file("first.txt", b"1", by=team.owner.membership)
    queries()
    few = queries()
    for number in range(10):
        upload_file(f"{number}.txt", b"1", by=team.member.membership)
    assert len(queries()) == len(few)
    assert not any('"content"' in query for query in few)


def test_the_page_counts_the_agents_that_have_a_file(team):
    upload_file("first.txt", b"1", by=team.owner.membership)
    for _ in range(2):
        team.add_agent(files=["first.txt"])
    assert "It is attached to 2 agents." in team.owner.pages.get("/settings/files").text


def test_an_agent_reads_what_is_attached_and_what_it_wrote(team):
    for name in ("attached.txt", "other.txt"):
        team.owner.api.put(f"/files/{name}", data=b"upload")
    tools = ["file_reader", "file_writer"]
    agent, other = team.add_agent(tools=tools, files=["attached.txt"]), team.add_agent(tools=tools)
    agent.call("file_writer", {"name": "mine.md", "content": "Zoë"})
    other.call("file_writer", {"name": "theirs.md", "content": "x"})

    def read(**arguments):
        return agent.call("file_reader", arguments).json()

    assert [file["name"] for file in read()["result"]["files"]] == ["attached.txt", "mine.md"]
    assert read(name="mine.md")["result"]["text"] == "Zoë"
    assert [read(name=name)["status"] for name in ("other.txt", "theirs.md")] == ["error", "error"]
    team.owner.api.delete("/files/attached.txt")
    team.owner.api.put("/files/attached.txt", data=b"another")
    assert read(name="attached.txt")["status"] == "error"


def test_an_agent_replaces_only_what_it_wrote(team):
    team.owner.api.put("/files/upload.txt", data=b"kept")
    agent, other = (team.add_agent(tools=["file_writer"]) for _ in range(2))

    def write(writer, name, content):
        return writer.call("file_writer", {"name": name, "content": content}).json()

    assert write(agent, "notes.txt", "one")["result"]["replaced"] is False
    assert write(agent, "notes.txt", "two")["result"]["replaced"] is True
    assert "someone else's" in write(other, "notes.txt", "three")["error"]["message"]
    assert "someone else's" in write(agent, "upload.txt", "lost")["error"]["message"]
    assert "no slash" in write(agent, "../notes.txt", "lost")["error"]["message"]
    assert team.run("file_writer", {"name": "upload.txt", "content": "lost"})["status"] == "error"
    assert [team.member.api.get(f"/files/{name}").text for name in ("notes.txt", "upload.txt")] == [
        "two",
        "kept",
    ]


def test_a_written_spreadsheet_holds_no_formula(team):
    content = 'a,b\n=1+1,"@SUM(A1)"\n-5,+1 (555) 0100\n-2+cmd|x,me@example.com\n'
    assert "3 cell" in team.run("file_writer", {"name": "out.CSV", "content": content})["result"]["note"]
    expected = "a,b\n'=1+1,\"'@SUM(A1)\"\n-5,+1 (555) 0100\n'-2+cmd|x,me@example.com\n"
    assert team.owner.api.get("/files/out.CSV").text == expected
