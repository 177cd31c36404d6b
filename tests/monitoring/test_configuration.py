import io
import re

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from hive.workspaces.models import AuditEvent, Workspace
from monitoring.configuration import yamltext
from monitoring.configuration.applying import apply_configuration
from tests.support import ROOT, statements_under_lock
from tests.support.models import ScriptedModel
from tests.support.team import Team
from tools.importers.documents import load
from tools.models import Execution

EXAMPLE = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration-as-code.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def other(team):
    return Team(team.url)


def export(person):
    return load(person.api.get("/configuration").content)


def send(person, source, query=""):
    text = yamltext.dump(source, []) if isinstance(source, dict) else source
    return person.api.post(f"/configuration{query}", data=text.encode() if isinstance(text, str) else text)


def apply(person, source, query=""):
    reply = send(person, source, query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def changed(report):
    return [f"{change['action']} {change['name']}" for change in report["changes"]]


def script(name, body, **config):
    return {
        "name": name,
        "kind": "javascript",
        "config": {"code": f"async (_, {{callTool}}) => {body}", **config},
    }


def edit(team, **fields):
    team.owner.api.ok("PATCH", f"/tools/{fields['name']}", fields)


def agent_of(team, name):
    [agent] = [agent for agent in team.owner.api.ok("GET", "/agents")["items"] if agent["name"] == name]
    return team.owner.api.add_key(agent["id"])


def test_the_example_applies_once(team):
    assert changed(apply(team.owner, EXAMPLE))[:3] == [
        "create orders_api",
        "create get_order",
        "create Support",
    ]
    state = (
        Workspace.objects.get(pk=team.workspace.pk).revision,
        AuditEvent.objects.filter(workspace=team.workspace).count(),
    )
    again = apply(team.owner, EXAMPLE)
    assert again["changes"] == []
    assert "ORDERS_API_KEY is not set" in again["notes"][0]
    assert apply(team.owner, export(team.owner))["changes"] == []
    assert state == (
        Workspace.objects.get(pk=team.workspace.pk).revision,
        AuditEvent.objects.filter(workspace=team.workspace).count(),
    )


def test_applying_again_does_not_switch_a_stopped_tool_on(team):
    tool = script("refund", "1")
    apply(team.owner, {"tools": [tool]})
    edit(team, name="refund", enabled=False)
    report = apply(team.owner, {"tools": [tool | {"description": "Pays back."}]})
    assert "refund stays switched off" in report["notes"][0]
    assert team.run("refund")["error"]["code"] == "not_allowed"
    apply(team.owner, {"tools": [tool | {"enabled": True}]})
    assert team.run("refund")["result"] == 1


def test_a_workspace_moves_whole_and_without_its_secrets(team, other):
    apply(team.owner, EXAMPLE)
    team.set_secret("ORDERS_API_KEY", "never-exported")
    edit(
        team,
        name="get_order",
        requires_approval=True,
        rate_limit={"calls": 5, "seconds": 60},
        tags=["1e3", "no"],
    )
    team.owner.api.ok("PATCH", "/tools/calculator", {"enabled": False})
    team.add_agent(name="Prompted", system_prompt="Line one  \n\tLine two: 🐝\n", params={"zip": "02134"})
    text = team.owner.api.get("/configuration").text
    assert "never-exported" not in text
    apply(other.owner, text)
    assert export(other.owner) == export(team.owner)
    assert export(other.owner)["tools"][1]["cases"] == [{"name": "No id", "should_succeed": False}]


def test_a_dry_run_shows_the_changes_and_makes_none(team):
    apply(team.owner, EXAMPLE)
    before = export(team.owner)
    report = apply(team.owner, EXAMPLE.replace("one order", "an order"), "?dry_run=true")
    assert changed(report) == ["update get_order", "update Support"]
    assert "+ Look up an order by its id." in report["changes"][0]["diff"]
    assert any("version 2" in line for line in report["changes"][1]["diff"])
    assert export(team.owner) == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("- calculator", "- abacus", "Agent Support: tools: there is no tool named abacus"),
        ("should_succeed", "shuld_succeed", "Tool get_order, cases: shuld_succeed"),
        ("method: GET", "method: [GET", "at line"),
        ("hive: 1", "hive: 2", "hive: must be 1"),
        ("agents:", "agent:", "agent: is not known"),
    ],
)
def test_one_mistake_changes_nothing(team, old, new, cause):
    reply = send(team.owner, EXAMPLE.replace(old, new))
    assert (reply.status_code, cause in reply.json()["error"]["message"]) == (422, True), reply.text
    assert export(team.owner) == {"hive": 1}


