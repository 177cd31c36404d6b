import argparse
import json
import re
import shlex
from base64 import b64encode
from email import message_from_bytes
from email.message import Message
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hive.common.errors import Problem
from tests.support.upstream import Request
from tools.importers.curl.shell import curl_commands
from tools.importers.found import Source
from tools.importers.sources import Reader


@pytest.fixture
def sent(team, upstream, bring):
    """Imports a command whose URL starts with UP, runs it, and returns the request."""

    def run(command, arguments=None):
        [name] = bring(command.replace("UP", upstream.url))["created"]
        execution = team.run(name, arguments)
        assert execution["status"] == "success", execution
        return upstream.requests[-1]

    return run


def test_json_body_arrives_whole_with_its_types(sent):
    request = sent(
        """curl -H 'content-type: application/json; charset=utf-8' -d '{"a":1,"b":false,"c":null}' UP"""
    )
    assert (request.method, request.body) == ("POST", b'{"a":1,"b":false,"c":null}')


def test_query_values_become_parameters_with_defaults(sent, saved):
    assert sent("curl 'UP/s?cols=a,b&n=1'", {"n": "2"}).query == {"cols": ["a,b"], "n": ["2"]}
    assert saved("get_s")["input_schema"]["properties"]["cols"] == {"type": "string", "default": "a,b"}


def test_credentials_become_secrets(team, sent, saved):
    values = ["bearer-value", "header-value", "query-value", "cookie-value", "nested-value"]
    request = sent(
        "curl 'UP/a?api_key=query-value' -H 'Authorization: Bearer bearer-value' -H 'X-Api-Key: header-value' "
        """-b s=cookie-value --json '{"login": {"password": "nested-value", "user": "ann"}, "max_tokens": 5}'"""
    )
    wire = f"{request.target}{request.headers}{request.body}"
    tool = saved("post_a")
    assert [(value in wire, value in json.dumps(tool)) for value in values] == [(True, False)] * 5
    assert list(tool["input_schema"]["properties"]) == ["user", "max_tokens"]


def test_stand_ins_and_variables_are_left_to_fill_in(upstream, bring, saved):
    outcome = bring(
        f'$ curl "{upstream.url}/u/{{id}}/$REPO" -H "Authorization: Bearer $GH_TOKEN" -H "X-Api-Key: <key>" | jq .'
    )
    assert outcome["missing_secrets"] == ["API_KEY", "GH_TOKEN"]
    assert saved("get_u")["input_schema"]["required"] == ["id", "repo"]


def test_import_overwrites_no_secret_and_expands_no_template(team, upstream, sent, bring):
    team.set_secret("API_TOKEN", "production-token")
    command = "curl UP/a -H 'Authorization: Bearer other-token' -H 'X-Note: {{API_TOKEN}}'"
    request = sent(command)
    assert (request.headers["Authorization"], request.headers["X-Note"]) == (
        "Bearer other-token",
        "{{API_TOKEN}}",
    )
    assert bring(command.replace("UP", upstream.url))["unchanged"] == ["get_a"]
    assert [secret["name"] for secret in team.owner.api.ok("GET", "/secrets")["items"]] == [
        "API_TOKEN",
        "API_TOKEN_2",
    ]


@pytest.mark.parametrize(
    "command",
    [
        "curl 'UP/a' \\\r\n  -H 'Content-Type: application/json' \\\r\n"
        '  --data-raw $\'{"t":"it\\\'s $5 \\u00e9"}\' --compressed',
        'curl ^"UP/a^" ^\n  -H ^"Content-Type: application/json^" ^\n  --data-raw ^"^{^\\^"t^\\^":^\\^"it\'s ^$5 é^\\^"^}^"',
        '```sh\ncurl.exe -sSXPOST UP/a `\n --json "{\\"t\\": \\"it\'s \\$5 é\\"}" # Comment\n```',
        'curl -X POST UP/a\n\n  # The body\n  --json "{\\"t\\": \\"it\'s \\$5 é\\"}"',
        '$ curl UP/a \\\n> --json "{\\"t\\": \\"it\'s \\$5 é\\"}"',
    ],
)
def test_commands_as_browsers_and_documentation_give_them(sent, command):
    assert sent(command).json == {"t": "it's $5 é"}


def test_lines_of_json_arrive_as_they_are(sent):
    lines = '{"index":{}}\n{"a":1}\n'
    assert (
        sent(f"curl UP/a -H 'Content-Type: application/x-ndjson' --data-binary '{lines}'").body
        == lines.encode()
    )


def test_a_json_part_keeps_its_type(sent):
    assert (
        b'application/json\r\n\r\n{"a":1}' in sent("""curl UP/a -F 'm={"a":1};type=application/json'""").body
    )


def test_file_field_becomes_an_argument(sent):
    request = sent(
        "curl -F file=@notes.txt -F note=hi UP/up", {"file": {"filename": "a", "content": "given"}}
    )
    assert [value for _, value in meaning(request)["body"]] == [b"hi", b"given"]


def test_what_needs_a_file_or_a_shell_is_refused_with_the_reason(bring):
    causes = {
        "-d @body.json": "local file",
        '-d "$(cat x)"': "runs nothing",
        "-d @- < x": "reads neither",
        "--digest": "digest",
        "–X PUT": "curly quotes",
        "-H Accept: text/csv": "Quote each value",
        "-d name=caf%E9": "UTF-8",
        "--nope": "--nope",
    }
    outcome = bring("\n".join(f"curl example.com {options}" for options in causes))
    assert outcome["created"] == []
    for entry, cause in zip(outcome["skipped"], causes.values(), strict=True):
        assert cause in entry["reason"]


