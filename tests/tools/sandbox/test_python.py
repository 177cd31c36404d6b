import json

import pytest

FETCHES = """{define} run(args):
    key = get_secret("API_KEY")
    query = {{"q": "AT&T", "on": True, "no": None}}
    reply = {wait}fetch(args["url"], params=query, headers={{"X-Key": key}}, json={{"n": 1}})
    print("asked with", key)
    set_metadata({{"source": "station"}})
    return [reply.ok, reply.status, reply.headers["Content-Type"], reply.json(), {wait}get_secret("API_KEY") == key]
"""


@pytest.mark.parametrize(("define", "wait"), [("def", ""), ("async def", "await ")])
def test_code_fetches_with_a_secret_that_is_never_shown(team, upstream, python, define, wait):
    team.set_secret("API_KEY", "key-0123456789")

    execution = python(FETCHES.format(define=define, wait=wait), {"url": upstream.url}, secrets=["API_KEY"])

    [request] = upstream.requests
    assert execution["result"] == [True, 200, "application/json", {"ok": True}, True]
    assert (request.method, request.query, request.json) == (
        "POST",
        {"q": ["AT&T"], "on": ["true"]},
        {"n": 1},
    )
    assert request.headers["X-Key"] == "key-0123456789"
    assert execution["metadata"] == {"source": "station"}
    assert execution["detail"]["console"][-1]["text"].startswith("asked with ")
    assert "key-0123456789" not in json.dumps(execution)


def test_common_values_become_json(python):
    code = """import dataclasses, datetime, decimal
@dataclasses.dataclass
class Point:
    x: int
def run(args):
    return [args["n"] + 1, datetime.date(2026, 1, 2), decimal.Decimal("0.10"), {1}, (2,), Point(3)]
"""
    assert python(code, {"n": 2**70})["result"] == [2**70 + 1, "2026-01-02", "0.10", [1], [2], {"x": 3}]


def test_the_agent_gets_the_message_and_operators_get_the_lines(python):
    execution = python("def fail():\n    raise ValueError('No such city')\n\ndef run(args):\n    fail()\n")
    assert execution["error"] == {"code": "tool_error", "message": "No such city"}
    assert "Line 5, in run\n    fail()\n  Line 2, in fail" in execution["detail"]["stack"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def run(args):\n    return 1 +\n", "Line 2: SyntaxError"),
        ("def run(args):\n    yield 1\n", "Line 2: NotImplementedError"),
        ("import json\nimport numpy\ndef run(args): pass", "Line 2: ModuleNotFoundError"),
        ("import requests\ndef run(args): pass", "makes requests with fetch("),
        ("def main(args): pass", "`run(args)`"),
    ],
)
def test_code_that_cannot_run_is_refused_on_save(team, code, expected):
    definition = {"name": "t", "description": "A test.", "kind": "python", "config": {"code": code}}
    assert expected in team.owner.api.post("/tools", json=definition).json()["error"]["fields"]["config.code"]


def test_a_reply_is_checked_as_one_from_requests_is(python, upstream):
    code = "def run(args):\n    reply = fetch(args['url'])\n    reply.raise_for_status()\n    return reply.status_code"
    upstream.reply({}, status=201)
    assert python(code, {"url": upstream.url})["result"] == 201
    upstream.reply({}, status=404)
    assert "404 Not Found" in python(code, {"url": upstream.url})["error"]["message"]


def test_slow_work_at_the_top_level_is_left_for_the_call(python):
    assert python("def run(args): pass\nwhile True: pass", timeout=0.3)["error"]["code"] == "timeout"


def test_the_server_s_files_are_out_of_reach(python, tmp_path):
    (tmp_path / "note.txt").write_text("private")
    execution = python(
        "def run(args):\n    return open(args['path']).read()", {"path": str(tmp_path / "note.txt")}
    )
    assert execution["error"]["message"].startswith("PermissionError")


@pytest.mark.parametrize(
    ("body", "timeout", "code", "words"),
    [
        ("while True: pass", 0.5, "timeout", "0.5 s"),
        ("while True: print('x' * 100)", 0.5, "timeout", "0.5 s"),
        ("import time; time.sleep(600)", 0.3, "timeout", "0.3 s"),
        ("return len(['x' * 1_000_000 + str(n) for n in range(1000)])", 60, "tool_error", "128 MB"),
        ("return run(args)", 30, "tool_error", "recursed"),
        ("return 'x' * 20_000_000", 60, "too_large", "1 MB"),
        ("import os; return os.environ['PATH']", 30, "tool_error", "KeyError"),
        ("return get_secret('OTHER')", 30, "missing_secret", "does not declare"),
        ("report_progress('half')", 30, "tool_error", "0 to 100"),
        ("report_progress(float('nan'))", 30, "tool_error", "0 to 100"),
    ],
)
def test_faulty_code_ends_in_a_clear_error_and_other_calls_go_on(python, body, timeout, code, words):
    error = python(f"def run(args):\n    {body}\n", timeout=timeout)["error"]
    assert error["code"] == code
    assert words in error["message"]
    assert python("def run(args): return 1")["result"] == 1
