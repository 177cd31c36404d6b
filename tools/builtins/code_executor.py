from hive.common.jsontext import JSON
from tools.builtins.base import Builtin
from tools.errors import CallError
from tools.kinds.base import Call

SHOWN_OUTPUT_CHARACTERS = 2000  # Of what was printed before an error.


def run(call: Call) -> JSON:
    from tools.sandbox.failures import Thrown
    from tools.sandbox.host import Host, Permissions
    from tools.sandbox.language import language_named

    host = Host(call, BUILTIN.name, Permissions(trusted=False))
    try:
        value = language_named(call.arguments["language"]).run(call.arguments["code"], host, as_script=True)
    except Thrown as thrown:
        # The agent wrote this code, so it is told what only a tool's operators would be.
        output = host.console.text()[-SHOWN_OUTPUT_CHARACTERS:]
        message = thrown.located + (f"\nOutput before the error:\n{output}" if output else "")
        raise CallError("tool_error", message, reason=host.uncaught(thrown).reason) from None
    return {"value": value, "output": host.console.text()}


BUILTIN = Builtin(
    name="code_executor",
    display_name="Code Executor",
    description=(
        "Runs a Python or JavaScript script in a sandbox. Returns `value`, its last expression as JSON, and "
        "`output`, what it printed. There is no network, no files and no packages, and nothing is kept "
        "between calls, so put the data in the code. Limits: 30 s and 128 MB. Python is a subset. It can "
        "import json, math, re, datetime, time, statistics, decimal, csv, collections, itertools, "
        "functools, dataclasses, random, bisect, copy, base64, hashlib, hmac, uuid, string, io and "
        "urllib.parse. It has no yield, del, method decorators or exception subclasses, and no enum, heapq, "
        "fractions, zoneinfo, numpy or pandas. JavaScript is the whole modern language, with console.log, "
        "BigInt, URL, TextEncoder, Buffer and crypto's hashes, but no other Node.js API."
    ),
    parameters={
        "language": {"type": "string", "enum": ["python", "javascript"]},
        "code": {
            "type": "string",
            "description": "The script. End it with the expression whose value you want, or print it.",
            "minLength": 1,
            "maxLength": 200_000,
        },
    },
    required=["language", "code"],
    run=run,
)
