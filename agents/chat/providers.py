"""Setting up model providers, and choosing the one for an agent's model."""

import re

from django.db.models import QuerySet
from django.urls import reverse

from agents.models import Agent, Provider, ProviderKind
from hive.common.errors import Conflict, Invalid, NotFound
from hive.common.jsontext import JSONObject
from hive.common.validation import check_fields, object_schema, text_schema
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from tools.errors import CallError
from tools.names import check_name
from tools.outbound.urls import parse_url
from tools.secret_users import SecretUser

ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
FAMILIES = {"openai": re.compile(r"(chat)?gpt-|o\d|ft:"), "anthropic": re.compile(r"claude-")}
# What people paste after the address, and the SDKs add themselves.
ADDED_BY_SDK = {"anthropic": r"(/v1(/messages)?)?/*$"}
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
PROVIDER_SCHEMA = object_schema(
    {
        "kind": {"enum": ProviderKind.values},
        "base_url": text_schema(2000) | {"description": "Optional for OpenAI and Anthropic."},
        "secret": text_schema(64) | {"description": "The name of the secret that holds the key."},
        "models": {"type": "array", "items": text_schema(200), "maxItems": 200},
    },
    "kind",
)


def providers_of(workspace_id: int) -> QuerySet[Provider]:
    return Provider.objects.filter(workspace_id=workspace_id).order_by("pk")


def secret_users(by: Membership) -> list[tuple[str, SecretUser]]:
    keyed = providers_of(by.workspace_id).exclude(secret="")
    return [
        (each.secret, SecretUser(f"{each.name} (model provider)", reverse("provider_list"))) for each in keyed
    ]


def find_provider(name: str, by: Membership) -> Provider:
    if provider := providers_of(by.workspace_id).filter(name=name).first():
        return provider
    raise NotFound(f"There is no model provider named {name[:100]}.")


def save_provider(
    name: str, given: JSONObject, *, by: Membership, replace: bool = True
) -> tuple[Provider, bool]:
    """Also returns whether it is new."""
    require_role(by, Role.ADMIN, "set up a model provider")
    if not NAME.fullmatch(name := name.strip()) or name == "new":
        raise Invalid.field(
            "name", "must be up to 64 letters, digits, dots, dashes or underscores, such as ollama."
        )
    values = read_provider(given)
    values |= {"model_names": values.pop("models"), "saved_by": by.user}
    with changing(by.workspace_id):
        provider, created = Provider.objects.update_or_create(
            workspace_id=by.workspace_id, name=name, defaults=values
        )
        if not (created or replace):
            raise Conflict("That name is taken.", {"name": "is taken by another provider."})
        audit(by, "provider.created" if created else "provider.changed", name, provider.base_url)
    return provider, created


def read_provider(given: JSONObject) -> JSONObject:
    """All of its fields but the name, as they would be saved."""
    given = {key: value for key, value in given.items() if key != "name"}
    check_fields(given, PROVIDER_SCHEMA)
    kind, secret = given["kind"], given.get("secret", "").strip()
    if secret:
        check_name(secret, "secret")
    elif kind != ProviderKind.COMPATIBLE:
        raise Invalid.field("secret", "must name the secret that holds the API key.")
    return {
        "kind": kind,
        "base_url": _read_address(given.get("base_url", "").strip() or ADDRESSES.get(kind, ""), kind),
        "secret": secret,
        "models": list(dict.fromkeys(filter(None, map(str.strip, given.get("models", []))))),
    }


def _read_address(url: str, kind: str) -> str:
    try:
        target = parse_url(url)
    except CallError:
        raise Invalid.field("base_url", "must be an address such as http://127.0.0.1:11434/v1.") from None
    if target.authorization or "?" in target.path:
        raise Invalid.field("base_url", "cannot hold a password or a query. Put the key in a secret.")
    path = re.sub(ADDED_BY_SDK.get(kind, r"(/chat/completions)?/*$"), "", target.path)
    return f"{target.origin.scheme}://{target.origin.authority}{path}"


def delete_provider(name: str, *, by: Membership) -> None:
    require_role(by, Role.ADMIN, "delete a model provider")
    with changing(by.workspace_id):
        find_provider(name, by).delete()
        audit(by, "provider.deleted", name)


def present_provider(provider: Provider) -> JSONObject:
    fields = {name: getattr(provider, name) for name in ("name", "kind", "base_url", "secret")}
    return fields | {"models": provider.model_names}


class NoModel(Conflict):
    code = "no_model"


def choose_model(agent: Agent) -> tuple[Provider, str]:
    """It never guesses between providers: a conversation must not go to a company that nobody chose."""
    providers, model = list(providers_of(agent.workspace_id)), agent.model.strip()
    if not providers:
        raise NoModel("No model provider is set up. An admin can add one under Settings → Model providers.")
    if not model:
        if default := next((each for each in providers if each.model_names), None):
            return default, default.model_names[0]
        raise NoModel("This agent has no model. Enter one on its Tools and settings tab.")
    prefix, _, rest = model.partition("/")
    listing = [each for each in providers if model in each.model_names]
    if not listing and rest and (named := next((each for each in providers if each.name == prefix), None)):
        return named, rest
    makers = [each for each in providers if each.kind in FAMILIES and FAMILIES[each.kind].match(model)]
    if len(candidates := listing or makers or providers) == 1:
        return candidates[0], model
    options = " or ".join(f"{each.name}/{model}" for each in candidates[:4])
    raise NoModel(f"Several providers could serve {model}. Change the agent's model to {options}.")
