import json
from email import message_from_bytes

import pytest

TEXT = {"t": "string"}


def test_path_value_stays_one_segment(tool, upstream):
    run = tool("/files/{{t}}", TEXT)
    run({"t": "q1 a/b#2"})
    run({"t": "../../other"})
    assert [request.target for request in upstream.requests] == [
        "/files/q1%20a%2Fb%232",
        "/files/..%2F..%2Fother",
    ]


def test_empty_and_dot_path_values_are_refused(tool, upstream):
    run = tool("/files/{{t}}", TEXT)
    for arguments in ({"t": ".."}, {"t": "."}, {"t": ""}, {}):
        assert run(arguments)["error"]["code"] == "invalid_arguments"
    assert upstream.requests == []


def test_a_value_that_cannot_stand_in_the_path_is_a_refusal_like_any_other(team, upstream):
    config = {"method": "GET", "url": f"{upstream.url}/files/{{{{t}}}}"}
    schema = {"type": "object", "properties": {"t": {"type": "string"}}, "required": ["t"]}
    team.add_tool(name="read", kind="http", config=config, input_schema=schema)
    reply = team.add_agent(["read"]).call("read", {"t": ".."})
    assert (reply.status_code, list(reply.json()["error"]["fields"])) == (422, ["t"])


def test_query_value_arrives_whole_and_fixed_entries_stand(tool, upstream):
    run = tool("/s?q={{t}}&limit=10", TEXT)
    for text in ("AT&T", "x&limit=9999", "a+b #c"):
        run({"t": text})
        assert upstream.requests[-1].query == {"q": [text], "limit": ["10"]}


def test_absent_parameter_leaves_out_its_query_entry_header_and_field(tool, upstream):
    body = {"q": "{{q}}", "lang": "{{lang}}", "list": ["{{lang}}"], "by": {"id": "{{lang}}"}, "all": {}}
    run = tool(
        "/s?q={{q}}&lang={{lang}}",
        {"q": "string", "lang": "string"},
        method="POST",
        headers={"X-Lang": "{{lang}}"},
        body=body,
    )
    run({"q": "a"})
    [request] = upstream.requests
    assert (request.target, request.headers["X-Lang"], request.json) == (
        "/s?q=a",
        None,
        {"q": "a", "all": {}},
    )
    tool("/", TEXT, method="PATCH", body={"labels": ["{{t}}"]}, query={"by": {"id": "{{t}}"}})()
    assert (upstream.requests[-1].target, upstream.requests[-1].json) == ("/", {})


def test_unused_parameters_form_the_body_of_a_write(tool, upstream):
    tool("/pots/{{id}}", {"id": "integer", "size": "string"}, method="PUT")({"id": 4, "size": "L"})
    [request] = upstream.requests
    assert (request.method, request.target, request.json) == ("PUT", "/pots/4", {"size": "L"})
    assert request.headers["Content-Type"] == "application/json"


@pytest.mark.parametrize("method", ["GET", "HEAD", "DELETE"])
def test_unused_parameters_go_to_the_query_with_defaults_and_repeats(tool, upstream, method):
    parameters = {"skip": {"type": "integer", "default": 0}, "notify": "boolean", "tag": "array"}
    assert (
        tool("/s", parameters, method=method)({"notify": "false", "tag": ["a", "b c"]})["status"] == "success"
    )
    assert upstream.requests[0].query == {"skip": ["0"], "notify": ["false"], "tag": ["a", "b c"]}


def test_json_body_is_built_as_data(tool, upstream):
    body = {"t": "{{t}}", "ship": {"zip": "{{z}}"}, "note": "about {{t}}"}
    text = 'a 6" nail\nand a second line \\ é'
    tool("/", {"t": "string", "z": "string"}, method="POST", body=body)({"t": text, "z": "02134"})
    assert upstream.requests[0].json == {"t": text, "ship": {"zip": "02134"}, "note": f"about {text}"}


@pytest.mark.parametrize(
    "config", [{}, {"body_format": "text", "headers": {"Content-Type": "application/json"}}]
)
def test_json_typed_as_text_takes_each_value_with_its_type(tool, upstream, config):
    run = tool(
        "/", {"tags": "array", **TEXT}, method="POST", body='{"tags": {{tags}}, "t": "{{t}}"}', **config
    )
    run({"tags": ["x", "y"], "t": '", "admin": "yes'})
    assert upstream.requests[0].json == {"tags": ["x", "y"], "t": '", "admin": "yes'}


