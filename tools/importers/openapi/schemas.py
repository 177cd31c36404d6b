"""From OpenAPI's schemas to Draft 7, written in place and small enough for a model to read."""

from contextlib import suppress
from typing import NamedTuple

import regex

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.importers.openapi.references import mapping, sequence, target_of, words
from tools.kinds.http.bodies import FILE_SCHEMA
from tools.templating import as_text

TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
FORMATS = ("date", "date-time", "time", "duration", "email", "uuid", "uri", "hostname", "ipv4", "ipv6")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
NUMERIC = (*COUNTS, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
MAX_REFERENCE_CHAIN = 40


class Detail(NamedTuple):
    depth: int  # At this depth an object keeps only its required fields, and below it none.
    description: int  # In characters.
    enum: int  # A longer list of values becomes a few examples.
    nodes: int  # Past this many schemas, a lower level of detail is tried.


# From the most to the least. An operation gets the first at which it fits.
DETAILS = [
    Detail(10, 500, 300, 500),
    Detail(5, 240, 100, 500),
    Detail(4, 160, 60, 500),
    Detail(3, 160, 60, 500),
    Detail(2, 120, 40, 700),
    Detail(1, 100, 30, 700),
    Detail(1, 40, 10, 5000),
]


class TooDetailed(Exception):
    pass


class Converter:
    def __init__(self, root: JSONObject, detail: Detail) -> None:
        self._root = root
        self.detail = detail
        self._nodes = 0
        self.shortened = False

    def convert(self, schema: JSON, *, depth: int = 1, files: bool = False) -> JSONObject:
        """A whole body has the depth 0. With `files`, a binary string is a file to upload."""
        self._files = files
        converted = self._convert(schema, depth, ())
        converted.pop("readOnly", None)
        return converted

    def _convert(self, schema: JSON, depth: int, within: tuple[str, ...]) -> JSONObject:
        self._nodes += 1
        if self._nodes > self.detail.nodes:
            raise TooDetailed
        schema = mapping(schema)
        parts = [self._convert(part, depth, within) for part in sequence(schema.get("allOf"))]
        if isinstance(schema.get("$ref"), str):
            parts.append(self._referred(schema["$ref"], depth, within))
        result = self._own(schema, depth, within)
        # Cutting a schema short loosens it, so a value may then match more than one of oneOf's.
        if branches := sequence(schema.get("oneOf")) or sequence(schema.get("anyOf")):
            tag = mapping(schema.get("discriminator"))
            parts.append(_any_of([self._branch(branch, tag, depth, within) for branch in branches]))
        for part in reversed(parts):
            result = _merged(part, result)
        if schema.get("nullable") is True or schema.get("x-nullable") is True:
            _allow_null(result)
        return result

    def _branch(self, schema: JSON, tag: JSONObject, depth: int, within: tuple[str, ...]) -> JSONObject:
        if schema == {"nullable": True}:  # How generators write "or null".
            return {"type": "null"}
        branch = self._convert(schema, depth, within)
        field, reference = words(tag.get("propertyName")), words(mapping(schema).get("$ref"))
        if not (field and reference) or "enum" in branch.get("properties", {}).get(field, {}):
            return branch
        # Only the discriminator says which value selects this branch, and the model needs to know.
        name = reference.rpartition("/")[2]
        values = [key for key, to in mapping(tag.get("mapping")).items() if to in (reference, name)]
        if not values and "default" in branch.get("properties", {}).get(field, {}):
            values = [branch["properties"][field]["default"]]
        return _merged(branch, {"properties": {field: {"enum": values or [name]}}, "required": [field]})

    def _referred(self, reference: str, depth: int, within: tuple[str, ...]) -> JSONObject:
        target = mapping(target_of(reference, self._root))
        if reference not in within and len(within) < MAX_REFERENCE_CHAIN:
            return self._convert(target, depth, (*within, reference))
        name = reference.rpartition("/")[2]
        return _types(target) | {"description": f"Another {name}, with the same fields."}

    def _own(self, schema: JSONObject, depth: int, within: tuple[str, ...]) -> JSONObject:
        is_file = (
            schema.get("type") == "file" or schema.get("format") == "binary" or "contentMediaType" in schema
        )
        result = dict(FILE_SCHEMA) if is_file and self._files else _types(schema) | _limits(schema)
        if description := words(schema.get("description"), self.detail.description):
            result["description"] = description
        if schema.get("readOnly") is True:
            return {"readOnly": True}
        if is_file and self._files:
            return result
        self._add_values(schema, result)
        if "items" in schema or "array" in _type_list(result):
            # Providers refuse an array without items.
            items = {} if "prefixItems" in schema else schema.get("items")
            result["items"] = self._convert(items, depth, within)
            result["items"].pop("readOnly", None)
        if depth < self.detail.depth:
            self._add_fields(schema, result, depth, within)
        elif schema.get("properties"):
            self._add_outline(schema, result, depth, within)
        return result

    def _add_outline(
        self, schema: JSONObject, result: JSONObject, depth: int, within: tuple[str, ...]
    ) -> None:
        """The last level keeps its required fields, and only names the others."""
        fields = mapping(schema["properties"])
        required = sequence(schema.get("required")) if depth == self.detail.depth else []
        kept = {name: field for name, field in fields.items() if name in required}
        self._add_fields({"properties": kept, "required": list(kept)}, result, depth, within)
        if others := [name for name in fields if name not in kept]:
            self.shortened = True
            listed = words(
                f"{'Other fields' if kept else 'Fields'}: {', '.join(others)}.", 2 * self.detail.description
            )
            result["description"] = f"{result.get('description', '')} {listed}".strip()

    def _add_values(self, schema: JSONObject, result: JSONObject) -> None:
        def typed(value: JSON) -> JSON:
            """YAML reads an unquoted 200 or true as no string, and authors quote numbers."""
            if result.get("type") in ("integer", "number"):
                return _unquoted(value)
            return (
                as_text(value) if result.get("type") == "string" and isinstance(value, int | float) else value
            )

        listed = [schema["const"]] if "const" in schema else sequence(schema.get("enum"))
        if len(listed) > self.detail.enum:
            self.shortened = True
            some = ", ".join(words(as_text(value), 60) for value in listed[:8])
            result["description"] = (
                f"{result.get('description', '')} One of {len(listed)} values, such as {some}.".strip()
            )
        elif listed and "array" not in _type_list(result):
            result["enum"] = list({jsontext.dumps(value): value for value in map(typed, listed)}.values())
        if schema.get("default") is not None:
            result["default"] = typed(schema["default"])

    def _add_fields(
        self, schema: JSONObject, result: JSONObject, depth: int, within: tuple[str, ...]
    ) -> None:
        given = mapping(schema.get("properties"))
        if given:
            result["properties"] = {
                name: self._convert(field, depth + 1, within) for name, field in given.items()
            }
        required = [as_text(name) for name in sequence(schema.get("required"))]
        required += [name for name, field in given.items() if mapping(field).get("required") is True]
        if required:
            result["required"] = list(dict.fromkeys(required))
        others = schema.get("additionalProperties")
        if isinstance(others, bool) and "patternProperties" not in schema:
            result["additionalProperties"] = others
        elif isinstance(others, dict) and "patternProperties" not in schema:
            result["additionalProperties"] = self._convert(others, depth + 1, within) or True


def _type_list(schema: JSONObject) -> list[str]:
    declared = schema.get("type")
    return [name for name in (declared if isinstance(declared, list) else [declared]) if name in TYPES]


def _types(schema: JSONObject) -> JSONObject:
    names = list(dict.fromkeys(_type_list(schema)))
    if not names and "properties" in schema:
        names = ["object"]
    return {"type": names if len(names) > 1 else names[0]} if names else {}


def _unquoted(value: JSON) -> JSON:
    with suppress(ValueError):
        if isinstance(value, str) and type(number := jsontext.loads(value)) in (int, float):
            return number
    return value


def _limits(schema: JSONObject) -> JSONObject:
    schema = schema | {key: _unquoted(schema[key]) for key in NUMERIC if key in schema}
    limits: JSONObject = {
        key: schema[key] for key in COUNTS if type(schema.get(key)) is int and schema[key] >= 0
    }
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if type(schema.get(bound)) in (int, float):
            limits[exclusive if schema.get(exclusive) is True else bound] = schema[bound]
        if type(schema.get(exclusive)) in (int, float):
            limits[exclusive] = schema[exclusive]
    # Validators divide, so 0.07 is no multiple of 0.01 to them.
    if type(schema.get("multipleOf")) is int and schema["multipleOf"] > 0:
        limits["multipleOf"] = schema["multipleOf"]
    if schema.get("uniqueItems") is True:
        limits["uniqueItems"] = True
    if schema.get("format") in FORMATS:
        limits["format"] = schema["format"]
    if _is_pattern(schema.get("pattern")):
        limits["pattern"] = schema["pattern"]
    return limits


def _is_pattern(pattern: JSON) -> bool:
    """One between slashes is JavaScript's literal, which as a pattern would refuse every value."""
    if not isinstance(pattern, str) or len(pattern) > 1000 or regex.fullmatch(r"/.*/[gimsu]*", pattern):
        return False
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError):
        return False
    return True