def test_pins_to_older_versions_come_across(team, other):
    team.add_tool(**script("leaf", "'first'"))
    team.add_tool(**script("chain", "callTool('leaf', {})", calls=["leaf"]))
    edit(team, **script("leaf", "'second'"))
    team.add_agent(tools=["leaf", "chain"], name="Pinned")
    team.add_agent(tools=[{"tool_id": "leaf", "follow": True}], name="Follower")
    edit(team, **script("leaf", "'third'"))
    other.add_tool(**script("leaf", "'third'"))

    apply(other.owner, export(team.owner))

    pinned, follower = agent_of(other, "Pinned"), agent_of(other, "Follower")
    results = [
        agent.call(tool).json()["result"]
        for agent, tool in [(pinned, "chain"), (pinned, "leaf"), (follower, "leaf")]
    ]
    assert results == ["first", "second", "third"]
    assert export(other.owner) == export(team.owner)
    assert apply(other.owner, export(team.owner))["changes"] == []


def test_editing_a_tool_in_the_file_moves_no_pin_unreported(team, other):
    team.add_tool(**script("leaf", "'first'"))
    team.add_tool(**script("chain", "callTool('leaf', {})", calls=["leaf"]))
    agent = team.add_agent(tools=["leaf", "chain"])
    edited = team.owner.api.get("/configuration").text.replace("first", "edited")

    assert "is on version 1 of leaf" in apply(team.owner, edited)["notes"][0]
    assert [agent.call(tool).json()["result"] for tool in ("leaf", "chain")] == ["first", "first"]
    assert "neither here nor in the file" in apply(other.owner, edited)["notes"][0]
    assert [apply(each.owner, edited)["changes"] for each in (team, other)] == [[], []]


def test_a_loop_in_the_file_is_refused(team):
    tools = [script("a", "1", calls=["b"]), script("b", "1", calls=["a"])]
    assert "loop" in send(team.owner, {"tools": tools}).json()["error"]["message"]


def test_private_tools_stay_with_their_author(team, other):
    team.member.api.add_tool(**script("hidden", "1"), visibility="private")
    agent = team.member.api.add_agent(["hidden", "calculator"])
    text = team.owner.api.get("/configuration").text
    assert "hidden" not in text
    assert "1 private tool" in text
    assert changed(apply(team.owner, {"agents": [{"name": "Analyst"}]})) == ["update Analyst"]
    assert [agent.call(tool).status_code for tool in ("hidden", "calculator")] == [200, 404]
    assert send(team.owner, {"tools": [script("hidden", "2")]}).status_code == 409
    apply(other.member, export(team.member))
    assert [each.api.get("/tools/hidden").status_code for each in (other.member, other.owner)] == [200, 404]


def test_a_member_changes_only_what_they_could_by_hand(team):
    apply(team.owner, EXAMPLE)
    assert apply(team.member, EXAMPLE)["changes"] == []
    for old, new in [("one order", "an order"), ("orders.example", "other.example"), ("20", "21")]:
        assert send(team.member, EXAMPLE.replace(old, new)).status_code == 403
    assert send(team.viewer, EXAMPLE).status_code == 403


