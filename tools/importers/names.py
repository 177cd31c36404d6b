"""Names that every model provider accepts."""

import re
import unicodedata
from collections.abc import Container
from itertools import chain, count

from hive.common.ids import digest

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


def free_name(taken: Container[str], *wishes: str) -> str:
    numbered = (f"{wishes[0]}_{number}" for number in count(2))
    return next(name for name in map(safe_name, chain(wishes, numbered)) if name not in taken)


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
