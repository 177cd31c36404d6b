"""schemathesis reads the OpenAPI document, and sends each operation what it allows and what it does not."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.interop.conftest import ENVIRONMENTS
from tests.support.calls import script
from tests.support.server import Server

# Left out: what would set up a model or a search engine, and what would end the run's own token.
OUTSIDE = "/(providers|web-search)"
SELECTIONS = {
    "member": ["--exclude-path-regex", f"/agent/|{OUTSIDE}|/(members|tokens)/"],
    "agent": ["--include-path-regex", "/agent/", "--exclude-path-regex", OUTSIDE],
}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("who", SELECTIONS)
def test_no_request_gets_a_500_hangs_or_is_answered_against_the_document(tmp_path, request, who):
    on_postgres = os.environ.get("HIVE_TEST_DATABASE") == "postgres"
    with Server(
        tmp_path / "data", DATABASE_URL=request.getfixturevalue("postgres_url") if on_postgres else ""
    ) as hive:
        api = hive.create_user()
        api.add_tool(**script("echo", "(args) => args", {"type": "object", "additionalProperties": True}))
        agent = api.add_agent(["echo"])
        call = agent.call("echo").json()["id"]
        existing = {"tools": "echo", "agents": agent.id, "executions": call, "agent/calls": call}
        existing |= {"secrets": "TOKEN", "variables": "base"}
        done = subprocess.run(
            [
                *(ENVIRONMENTS / "schemathesis/bin/schemathesis", "run", f"{hive.url}/api/v1/openapi.json"),
                *("--header", f"Authorization: Bearer {api.token if who == 'member' else agent.key}"),
                *("--checks", "not_a_server_error,response_schema_conformance,status_code_conformance"),
                *("--phases", "coverage,fuzzing", "--suppress-health-check", "all", "--no-shrink"),
                *("--seed", "1", "--max-examples", os.environ.get("HIVE_TEST_EXAMPLES", "25")),
                *("--request-timeout", "20", *SELECTIONS[who]),
            ],
            cwd=tmp_path,
            env={
                "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzzing_hooks.py")),
                "EXISTING": json.dumps({f"/api/v1/{path}": name for path, name in existing.items()}),
            },
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in hive.log, hive.log[hive.log.find("Traceback") :][:20_000]
        assert done.returncode == 0, done.stdout + done.stderr
        print(done.stdout)