def _any_of(branches: list[JSONObject]) -> JSONObject:
    flat = [
        inner
        for branch in branches
        for inner in (branch["anyOf"] if branch.keys() == {"anyOf"} else [branch])
    ]
    distinct = list({jsontext.dumps(branch): branch for branch in flat}.values())
    others = [branch for branch in distinct if branch.get("type") != "null"]
    if len(others) != 1:
        return {"anyOf": distinct}
    if len(distinct) > 1:
        _allow_null(others[0])
    return others[0]


def _allow_null(schema: JSONObject) -> None:
    if (names := _type_list(schema)) and "null" not in names:
        schema["type"] = [*names, "null"]
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    if "anyOf" in schema and {"type": "null"} not in schema["anyOf"]:
        schema["anyOf"] = [*schema["anyOf"], {"type": "null"}]


def _merged(base: JSONObject, more: JSONObject) -> JSONObject:
    """What allOf means, as one schema. Where the two disagree, `more` is the more specific."""
    merged = base | more
    if "properties" in base and "properties" in more:
        ours, theirs = base["properties"], more["properties"]
        merged["properties"] = (
            ours | theirs | {name: _merged(ours[name], theirs[name]) for name in ours if name in theirs}
        )
    if "required" in base and "required" in more:
        merged["required"] = list(dict.fromkeys(base["required"] + more["required"]))
    if "items" in base and "items" in more:
        merged["items"] = _merged(base["items"], more["items"])
    if "anyOf" in base and "anyOf" in more:
        merged["allOf"] = [*merged.get("allOf", []), {"anyOf": base["anyOf"]}]
    if "anyOf" in merged and merged.get("additionalProperties") is False:
        del merged["additionalProperties"]  # It would refuse the fields that the branches add.
    return merged
