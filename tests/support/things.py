"""One real object of each sort, for tests that go over every route. Each is made when it is first named."""

import itertools
from functools import cached_property
from urllib.parse import urlsplit

from django.core.signing import TimestampSigner

from agents.models import Turn
from hive.workspaces.accounts import enrol
from hive.workspaces.passwords import BY_COMMAND, password_link
from hive.workspaces.views.account import CONFIRMATION_SALT
from tests.support import eventually
from tests.support.models import Say
from tests.support.upstream import Reply
from tools.models import Import, Tool, ToolVersion
from tools.wizard.drafts import start_draft

ORDER = {"type": "object", "properties": {"order": {"type": "string", "description": "The order's number."}}}
_numbers = itertools.count(1)


class Things:
    """They belong to `author`, unless only an admin can make them. `things["tool"]` fills in a template."""

    description = "Finds one order by its number."
    arguments = {"order": "A-1001"}
    hook = "hook"

    def __init__(self, team, author, upstream, model):
        self.team, self.author, self.upstream, self.model = team, author, upstream, model
        self.api, self.url, self.workspace = author.api, upstream.url, team.workspace.pk

    def __getitem__(self, name):
        return getattr(self, name)

    def renew(self):
        """Forget them all, after a request that changed or removed some."""
        for name in [
            name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)
        ]:
            delattr(self, name)

    @property
    def new(self):
        """A name that nothing has yet."""
        return f"thing_{next(_numbers)}"

    def _put(self, path, body, api=None):
        return (api or self.api).ok("PUT", f"{path}/{self.new.upper()}", body)["name"]

    def _definition(self, **fields):
        config = {"method": "GET", "url": f"{self.url}/orders"}
        described = {"name": self.new, "description": self.description, "input_schema": ORDER}
        return described | {"kind": "http", "config": config} | fields

    def _add_tool(self, **fields):
        return self.api.add_tool(**self._definition(**fields))["name"]

    @cached_property
    def tool(self):
        """It has two versions."""
        name = self._add_tool()
        self.api.ok("PATCH", f"/tools/{name}", {"timeout_seconds": 20})
        return name

    @cached_property
    def version(self):
        return Tool.objects.live(self.workspace).get(name=self.tool).current_id

    @cached_property
    def shared_tool(self):
        return self._add_tool(visibility="shared")

    @cached_property
    def private_tool(self):
        return self._add_tool(visibility="private")

    @cached_property
    def ungranted_tool(self):
        """Another member's, which names `secret` and may not use it yet."""
        config = {"method": "GET", "url": self.url, "headers": {"X-Key": f"{{{{{self.secret}}}}}"}}
        return self.team.member.api.add_tool(**self._definition(config=config))["name"]

    @cached_property
    def ungranted_version(self):
        return ToolVersion.objects.get(tool__workspace_id=self.workspace, name=self.ungranted_tool).pk

    @cached_property
    def case(self):
        case = {"name": self.new, "arguments": self.arguments}
        return self.api.ok("POST", f"/tools/{self.tool}/cases", case)["id"]

    @cached_property
    def draft(self):
        return start_draft(self._definition(), by=self.author.membership).split("/")[-2]

    @cached_property
    def test(self):
        return self.api.ok("POST", f"/tools/{self.tool}/test", {"arguments": self.arguments})["id"]

    @cached_property
    def preview(self):
        """An import that waits to be accepted."""
        source = f"curl {self.url}/{self.new} -H 'Authorization: Bearer YOUR_TOKEN'"
        job = self.author.pages.post("/tools/import", {"text": source}).url.rpartition("/")[2]
        eventually(Import.objects.filter(pk=job, state="ready").exists)
        return job

    @cached_property
    def secret(self):
        return self._put("/secrets", {"value": "a-secret-value"})

    @cached_property
    def variable(self):
        return self._put("/variables", {"value": "eu-west"}, self.team.owner.api)

    @cached_property
    def provider(self):
        return self._put(
            "/providers", {"kind": "openai-compatible", "base_url": self.url}, self.team.owner.api
        )

    @cached_property
    def file(self):
        return self.api.ok("PUT", f"/files/{self.new}.csv", data=b"order,total\nA-1001,25\n")["name"]

    @cached_property
    def agent(self):
        """It is pinned to the first version of `tool`."""
        tools = [{"tool_id": self.tool, "version": 1}, {"tool_id": "calculator"}]
        return self.api.ok("POST", "/agents", {"name": self.new, "model": "scripted", "tools": tools})["id"]

    @cached_property
    def caller(self):
        return self.api.add_key(self.agent)

    @property
    def key(self):
        return self.caller.key_id

    @cached_property
    def call(self):
        return self.caller.call(self.tool, self.arguments).json()["id"]

    @cached_property
    def waiting(self):
        """A call whose agent demands approval."""
        careful = self.api.add_agent([self.tool], name=self.new, require_approval=True)
        return careful.call(self.tool, self.arguments).json()["id"]

    @cached_property
    def message(self):
        """Sent with the key."""
        self.model.will("Done.")
        return self.caller.api.ok("POST", "/agent/messages", {"message": "Hello"})["id"]

    def chat(self, *replies):
        self.model.will(*replies)
        sent = self.author.pages.post(f"/agents/{self.agent}/chat", {"message": "Where is my order?"})
        turns = Turn.objects.filter(conversation_id=sent.url.rpartition("/")[2], ended_at__isnull=False)
        return eventually(turns.first)

    @cached_property
    def turn(self):
        """Sent in the Chat tab, where it failed and can be tried again."""
        return self.chat(Reply({"error": {"message": "No such model."}}, status=400))

    @cached_property
    def conversation(self):
        return self.chat(Say(calls=[(self.tool, self.arguments)]), "It has **shipped**.").conversation_id

    @cached_property
    def channel(self):
        channel = {"name": self.new, "type": "webhook", "target": f"{self.url}/{self.hook}"}
        return self.api.ok("POST", "/alert-channels", channel)["name"]

    @cached_property
    def rule(self):
        """It fires on the first error of `tool`."""
        rule = {"tool": self.tool, "error_threshold": 1, "channel": self.channel}
        return self.api.ok("POST", "/alert-rules", rule)["id"]

    def wait_for_alert(self):
        eventually(lambda: self.api.ok("GET", "/alerts")["items"])

    @cached_property
    def colleague(self):
        return enrol(f"{self.new}-{self.team.slug}@example.com", workspace=self.team.slug, role="member")

    @cached_property
    def password_link(self):
        return urlsplit(password_link(self.colleague.user, BY_COMMAND)).path.removeprefix("/password/")

    @cached_property
    def email_link(self):
        return TimestampSigner(salt=CONFIRMATION_SALT).sign_object(self.author.user.email)

    @cached_property
    def _invitation(self):
        return self.team.owner.api.ok(
            "POST", "/invitations", {"email": f"{self.new}-{self.team.slug}@example.com"}
        )

    @property
    def invitation(self):
        return self._invitation["id"]

    @property
    def invitation_link(self):
        return self._invitation["link"].rpartition("/")[2]

    @cached_property
    def token(self):
        return self.api.ok("POST", "/tokens", {"name": self.new})["id"]
