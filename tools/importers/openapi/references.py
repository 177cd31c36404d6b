"""Reading a document that may be wrong anywhere."""

from hive.common.jsontext import JSON, JSONObject
from tools.importers.found import Unsupported
from tools.schemas.walking import resolve

MAX_HOPS = 30


def mapping(value: JSON) -> JSONObject:
    return value if isinstance(value, dict) else {}


def sequence(value: JSON) -> list[JSON]:
    return value if isinstance(value, list) else []


def words(value: JSON, limit: int = 10_000) -> str:
    """Text of at most `limit` characters, cut at the end of a sentence where there is one."""
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    if len(text) <= limit:
        return text
    end = max(text.rfind(mark, 0, limit) for mark in (". ", ".\n"))
    return text[: end + 1] if end > limit // 3 else text[: limit - 1].rstrip() + "…"


def target_of(reference: str, root: JSONObject) -> JSON:
    if not reference.startswith("#"):
        raise Unsupported(f"It refers to another file, {reference[:200]}. Bundle the document into one file.")
    target = resolve(reference, root)
    if target is None:
        raise Unsupported(f"It refers to {reference[:200]}, which the document does not define.")
    return target


def followed(value: JSON, root: JSONObject) -> JSONObject:
    """A parameter, body, path or scheme, whether it is written in place or referred to."""
    value = mapping(value)
    for _ in range(MAX_HOPS):
        if not isinstance(value.get("$ref"), str):
            return value
        beside = {key: item for key, item in value.items() if key != "$ref"}
        value = mapping(target_of(value["$ref"], root)) | beside
    raise Unsupported("One of its references only leads back to itself.")
