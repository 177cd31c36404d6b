"""The manual's links, and the examples that no other test runs."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support import ROOT, missing_program

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors_of(target)), (page, path, anchor)


@pytest.mark.parametrize("page", ["agents.md", "api.md", "mcp.md"])
def test_the_curl_examples_work(team, page):
    if not shutil.which("curl"):
        missing_program("curl", "apt-get install curl")
    agent = team.add_agent(["calculator"])
    names = {"HIVE": team.url, "TOKEN": team.owner.api.token, "KEY": agent.key, "AGENT": agent.id}
    blocks = re.findall(r"```sh\n(curl.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    commands = "".join(blocks).replace("\\\n", "").split("curl ")[1:]
    assert commands
    for command in commands:
        reply = subprocess.check_output(
            f"curl --silent --noproxy '*' {command}", shell=True, env=os.environ | names
        )
        assert not json.loads(reply).get("error"), command
