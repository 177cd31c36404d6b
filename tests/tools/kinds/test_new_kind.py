"""The contributor's guide adds a kind of tool with three blocks of code. They must be enough."""

import re
import shutil
import sys
from types import SimpleNamespace

from tests.support import ROOT
from tests.support.forms import WizardPages, text_of
from tests.support.server import Server

BLOCK = re.compile(r"`([\w/.]+)`:\n\n```\w+\n(.*?)```", re.DOTALL)


def copy_with_the_example(folder):
    for name in ("hive", "tools", "agents", "monitoring", "templates", "static"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "manage.py", folder)
    guide = (ROOT / "docs/contributing.md").read_text()
    module, template, (registry, line) = BLOCK.findall(guide.partition("## Adding a kind of tool")[2])
    for name, text in (module, template):
        with (folder / name).open("x") as file:
            file.write(text)
    assert line.count("\n") == 1
    (folder / registry).write_text(
        (folder / registry).read_text().replace("KINDS = {\n", "KINDS = {\n" + line)
    )
    return [sys.executable, str(folder / "manage.py")]


class Pages:
    """What WizardPages needs of Django's test client, for a server in another process."""

    def __init__(self, server):
        self.url, self.session = server.url, server.sign_in()

    def get(self, path, **_):
        return self._landed(self.session.get(self.url + path))

    def post(self, path, data, headers=None, **_):
        return self._landed(self.session.post(self.url + path, data, headers=headers))

    def _landed(self, response):
        response.request = {"PATH_INFO": response.url.removeprefix(self.url)}
        return response


def test_a_new_kind_takes_one_module_one_template_and_one_line(tmp_path):
    with Server(tmp_path / "data", command=copy_with_the_example(tmp_path / "source")) as server:
        api, pages = server.create_user(), Pages(server)
        wizard = WizardPages(SimpleNamespace(pages=pages))
        assert "Lookup table" in wizard.text
        wizard.press("go:parameters", name="dial_code", kind="lookup").press("go:endpoint")
        assert wizard.press("go:test", entries="{}").step == "endpoint"
        assert wizard.press("go:test", entries='{"France": 33, "Japan": 81}').step == "test"
        [argument] = [name for name in wizard.values if name.startswith("args-") and "context" not in name]
        wizard.post("try/once", {argument: "France"})
        assert wizard.press("save").url == "/tools/t/dial_code"
        assert "Japan" in wizard.text
        assert "Lookup table" in text_of(pages.get("/tools?kind=lookup"))
        assert "Japan" in wizard.open("/tools/t/dial_code/edit?step=endpoint").values["entries"][0]

        agent = api.add_agent(["dial_code"])
        [tried] = api.ok("GET", "/executions")["items"]
        assert agent.call("dial_code", {"key": "Japan"}).json()["result"] == 81
        assert api.ok("GET", f"/executions/{tried['id']}")["arguments"] == {"key": "France"}
        refused = agent.mcp("tools/call", {"name": "dial_code", "arguments": {"key": "Mars"}}).json()[
            "result"
        ]
        assert refused["isError"] and "Use one of: France, Japan" in refused["content"][0]["text"]
