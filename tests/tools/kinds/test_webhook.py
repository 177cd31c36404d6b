import hmac
from base64 import b64encode


def test_endpoint_form_posts_its_arguments_with_auth_and_checks_the_result(team, upstream):
    team.set_secret("LTV_TOKEN", "token-value")
    team.add_tool(
        name="ltv",
        endpoint=f"{upstream.url}/ltv",
        auth={"type": "bearer", "token_secret": "LTV_TOKEN"},
        parameters={"type": "object", "properties": {"id": {"type": "string"}}},
        output_schema={"type": "object", "required": ["ltv"]},
    )
    upstream.reply({"ltv": 12.5})
    assert team.run("ltv", {"id": "{{LTV_TOKEN}}"})["result"] == {"ltv": 12.5}
    [request] = upstream.requests
    assert (request.method, request.json) == ("POST", {"id": "{{LTV_TOKEN}}"})
    assert request.headers["Authorization"] == "Bearer token-value"
    upstream.reply({})
    assert team.run("ltv")["error"]["code"] == "invalid_output"


def test_receiver_can_verify_the_signature(team, upstream):
    key = bytes(range(24))
    team.set_secret("SIGNING", f"whsec_{b64encode(key).decode()}")
    team.add_tool(name="hook", kind="webhook", config={"url": upstream.url, "signing_secret": "SIGNING"})
    execution = team.run("hook")
    [request] = upstream.requests
    signed = f"{execution['id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    assert request.headers["webhook-id"] == execution["id"]
    assert (
        request.headers["webhook-signature"] == f"v1,{b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
    )


def test_redirect_is_a_failure(team, upstream):
    team.add_tool(name="hook", endpoint=upstream.url)
    upstream.reply(status=307, headers={"Location": "/elsewhere"})
    assert (team.run("hook")["error"]["code"], len(upstream.requests)) == ("upstream_error", 1)