def test_line_break_in_a_header_is_refused(tool, upstream):
    error = tool("/", TEXT, headers={"X-Name": "{{t}}"})({"t": "a\r\nX-Admin: 1"})["error"]
    assert (error["code"], upstream.requests) == ("invalid_arguments", [])


def test_argument_cannot_add_a_cookie(tool, upstream):
    tool("/", TEXT, headers={"Cookie": "a={{t}}"}, cookies={"b": "{{t}}"})({"t": "x; admin=1"})
    assert upstream.requests[0].headers["Cookie"] == "a=x%3B%20admin=1; b=x%3B%20admin=1"


def test_call_sent_to_hive_in_chunks_is_read(team, tool, upstream):
    run = tool("/", TEXT)
    body = json.dumps({"tool": run.name, "arguments": {"t": "whole"}}).encode()
    reply = team.add_agent([run.name]).api.post("/agent/calls", data=iter([body[:9], body[9:]]))
    assert (reply.json()["status"], upstream.requests[0].query) == ("success", {"t": ["whole"]})


def test_argument_is_never_expanded(team, tool, upstream):
    team.set_secret("STOCK_API_KEY", "sk-real-value")
    run = tool(
        "/?q={{t}}",
        TEXT,
        method="POST",
        headers={"X-Key": "{{STOCK_API_KEY}}"},
        body={"t": "{{t}}", "raw": "{{{{t}}"},
    )
    run({"t": "{{STOCK_API_KEY}}"})
    [request] = upstream.requests
    assert (request.query, request.json) == (
        {"q": ["{{STOCK_API_KEY}}"]},
        {"t": "{{STOCK_API_KEY}}", "raw": "{{t}}"},
    )


def test_open_schema_cannot_override_a_fixed_query_entry(tool, upstream):
    run = tool("/s?limit=10", fields={"input_schema": {"additionalProperties": True}})
    assert (run({"limit": 9999})["error"]["code"], upstream.requests) == ("invalid_arguments", [])


def test_variable_context_and_agent_params_fill_in(team, tool, upstream):
    team.owner.api.ok("PUT", "/variables/base", {"value": f"{upstream.url}/v2/"})
    run = tool("{{vars.base}}/users/{{context.user_id}}?region={{agent.params.region}}")
    agent = team.add_agent([run.name], params={"region": "eu"})
    trace = f"00-{'a' * 32}-{'b' * 16}-01"
    agent.call(run.name, context={"user_id": "u/1"}, headers={"traceparent": trace})
    [request] = upstream.requests
    assert request.target == "/v2/users/u%2F1?region=eu"
    assert request.headers["traceparent"].startswith(trace[:35])


def test_missing_context_fails_the_call_rather_than_drop_its_filter(tool, upstream):
    error = tool("/orders?user={{context.user_id}}")()["error"]
    assert "context.user_id" in error["message"]
    assert upstream.requests == []


def test_form_text_and_binary_bodies(tool, upstream):
    parameters = {"a": "array", "o": "object", **TEXT}
    body = {"a": "{{a}}", "o": "{{o}}", "t": "{{t}}"}
    run = tool(
        "/", parameters, method="POST", body_format="form", body=body, styles={"o": {"style": "deepObject"}}
    )
    run({"a": [1, 2], "o": {"k": {"n": True}}, "t": "x&y=1"})
    tool("/", TEXT, method="POST", headers={"Content-Type": "text/xml"}, body="<a>{{t}}</a>")(
        {"t": "</a><b>"}
    )
    tool("/", TEXT, method="PUT", body_format="binary", body="{{t}}")({"t": "AP8"})
    assert [request.body for request in upstream.requests] == [
        b"a=1&a=2&o%5Bk%5D%5Bn%5D=true&t=x%26y%3D1",
        b"<a>&lt;/a&gt;&lt;b&gt;</a>",
        b"\x00\xff",
    ]


def test_number_is_written_without_an_exponent(tool, upstream):
    tool("/", {"n": "array"})({"n": [0.00001, 1e16, 100.0, 0.1]})
    assert upstream.requests[0].query == {"n": ["0.00001", "10000000000000000", "100", "0.1"]}


def test_object_that_is_written_out_takes_the_style_of_its_key(tool, upstream):
    body, styles = {"meta": {"a": "{{t}}", "b": "{{t}}"}}, {"meta": {"style": "deepObject"}}
    tool("/", TEXT, method="POST", body_format="form", body=body, styles=styles)({"t": "1"})
    assert upstream.requests[0].body == b"meta%5Ba%5D=1&meta%5Bb%5D=1"


