"""Finds credentials that were typed into a definition, and moves them to Secrets."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from hive.common.errors import NotFound
from hive.common.ids import digest, first_free
from hive.common.jsontext import JSON, JSONObject
from hive.workspaces.models import Membership
from tools.kinds.http.bodies import body_format
from tools.kinds.registry import kind_named
from tools.limits import MIN_SECRET_LENGTH
from tools.models import Grant, Secret
from tools.secrets import set_secret

_VALUE = r"(?P<value>[\w.~+/=%!@*-]{8,2000}+)"
_WORDS = r"(?:api[_-]?key|access[_-]?key|subscription-key|secret|token|password|passwd|authorization)"
NAMED_LIKE_ONE = re.compile(rf"(?:{_WORDS}|^key|^appid|^session(?:_?id)?)$", re.IGNORECASE)
# What a credential looks like, and the last word of the secret's name.
PATTERNS = [
    (re.compile(r"(?P<value>https://hooks\.slack\.com/services/[\w/]{20,200})"), "WEBHOOK_URL"),
    (re.compile(rf"\b(?:Bearer|Basic|Token) {_VALUE}"), "TOKEN"),
    (re.compile(r"://[^/?#@:\s\"']{0,200}:(?P<value>[^/?#@\s\"'{}$]{6,2000}+)@"), "PASSWORD"),
    (re.compile(rf"(?:{_WORDS}|[?&]key|[?&]appid)={_VALUE}(?=[&#\"'`]|$)", re.IGNORECASE), "API_KEY"),
    (re.compile(rf"{_WORDS}[\"']?\s{{0,3}}[:=]\s{{0,3}}[\"'`]{_VALUE}[\"'`]", re.IGNORECASE), "API_KEY"),
    (
        re.compile(
            r"(?<![\w-])(?P<value>(?:sk-|[sr]k_live_|[sr]k_test_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{16,2000})"
        ),
        "API_KEY",
    ),
]
# Such as API_TOKEN, which names a secret, or "authentication" after the word Basic.
NOT_A_VALUE = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+|[a-z]{1,15}\.?|[a-z]+(?:_[a-z]+)*_(?:token|key|secret)")


class Credential(NamedTuple):
    typed: str  # As it stands in the definition.
    value: str  # As it is sent.
    place: str
    name: str  # For the secret.

    @property
    def id(self) -> str:
        return digest(self.typed)[:16]

    @property
    def hint(self) -> str:
        return f"{self.typed[: min(4, len(self.typed) // 4)]}…"


def find_credentials(fields: JSONObject, secrets: frozenset[str]) -> list[Credential]:
    """`secrets` are the names in use."""
    found: dict[str, Credential] = {}
    stem = (fields.get("name") or "tool").upper()[:45]
    config = fields.get("config") or {}
    for path, text in _texts(config, ()):
        for typed, word in _candidates(path[-1], text):
            if typed in secrets or NOT_A_VALUE.fullmatch(typed) or any(typed in other for other in found):
                continue
            taken = secrets | {each.name for each in found.values()}
            is_encoded = path == ("url",) or (path == ("body",) and body_format(config) == "form")
            value = unquote(typed) if is_encoded else typed
            if len(value) >= MIN_SECRET_LENGTH:
                name = first_free(f"{stem}_{word}", taken)
                found[typed] = Credential(typed, value, " → ".join(path), name)
    return list(found.values())


def _texts(value: JSON, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _texts(child, (*path, key))
    elif isinstance(value, list):
        for child in value:
            yield from _texts(child, path)


def _candidates(key: str, text: str) -> Iterator[tuple[str, str]]:
    for pattern, word in PATTERNS:
        yield from ((match["value"], word) for match in pattern.finditer(text))
    # A field named like `signing_secret` holds the name of a secret.
    if NAMED_LIKE_ONE.search(key) and not key.endswith("_secret") and re.fullmatch(_VALUE, text):
        yield text, "API_KEY"


def move_credential(fields: JSONObject, credential_id: str, *, by: Membership) -> tuple[JSONObject, str]:
    """Sets a new secret. Returns the fields that use it in the credential's place, and its name."""
    stored = Secret.objects.filter(workspace_id=by.workspace_id).values_list("name", flat=True)
    # A name that another tool is waiting for would hand that tool the value.
    awaited = Grant.objects.filter(version__workspace_id=by.workspace_id).values_list(
        "secret_name", flat=True
    )
    secrets = frozenset([*stored, *awaited.distinct()])
    credential = next((each for each in find_credentials(fields, secrets) if each.id == credential_id), None)
    if credential is None:
        raise NotFound("That credential is no longer in the definition.")
    config = kind_named(fields["kind"]).use_secret(fields["config"], credential.typed, credential.name)
    set_secret(credential.name, {"value": credential.value}, by=by)
    return fields | {"config": config}, credential.name