@given(
    st.lists(
        st.text(st.characters(exclude_characters="\ue000\ue001^`", exclude_categories=["Cs"])), max_size=4
    )
)
def test_words_survive_shell_quoting(words):
    [command] = curl_commands(shlex.join(["curl", *words]))
    assert (command.words, command.problem) == (words, "")


def test_any_command_is_read_or_refused_with_a_reason(team):
    pieces = [
        "-d",
        "-F",
        "-H",
        "-u",
        "-G",
        "-b",
        "-m",
        "--json",
        "--data-urlencode",
        "'",
        '"',
        "\\",
        "$A",
        "@",
        "=",
        "&",
        "a",
        ":",
        ";",
        "{",
        "}",
        "[",
        "/",
        "?",
        "<",
        "\n",
        "example.com",
        "http://",
        "token",
    ]

    @given(st.lists(st.sampled_from([*pieces, " ", " ", " "]), max_size=14))
    def check(parts):
        try:
            found = Reader(Source("curl example.com " + "".join(parts)), team.owner.membership, max).read()
        except Problem:
            return
        assert all(candidate.skip or candidate.fields["config"] for candidate in found.candidates)

    check()


def meaning(request):
    """A request, without what differs only in spelling."""
    content_type, body = request.headers["Content-Type"] or "", request.body
    if "multipart" in content_type:
        parts = message_from_bytes(f"Content-Type: {content_type}\n\n".encode() + body).get_payload()
        body = [
            (part.get_param("name", header="content-disposition"), part.get_payload(decode=True))
            for part in parts
        ]
    elif body.startswith(b"{"):
        body = json.loads(body)
    elif b"=" in body:
        body = parse_qs(body.decode(), keep_blank_values=True)
    ignored = {"content-length", "content-type", "accept-encoding", "connection", "host"}
    headers = {name.lower(): value for name, value in request.headers.items() if name.lower() not in ignored}
    headers["user-agent"] = re.sub(r"^Hive/.*", "", headers["user-agent"])
    return {
        "method": request.method,
        "path": request.path,
        "query": request.query,
        "headers": headers,
        "body": body,
    }


REFUSED = {
    "bash_redirect": "reads neither",
    "bash_redirect_herestring": "reads neither",
    "commented_json_with_session": "local file",
    "get_cert_key_capath": "client certificate",
    "get_cookies_from_file": "local file",
    "no_location_with_full_cookie_jar": "local file",
    "post_with_data_with_percent_sign": "too short",
    "put_with_T_option": "local file",
    "read_cookies_and_mixed_auth": "local file",
    "redirect_command_data": "runs nothing",
    "redirect_variable_and_string_data": "reads neither",
    "strange_http_method": "method",
    "form_quotes": "only form-data",
}
# These take a file or a variable from whoever runs them.
NEED_INPUT = {"j_patch_file_with_data", "multipart_with_headers", "get_with_env_var", "form_quotes"}


def described(text):
    """The requests that a command describes, read with shlex and argparse. It is never run."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("urls", nargs="+")
    for names in ("-d --data --data-binary", "-H --header", "-F", "--json", "--url-query"):
        parser.add_argument(*names.split(), action="append", default=[])
    for names in ("-X", "-u", "-e", "-A --user-agent", "-m", "-x", "--trace-ascii"):
        parser.add_argument(*names.split())
    for name in ("-G", "--head", "-L", "-k", "-v", "-i", "-s", "--insecure", "--http2", "--compressed"):
        parser.add_argument(name, action="store_true")
    given = parser.parse_intermixed_args(shlex.split(text.replace("\\\n", ""), comments=True)[1:])
    headers = Message()
    for line in given.header:
        name, _, value = line.partition(":")
        headers[name.rstrip(";")] = value.strip()
    implied = {
        "Accept": "application/json" if given.json else "*/*",
        "User-Agent": given.user_agent or "Hive/",
        "Referer": given.e,
        "Authorization": given.u and f"Basic {b64encode(given.u.encode()).decode()}",
    }
    for name, value in implied.items():
        if value and name not in headers:
            headers[name] = value
    body = "" if given.G else "&".join(given.data) + "".join(given.json)
    method = given.X or ("HEAD" if given.head else "POST" if body or given.F else "GET")
    for url in given.urls:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        query = "&".join([parts.query, *given.url_query, *(given.data if given.G else [])])
        request = meaning(Request(method, f"{parts.path or '/'}?{query}", headers, body.encode(), None))
        form = [(name, value.encode()) for name, _, value in (field.partition("=") for field in given.F)]
        yield request | ({"body": form} if form else {})


def test_each_public_command_makes_the_request_that_it_describes_or_is_refused(team, upstream, bring, corpus):
    for file in sorted((corpus / "curl").glob("*.txt")):
        text = re.sub(r"localhost:28139|httpbin\.org", upstream.host, file.read_text())
        outcome = bring(text)
        reasons = [entry["reason"] for entry in outcome["skipped"]]
        assert [REFUSED.get(file.stem, "?") in reason for reason in reasons] == [True] * (
            file.stem in REFUSED
        ), (file.stem, reasons)
        names = outcome["created"]
        if file.stem in NEED_INPUT:
            assert names
        elif names:
            expected = list(described(text))
            tools = [team.owner.api.ok("GET", f"/tools/{name}") for name in names]
            assert all(tool["config"]["url"].startswith(upstream.url) for tool in tools)
            upstream.requests.clear()
            errors = [team.run(name)["error"] for name in names]
            assert [meaning(request) for request in upstream.requests] == expected, (file.stem, errors)
        for name in names:
            team.owner.api.ok("DELETE", f"/tools/{name}")