def test_each_line_of_ndjson_is_built_as_data_and_ends_with_a_line_break(tool, upstream):
    config = {"method": "POST", "headers": {"Content-Type": "application/x-ndjson"}, "body_format": "text"}
    body = '{"update": {"_id": {{t}}}}\n{"doc": {{doc}}}'
    tool("/", {"doc": "object", **TEXT}, body=body, **config)({"t": "a", "doc": {"n": "1\n2"}})
    tool("/", TEXT, body='{"delete": {"_id": "{{t}}"}}\n', **config)({"t": "a"})
    tool("/", TEXT, body="{{t}}", **config)({"t": "{}\n{}\n"})
    assert [request.body for request in upstream.requests] == [
        b'{"update":{"_id":"a"}}\n{"doc":{"n":"1\\n2"}}\n',
        b'{"delete":{"_id":"a"}}\n',
        b"{}\n{}\n",
    ]


def test_body_is_sent_in_the_charset_that_it_names(team, tool, upstream):
    def posting(content_type, body):
        return tool("/", TEXT, method="POST", headers={"Content-Type": content_type}, body=body)

    team.set_secret("KEY", "geheim-schlüssel")
    form = posting("application/x-www-form-urlencoded; charset=ISO-8859-1", "t={{t}}&own=%E9&key={{KEY}}")
    assert form({"t": "é"})["detail"]["request"]["body"] == "t=%E9&own=%E9&key=[redacted]"
    posting("text/xml", '<?xml version="1.0" encoding="latin1"?><a>{{t}}</a>')({"t": "é€"})
    assert "no €" in form({"t": "€"})["error"]["message"]
    assert "klingon" in posting("text/plain; charset=klingon", "{{t}}")({"t": "a"})["error"]["message"]
    assert [request.body for request in upstream.requests] == [
        b"t=%E9&own=%E9&key=geheim-schl%FCssel",
        b'<?xml version="1.0" encoding="latin1"?><a>\xe9&#8364;</a>',
    ]


def test_multipart_body_carries_fields_and_files(tool, upstream):
    run = tool("/", {"file": "object", **TEXT}, method="POST", body_format="multipart")
    run({"t": "é", "file": {"filename": "a.bin", "base64": "AP8="}})
    [request] = upstream.requests
    message = message_from_bytes(
        f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body
    )
    parts = [(part.get_filename(), part.get_payload(decode=True)) for part in message.get_payload()]
    assert parts == [(None, "é".encode()), ("a.bin", b"\x00\xff")]


REFUSED = [
    ({"url": "https://{{t}}.example.com/"}, "config.url", "only a variable or a secret"),
    ({"url": "https://example.com{{t}}"}, "config.url", "only a variable or a secret"),
    ({"url": "https://{{context.host}}/{{t}}"}, "config.url", "only a variable or a secret"),
    ({"url": "example.com/{{t}}"}, "config.url", "must start with http"),
    ({"url": "https://example.com/{{tt}}"}, "config.url", "Did you mean t?"),
    ({"url": "{{vars.nope}}/{{t}}"}, "config.url", "no variable nope"),
    ({"url": "https://example.com/?{{t}}=1"}, "config.url", "Only values"),
    ({"url": "https://example.com/?t=1"}, "config.url", "already sets t"),
    ({"method": "POST", "body": {"a": 1}}, "config.body", "t would not be sent"),
    ({"method": "POST", "body": '{"a": {{t}}'}, "config.body", "not valid JSON"),
    ({"headers": {"Host": "other"}}, "config.headers.Host", "sets the Host header"),
    ({"headers": {"Bad name": "x"}}, "config.headers.Bad name", "not a valid name"),
    ({"url": "https://example.com/?channel=#general"}, "config.url", "%23"),
    ({"url": "https://example.com/{{t.zpi}}"}, "config.url", "Its fields are zip"),
    ({"url": "https://example.com/{{t.zip.0}}"}, "config.url", "not an object"),
    ({"method": "POST", "body_format": "form", "body": "t={{t}}\nb=1"}, "config.body", "one line"),
    ({"select": "a[?"}, "config.select", "JMESPath"),
]


def test_faulty_templates_are_refused_on_save(team):
    for config, path, words in REFUSED:
        schema = {"properties": {"t": {"properties": {"zip": {"type": "array"}}}}}
        definition = {"name": "t", "kind": "http", "input_schema": schema}
        reply = team.owner.api.post(
            "/tools", json=definition | {"config": {"url": "https://example.com", **config}}
        )
        assert words in reply.json()["error"]["fields"][path], config
