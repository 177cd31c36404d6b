"""What would make a tool easier for a model to use, or is refused by a provider. None of it stops a save."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.names import NAME
from tools.schemas.publishing import portable
from tools.schemas.walking import BRANCHES, alternatives, subschemas

CHARACTERS_A_TOKEN = 4  # The usual rule of thumb. Each provider counts differently.
MIN_TELLING_WORDS = 3
MAX_OUTPUT_DEPTH = 4
COSTLY_TOKENS = 1500
FILLER = re.compile(
    r"\b(?:an?|and|api|calls?|data|do|does|for|function|gets?|helper|info|information|it|of|returns?|some|stuff"
    r"|test|the|things?|this|to|tool|used?|useful)\b"
)
# What OpenAI documents for strict mode.
STRICT_KEYWORDS = ("allOf", "not", "if", "dependentRequired", "dependentSchemas")
STRICT_DEPTH, STRICT_ENUM_VALUES = 10, 1000


class Advice(NamedTuple):
    step: str  # The step of the wizard in which to act on it.
    text: str


def token_estimate(fields: JSONObject) -> int:
    """Roughly what the definition adds to each request of an agent that has the tool."""
    seen = {key: fields.get(key) or "" for key in ("name", "description", "input_schema")}
    return math.ceil(len(jsontext.dumps(seen).encode()) / CHARACTERS_A_TOKEN)


def advise(fields: JSONObject) -> list[Advice]:
    schema = portable(fields.get("input_schema") or {})
    found = [Advice("basics", text) for text in _on_description(fields)]
    found += [Advice("parameters", text) for text in (*_on_parameters(schema), *_on_providers(schema))]
    if token_estimate(fields) > COSTLY_TOKENS:
        text = "This definition is sent with every request. Remove the parameters and text that agents do not need."
        found.append(Advice("parameters", text))
    if (depth := _depth(fields.get("output_schema"))) > MAX_OUTPUT_DEPTH:
        text = f"The output is nested {depth} deep. Models read a flat result better, so return only what they need."
        found.append(Advice("test", text))
    return found


def _on_description(fields: JSONObject) -> Iterator[str]:
    description = fields.get("description", "").strip()
    words = set(re.findall(r"[^\W_]+", FILLER.sub("", description.lower())))
    words -= set(fields.get("name", "").lower().split("_"))
    # Some scripts put no spaces between words.
    is_telling = len(words) >= MIN_TELLING_WORDS or (not description.isascii() and len(description) > 12)
    if not description:
        yield "There is no description, so a model has only the name to choose this tool by."
    elif not is_telling:
        yield "The description is vague. Say what the tool does, when to use it and what it returns."


def _on_parameters(schema: JSONObject) -> Iterator[str]:
    undescribed = [
        path
        for path, child in _parameters(schema)
        if not any(part.get("description", "").strip() for part in alternatives(child, schema))
    ]
    if undescribed:
        yield f"Describe {_listed(undescribed)}, so that the model knows what to send."


def _on_providers(schema: JSONObject) -> Iterator[str]:
    if branches := [keyword for keyword in BRANCHES if keyword in schema]:
        yield f"Anthropic and OpenAI refuse {_listed(branches)} at the top of a schema. Move it into a parameter."
    if unsafe := [name for name in schema.get("properties", {}) if not NAME.fullmatch(name)]:
        yield f"Gemini may refuse the name {_listed(unsafe)}. Use letters, digits and underscores, with no digit first."
    parts = list(subschemas(schema))
    strict = [keyword for keyword in STRICT_KEYWORDS if any(keyword in part for part in parts)]
    if _depth(schema) > STRICT_DEPTH:
        strict.append(f"more than {STRICT_DEPTH} levels")
    if sum(len(part.get("enum", ())) for part in parts) > STRICT_ENUM_VALUES:
        strict.append(f"more than {STRICT_ENUM_VALUES:,} allowed values")
    if strict:
        yield f"In strict mode, OpenAI refuses {_listed(strict)}."


def _parameters(schema: JSON, prefix: str = "") -> Iterator[tuple[str, JSON]]:
    if isinstance(schema, dict):
        yield from _parameters(schema.get("items"), prefix)
        for name, child in schema.get("properties", {}).items():
            yield prefix + name, child
            yield from _parameters(child, f"{prefix}{name}.")


def _depth(schema: JSON) -> int:
    if not isinstance(schema, dict):
        return 0
    children = schema.get("properties", {}).values()
    return max([_depth(schema.get("items")), *(1 + _depth(child) for child in children)])


def _listed(names: list[str]) -> str:
    names = names if len(names) <= 5 else [*names[:4], f"{len(names) - 4} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
