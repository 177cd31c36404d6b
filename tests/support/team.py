"""The cast of the tests: one workspace with a person in each role, and someone from another."""

import uuid
from functools import cached_property

from django.test import Client

from hive.workspaces.accounts import create_token, enrol
from hive.workspaces.changes import changing
from hive.workspaces.models import Workspace
from tests.support.clients import Api


class Person:
    def __init__(self, url, label, workspace, role):
        self._url = url
        self.membership = enrol(f"{label}-{workspace[-8:]}@example.com", workspace=workspace, role=role)
        self.user = self.membership.user

    @cached_property
    def api(self):
        return Api(self._url, create_token("Tests", by=self.membership))

    @cached_property
    def pages(self):
        client = Client(headers={"host": "127.0.0.1"})
        client.force_login(self.user)
        return client


def _person(role):
    return cached_property(lambda team: Person(team.url, role, team.slug, role))


class Team:
    admin, member, viewer = _person("admin"), _person("member"), _person("viewer")

    def __init__(self, url):
        self.url = url
        self.slug = f"team-{uuid.uuid4().hex[:8]}"
        self.owner = Person(url, "owner", self.slug, "owner")
        self.workspace = self.owner.membership.workspace
        self.allow("127.0.0.1")

    @cached_property
    def outsider(self):
        return Person(self.url, "outsider", f"other-{self.slug}", "owner")

    def allow(self, *private_hosts):
        """Replaces the private hosts that the workspace may reach."""
        self.workspace.private_hosts = list(private_hosts)
        with changing(self.workspace.pk):
            Workspace.objects.filter(pk=self.workspace.pk).update(private_hosts=list(private_hosts))

    def add_tool(self, **fields):
        return self.owner.api.add_tool(**fields)

    def add_agent(self, tools=(), **fields):
        return self.owner.api.add_agent(tools, **fields)

    def set_secret(self, name, value, **fields):
        return self.owner.api.ok("PUT", f"/secrets/{name}", {"value": value, **fields})

    def run(self, name, arguments=None, **body):
        execution = self.owner.api.post(
            f"/tools/{name}/test", json={"arguments": arguments or {}, **body}
        ).json()
        assert "id" in execution, execution
        return execution
