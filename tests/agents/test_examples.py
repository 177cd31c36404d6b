from agents.examples import install_examples
from agents.models import Agent
from tools.models import Execution, Tool
from tools.starters import STARTERS


def saved(team):
    tools = Tool.objects.live(team.workspace.pk).values_list("name", "revision")
    return sorted(tools), list(Agent.objects.filter(workspace=team.workspace).values_list("pk", "revision"))


def test_the_data_analyst_can_call_every_example_offline_and_no_history_is_invented(team):
    team.allow()

    install_examples(by=team.member.membership)

    assert not Execution.objects.filter(workspace_id=team.workspace.pk).exists()
    agent = team.member.api.add_key(Agent.objects.get(workspace=team.workspace, name="Data Analyst").pk)
    for starter in STARTERS:
        if starter.is_sample:
            assert agent.call(starter.definition["name"], starter.arguments).json()["error"] is None


def test_installing_again_changes_nothing(team):
    install_examples(by=team.owner.membership)
    before = saved(team)
    install_examples(by=team.member.membership)
    assert saved(team) == before


def test_the_team_s_own_tool_and_agent_are_left_alone(team):
    team.add_tool(name="get_weather", kind="javascript", config={"code": "() => 'mine'"})
    agent = team.add_agent(name="Data Analyst")

    assert "get_weather_2" in [tool.name for tool in install_examples(by=team.owner.membership)]

    assert team.run("get_weather")["result"] == "mine"
    assert team.owner.api.ok("GET", f"/agents/{agent.id}")["tools"] == []


def test_only_a_post_by_someone_who_may_write_installs_them(team):
    before = saved(team)
    assert team.viewer.pages.post("/examples/install").status_code == 403
    assert team.owner.pages.get("/examples/install").status_code == 405
    assert saved(team) == before
    assert team.member.pages.post("/examples/install").url == "/tools/t/get_stock_price/test"
