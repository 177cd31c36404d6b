"""A team whose every role can send a `Row`, with the things that the row names."""

from contextlib import ExitStack, contextmanager
from functools import cache

from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from hive.workspaces.accounts import enrol
from hive.workspaces.models import Workspace
from tests.support.asking import changes_in, content_of
from tests.support.models import ScriptedModel
from tests.support.people import visitor
from tests.support.team import Person, Team
from tests.support.things import Things
from tests.support.upstream import Upstream

SESSION_WRITES = {f"{verb} django_session" for verb in ("INSERT", "UPDATE", "DELETE")}


class Cast(ExitStack):
    def __init__(self, url, things=Things):
        super().__init__()
        self.upstream, self.model = self.enter_context(Upstream()), self.enter_context(ScriptedModel())
        self.team = team = Team(url)
        self.people = {who: getattr(team, who) for who in ("owner", "admin", "member", "viewer", "outsider")}
        self.people["author"] = Person(url, "author", team.slug, "member")
        self.workspaces = [team.workspace.pk, team.outsider.membership.workspace_id]
        Workspace.objects.filter(pk__in=self.workspaces).update(private_hosts=["127.0.0.1"])
        self.model.will("Done.")
        self.model.provide(team)
        provider = {"kind": "openai-compatible", "base_url": f"{self.model.url}/v1", "models": ["scripted"]}
        team.outsider.api.ok("PUT", "/providers/main", provider)
        for person in self.people.values():
            TOTP.activate(person.user, generate_totp_secret())
            RecoveryCodes.activate(person.user)
        self.things = things(team, self.people["author"], self.upstream, self.model)
        self.key_of = cache(self._key_of)
        self._browsers, self._stranger = {}, visitor()

    def _key_of(self, who):
        """For an agent of the person's own. A viewer can make none, so theirs is a key with that role."""
        maker, role = (self.team.owner, "viewer") if who == "viewer" else (self.people[who], "member")
        agent = {"name": who, "model": "scripted", "tools": [{"tool_id": "calculator"}]}
        return maker.api.add_key(maker.api.ok("POST", "/agents", agent)["id"], role=role).key

    def browser_of(self, who):
        if who not in self._browsers:
            self._browsers[who] = visitor()
            self._browsers[
                who
            ].handler = self._stranger.handler  # A new one would scan the static files again.
            if who != "nobody":
                self._browsers[who].force_login(self.people[who].user)
        self._browsers[who].cookies.pop("messages", None)
        return self._browsers[who]

    def credentials(self, who, row):
        """A client, and the token that it is to send."""
        if who == "nobody" or not row.is_api:
            return self.browser_of(who), None
        if row.takes_key:
            return self._stranger, self.things.caller.key if who == "author" else self.key_of(who)
        return self._stranger, self.people[who].api.token

    def ask(self, row, client, token=None):
        """The status, what changed, and the reply's text. A redirect to sign in counts as 401."""
        with changes_in(self.workspaces) as changes:
            response = row.send(client, token)
            text = content_of(response)
        if changes & SESSION_WRITES:  # It may have signed in or out, or switched workspace.
            self._browsers = {who: other for who, other in self._browsers.items() if other is not client}
        must_sign_in = response.get("Location", "").startswith("/sign-in?next=")
        return 401 if must_sign_in else response.status_code, changes - SESSION_WRITES, text

    @contextmanager
    def author_demoted(self):
        email = self.people["author"].user.email
        enrol(email, workspace=self.team.slug, role="viewer")
        try:
            yield
        finally:
            enrol(email, workspace=self.team.slug, role="member")
