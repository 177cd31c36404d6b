import pytest

from hive.common.errors import Forbidden
from tests.support.upstream import Reply
from tools.models import Execution
from tools.samples import HOST, shop
from tools.starters import STARTERS

BY_KEY = {starter.key: starter for starter in STARTERS}
SAMPLES = [starter.key for starter in STARTERS if starter.is_sample]


def start(person, key):
    """Saves the template as it is, and returns what runs it."""
    starter = BY_KEY[key]
    name = person.api.add_tool(**starter.fields(person.membership))["name"]
    return lambda **more: person.api.post(
        f"/tools/{name}/test", json={"arguments": starter.arguments | more}
    ).json()


@pytest.mark.parametrize("key", SAMPLES)
def test_a_template_runs_at_once_for_each_member_with_no_host_allowed_and_says_it_is_a_sample(team, key):
    team.allow()
    for person in (team.member, team.owner):
        execution = start(person, key)()
        assert execution["error"] is None
        assert key == "database_query" or "Made-up" in execution["result"]["sample"]
    assert "made-up" in BY_KEY[key].definition["description"]


def test_the_weather_is_converted_to_the_units_asked_for(team):
    run = start(team.owner, "weather")
    assert run()["result"]["temperature"] == round(run(units="celsius")["result"]["temperature"] * 1.8 + 32)


def test_the_database_the_dataset_and_the_webhook_tell_of_the_same_shop(team):
    query = start(team.owner, "database_query")
    revenue = {row["product"]: row["revenue"] for row in query()["result"]["rows"]}
    [spent] = query(query="SELECT sum(total) AS n FROM orders WHERE customer_id = 7")["result"]["rows"]

    processed = start(team.owner, "dataset_processing")()["result"]

    assert (processed["rows"], processed["totals"]) == (len(shop.orders()), revenue)
    assert start(team.owner, "lifetime_value")(years=2)["result"]["lifetime_value"] == 2 * spent["n"]


def test_the_analysis_calls_its_own_tools_when_a_name_is_taken(team):
    team.add_tool(name="get_stock_price", kind="javascript", config={"code": "() => 'mine'"})

    execution = start(team.owner, "company_analysis")()

    children = Execution.objects.filter(parent_id=execution["id"]).values_list("tool_name", flat=True)
    assert sorted(children) == ["get_analyst_ratings", "get_financials", "get_stock_price_2"]
    assert execution["result"]["price"] == start(team.owner, "stock_price")()["result"]["price"]


def test_a_slack_message_goes_escaped_to_its_channel_s_webhook(team, upstream):
    upstream.reply(body="ok")
    for channel in ("GENERAL", "ALERTS"):
        team.set_secret(f"SLACK_WEBHOOK_{channel}", f"{upstream.url}/services/{channel}/0123456789")
    run = start(team.owner, "slack_message")

    execution = run(channel="alerts", message="<!channel> R&D > 5", priority="high")

    [request] = upstream.requests
    assert execution["result"] == {"sent": True, "channel": "alerts"}
    assert request.path == "/services/ALERTS/0123456789"
    assert request.json == {"text": "HIGH PRIORITY: &lt;!channel&gt; R&amp;D &gt; 5", "mrkdwn": False}
    assert "0123456789" not in str(execution)
    assert run(channel="random")["error"]["code"] == "invalid_arguments"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(body="channel_is_archived", status=410), "channel_is_archived"),
        (Reply(body="rate_limited", status=429, headers={"Retry-After": "7"}), "wait 7 s"),
    ],
)
def test_slack_s_refusal_reaches_the_agent_after_one_request(team, upstream, reply, words):
    upstream.handle(lambda _: reply)
    team.set_secret("SLACK_WEBHOOK_GENERAL", f"{upstream.url}/services/0123456789")
    assert words in start(team.owner, "slack_message")()["error"]["message"]
    assert len(upstream.requests) == 1


def test_a_viewer_cannot_start_from_a_template(team):
    with pytest.raises(Forbidden):
        BY_KEY["database_query"].fields(team.viewer.membership)


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        ("/healthz", {}, 404),
        ("/v1/weather", {}, 400),
        ("/v1/orders?page=0", {}, 400),
        ("/v1/lifetime-value", {"method": "POST", "body": "[]"}, 400),
        ("/v1/lifetime-value", {"method": "POST", "body": '{"customer_id": 999}'}, 404),
    ],
)
def test_the_sample_service_explains_a_bad_request(team, path, options, status):
    code = "({url, options}) => fetch(url, options).then(async (reply) => [reply.status, await reply.json()])"
    schema = {"type": "object", "additionalProperties": True}
    team.add_tool(name="ask", kind="javascript", config={"code": code}, input_schema=schema)
    seen, body = team.run("ask", {"url": f"https://{HOST}{path}", "options": options})["result"]
    assert seen == status
    assert body["error"]