def test_moving_a_tool_gives_it_no_grant_that_it_lacked(team, other, upstream):
    upstream.reply(json={})
    config = {"url": upstream.url, "headers": {"X-Key": "{{api_key}}"}}
    team.set_secret("api_key", "first-value")
    team.member.api.add_tool(name="members", kind="http", config=config)
    team.add_tool(name="owners", kind="http", config=config)

    notes = " ".join(apply(other.owner, export(team.owner))["notes"])
    other.set_secret("api_key", "second-value")
    edit(other, name="members", description="Edited afterwards.")

    assert "not granted to members" in notes
    assert other.run("members")["error"]["code"] == "missing_secret"
    assert other.run("owners")["status"] == "success"


def test_required_cases_must_pass_and_a_dry_run_calls_nothing(team):
    def document(value):
        cases = [{"name": "Positive", "checks": ["@ > `0`"]}]
        return {"tools": [script("count", value) | {"require_passing_cases": True, "cases": cases}]}

    apply(team.owner, document("1"))
    assert "runs the cases" in apply(team.owner, document("-1"), "?dry_run=true")["notes"][0]
    assert not Execution.objects.filter(workspace_id=team.workspace.pk).exists()
    assert "1 of its 1 cases failed" in send(team.owner, document("-1")).text
    assert team.run("count")["result"] == 1
    apply(team.owner, document("2"))
    assert team.run("count")["result"] == 2


def test_a_missing_file_is_reported_and_attached_once_it_is_there(team):
    document = {"agents": [{"name": "Reader", "files": ["a.csv"]}]}
    assert "a.csv, which is not here" in apply(team.owner, document)["notes"][0]
    team.owner.api.put("/files/a.csv", data=b"a")
    assert changed(apply(team.owner, document)) == ["update Reader"]


def test_agents_of_one_name_are_never_guessed_at(team):
    team.add_agent(model="first")
    team.add_agent(model="second")
    assert apply(team.owner, export(team.owner))["changes"] == []
    assert send(team.owner, {"agents": [{"name": "Analyst"}]}).status_code == 409


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_applies_like_a_clean_one(team, encoding):
    text = EXAMPLE.replace("Look up", "Zoë’s way to look up")
    apply(team.owner, text)
    assert apply(team.owner, text.replace("\n", "\r\n").encode(encoding))["changes"] == []


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_large_file_is_checked_before_the_write_lock_is_taken_and_written_in_bulk(team, dry_run):
    tools = [
        {"name": f"t{n}", "endpoint": "https://example.com/{{KEY}}", "cases": [{"name": "c"}]}
        for n in range(60)
    ]
    agents = [{"name": f"a{n}", "tools": ["t0", f"t{n}"]} for n in range(1, 60)]
    with statements_under_lock() as sent:
        source = yamltext.dump({"tools": tools, "agents": agents}, [])
        report = apply_configuration(source, by=team.owner.membership, dry_run=dry_run)
    assert len(report.changes) == 119
    assert len(sent) < 40


def test_the_commands(team, other, tmp_path):
    def command(*arguments, workspace):
        call_command(*arguments, workspace=workspace.slug, stdout=(printed := io.StringIO()))
        return printed.getvalue()

    apply(team.owner, EXAMPLE)
    (path := tmp_path / "hive.yaml").write_text(command("export", workspace=team))
    assert "create tool get_order" in command("apply", "--dry-run", path, workspace=other)
    assert "Created " in command("apply", path, workspace=other)
    assert command("apply", path, workspace=other).endswith("Nothing to change.\n")
    with pytest.raises(CommandError, match="Cannot read"):
        command("apply", tmp_path / "missing.yaml", workspace=other)


TEXTS = st.text("a0.e-+:#~'\"{ \t\r\n\x85\u2028é🐝", max_size=8) | st.sampled_from(
    ["null", "True", "1e3", "007", "<<"]
)
SCALARS = TEXTS | st.integers() | st.booleans() | st.none() | st.floats(allow_nan=False, allow_infinity=False)


