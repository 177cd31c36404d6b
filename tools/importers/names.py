"""Names that every model provider accepts."""

import re
import unicodedata
from collections.abc import Container, Iterator
from itertools import chain, count

from hive.common.ids import digest
from hive.common.jsontext import JSON
from tools.schemas.checking import PARAMETER_NAME
from tools.schemas.walking import BRANCHES, alternatives

MAX_LENGTH = 64
_GENERIC_LABELS = {"www", "api", "app", "mcp", "com", "co", "org", "net"}


def safe_name(text: str, fallback: str = "tool") -> str:
    """A long name ends in a digest of the whole, so two that differ only at the end stay apart."""
    plain = unicodedata.normalize("NFKD", text)
    name = re.sub(r"[^A-Za-z0-9_]+", "_", "".join(c for c in plain if not unicodedata.combining(c)))
    if name != text:
        name = name.strip("_")
    name = name or fallback
    if name[0].isdigit():
        name = f"_{name}"
    return name if len(name) <= MAX_LENGTH else f"{name[: MAX_LENGTH - 9]}_{digest(text)[:8]}"


def name_choices(*wishes: str) -> Iterator[str]:
    """The wishes, and then the first with each number."""
    return map(safe_name, chain(wishes, (f"{wishes[0]}_{number}" for number in count(2))))


def free_name(taken: Container[str], *wishes: str) -> str:
    return next(name for name in name_choices(*wishes) if name not in taken)


def slug(title: str) -> str:
    """`Twilio - Verify API v2` becomes `twilio_verify`."""
    words = re.findall(r"[a-z][a-z0-9]*", safe_name(title[:60], "api").lower())
    kept = [word for word in words if not re.fullmatch(r"(open)?apis?|swagger|rest|the|v\d+", word)]
    return "_".join(kept[:2])[:24] or "api"


def host_slug(host: str) -> str:
    """`api.github.com` becomes `github`."""
    labels = host.split(".")
    if ":" in host or labels[-1].isdigit():
        return "api"
    named = [label for label in labels[:-1] or labels if label not in _GENERIC_LABELS]
    return safe_name(named[-1], "api").lower()[:24] if named else "api"


def rename_parameters(schema: JSON) -> dict[str, str]:
    """Changes the schema in place, and returns the new name of each parameter that providers would refuse."""
    parts = alternatives(schema, schema, (*BRANCHES, "if", "then", "else", "not"))
    names = [
        name for part in parts if isinstance(part.get("properties"), dict) for name in part["properties"]
    ]
    renamed: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if not PARAMETER_NAME.fullmatch(name):
            renamed[name] = free_name({*names, *renamed.values()}, safe_name(name, "value"))
    for part in parts:
        for keyword in ("properties", "dependencies", "dependentRequired", "dependentSchemas"):
            if isinstance(part.get(keyword), dict):
                part[keyword] = {
                    renamed.get(name, name): _renamed_in(rule, renamed)
                    for name, rule in part[keyword].items()
                }
        if "required" in part:
            part["required"] = _renamed_in(part["required"], renamed)
    return renamed


def _renamed_in(names: JSON, renamed: dict[str, str]) -> JSON:
    return [renamed.get(str(name), name) for name in names] if isinstance(names, list) else names


def notes_on(renamed: dict[str, str]) -> list[str]:
    return [
        f"{old[:100]} becomes {new}, a name that model providers accept."
        for old, new in renamed.items()
        if old != new
    ]
