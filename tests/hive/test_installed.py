"""Hive as users install it: from a wheel, and from a git URL, outside the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
import requests

from tests.support import ROOT
from tests.support.server import Server


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files as they are now, so that the build leaves nothing in the checkout."""
    folder = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=Tests", "-c", "user.email=tests@example.com"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Source"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.timeout(600)
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_installed_command_runs_the_examples(source, tmp_path, way):
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", environment]
    if way == "wheel":
        run(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", tmp_path, source)
        run(*install, next(tmp_path.glob("*.whl")))
    else:
        run(*install, f"git+{source.as_uri()}")
    installed = environment / "lib" / f"python{sysconfig.get_python_version()}" / "site-packages"
    shipped = run(
        "git", "ls-files", "hive", "tools", "agents", "monitoring", "templates", "static", cwd=source
    ).splitlines()
    assert [name for name in shipped if not (installed / name).exists()] == []

    with Server(tmp_path / "data", command=[str(environment / "bin" / "hive")]) as server:
        api, pages = server.create_user(), server.sign_in()
        overview = pages.get(server.url).text
        assets = re.findall(r'"(/static/[^"]+)"', overview)
        assert assets and all(requests.get(server.url + asset).ok for asset in assets)
        assert pages.post(
            f"{server.url}/examples/install", headers={"X-CSRFToken": pages.cookies["csrftoken"]}
        ).ok
        agent = api.add_key(api.ok("GET", "/agents")["items"][0]["id"])
        reply = agent.mcp("tools/call", {"name": "get_stock_price", "arguments": {"symbol": "AAPL"}}).json()
        assert reply["result"]["isError"] is False
        for language, code in [("javascript", "2 + 3"), ("python", "2 + 3")]:
            execution = api.ok(
                "POST", "/tools/code_executor/test", {"arguments": {"language": language, "code": code}}
            )
            assert execution["result"]["value"] == 5