@given(
    st.recursive(
        SCALARS,
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(TEXTS.filter("<<".__ne__), inner, max_size=3)
        ),
    )
)
def test_what_is_written_is_read_back_exactly(value):
    assert repr(load(yamltext.dump({"value": value}, ["A\ncomment"]))) == repr({"value": value})


def test_alert_rules_move_without_their_channels_address(team, other, upstream):
    def rules(of):
        return [{**rule, "id": None} for rule in of.owner.api.ok("GET", "/alert-rules")["items"]]

    channel = {"name": "ops", "type": "webhook", "target": f"{upstream.url}/hooks/0123456789"}
    team.add_tool(**script("double", "2"))
    team.owner.api.ok("POST", "/alert-channels", channel)
    team.owner.api.ok("POST", "/alert-rules", {"tool": "double", "error_threshold": 5, "channel": "ops"})
    team.owner.api.ok("POST", "/alert-rules", {"latency_threshold_ms": 1000, "latency_statistic": "maximum"})
    document = export(team.owner)
    assert document["alert_rules"][0] == {"tool": "double", "error_threshold": 5, "channel": "ops"}
    assert "0123456789" not in str(document)

    assert "no alert channel named ops" in str(apply(other.owner, document)["notes"])
    assert changed(apply(other.owner, document)) == []
    other.owner.api.ok("POST", "/alert-channels", channel)
    assert len(changed(apply(other.owner, document))) == 1
    assert rules(other) == rules(team)

    document["alert_rules"][0]["error_threshold"] = 9
    apply(other.owner, document)
    assert sorted(rule["error_threshold"] or 0 for rule in rules(other)) == [0, 9]
    document["alert_rules"].append({"tool": "missing", "silence": True})
    assert "Alert rule 3" in send(other.owner, document).json()["error"]["message"]


def test_a_moved_agent_chats_once_its_providers_key_is_set(team, other):
    with ScriptedModel() as model:
        team.set_secret("MODEL_KEY", "never-exported")
        provider = {"kind": "openai-compatible", "base_url": f"{model.url}/v1", "secret": "MODEL_KEY"}
        team.owner.api.ok("PUT", "/providers/oldest", provider | {"models": ["small"]})
        team.owner.api.ok("PUT", "/providers/another", provider | {"models": ["large"]})
        team.add_agent(name="Talker")
        document = export(team.owner)
        assert (document["secrets"], "never-exported" in str(document)) == (["MODEL_KEY"], False)

        notes = " ".join(apply(other.owner, document)["notes"])
        assert "MODEL_KEY is not set" in notes
        assert f"MODEL_KEY goes to {model.url.removeprefix('http://')} for the model provider oldest" in notes
        assert export(other.owner) == document
        other.set_secret("MODEL_KEY", "the-second-key")
        model.will("Hello.")
        assert (
            agent_of(other, "Talker").api.ok("POST", "/agent/messages", {"message": "Hi"})["text"] == "Hello."
        )
        assert model.requests[0].json["model"] == "small"


def test_only_an_admin_changes_a_provider_and_anyone_may_apply_one_that_agrees(team):
    provider = {"name": "openai", "kind": "openai", "secret": "OPENAI_KEY"}
    assert changed(apply(team.admin, {"providers": [provider]}, "?dry_run=true")) == ["create openai"]
    assert send(team.member, {"providers": [provider]}).status_code == 403
    assert "OPENAI_KEY is not set" in apply(team.admin, {"providers": [provider]})["notes"][-1]
    assert apply(team.member, {"providers": [provider]})["changes"] == []
    assert "listed 2 times" in send(team.admin, {"providers": [provider, provider]}).text
    assert "Model provider openai: kind" in send(team.admin, {"providers": [provider | {"kind": "x"}]}).text
