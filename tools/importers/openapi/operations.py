"""One operation, as a tool's input schema and request."""

import re

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.importers.found import Unsupported
from tools.importers.names import free_name, safe_name
from tools.importers.openapi.references import followed, mapping, sequence, words
from tools.importers.openapi.schemas import Converter
from tools.importers.openapi.security import Security
from tools.kinds.http.bodies import CONTENT_TYPES, FORM
from tools.kinds.http.styles import STYLE_NAMES
from tools.outbound.http import MANAGED_HEADERS
from tools.outbound.messages import READ_METHODS, media_type
from tools.outbound.urls import escape_unsafe
from tools.schemas.walking import subschemas
from tools.templating import placeholder

SECTIONS = {"query": "query", "header": "headers", "cookie": "cookies"}
PATH_VARIABLE = re.compile(r"\{([^{}/]+)\}")
FORMAT_PREFERENCE = ["json", "form", "multipart", "text", "binary"]


class Operation:
    """`spec` is in OpenAPI 3's shape, with its parameters resolved."""

    def __init__(
        self,
        method: str,
        path: str,
        spec: JSONObject,
        root: JSONObject,
        converter: Converter,
        security: Security,
    ) -> None:
        self._spec, self._root, self._converter, self._security = spec, root, converter, security
        self._method = method
        self.properties: JSONObject = {}
        self._required: list[str] = []
        self.config: JSONObject = {}
        self.path = self._path(path)
        for parameter in spec["parameters"]:
            if parameter["in"] in SECTIONS:
                self._parameter(parameter)
        self._body(followed(spec.get("requestBody"), root))
        self._accept()
        for (place, name), template in security.entries.items():
            self._put(SECTIONS[place], name, template)

    @property
    def input_schema(self) -> JSONObject:
        schema = {"type": "object", "properties": self.properties}
        return schema | ({"required": self._required} if self._required else {})

    def _put(self, section: str, name: str, value: JSON) -> None:
        self.config.setdefault(section, {})[name] = value

    def _declare(self, name: str, place: str, schema: JSONObject, *, required: bool) -> str:
        """Add a parameter, and return the name that the model sees."""
        wish = safe_name(name, place)
        alias = free_name(self.properties, wish, f"{place}_{wish}")
        _tidy(schema, keep_default=required or (self._method in READ_METHODS and place != "body"))
        if not name.isascii():  # Little or nothing of it is left in the alias.
            schema["description"] = f"{name}: {schema.get('description', '')}".rstrip(": ")
        self.properties[alias] = schema
        if required:
            self._required.append(alias)
        return alias

    def _path(self, path: str) -> str:
        declared = {item["name"]: item for item in self._spec["parameters"] if item["in"] == "path"}
        # Documents made from Express or Rails routes keep their `/:id`.
        path = re.sub(
            r"(?<=/):(\w+)", lambda found: f"{{{found[1]}}}" if found[1] in declared else found[0], path
        )
        pieces = PATH_VARIABLE.split("/" + path.partition("#")[0].removeprefix("/"))
        aliases = {
            name: self._value(declared.get(name, {"name": name, "in": "path", "schema": {"type": "string"}}))
            for name in dict.fromkeys(pieces[1::2])
        }
        return "".join(
            placeholder(aliases[text]) if at % 2 else escape_unsafe(text) for at, text in enumerate(pieces)
        )

    def _parameter(self, parameter: JSONObject) -> None:
        name, place = parameter["name"], parameter["in"]
        if place == "header" and name.lower() in {*MANAGED_HEADERS, "accept", "content-type"}:
            return
        if not self._security.takes_over(
            place, name, words(parameter.get("description")), parameter.get("required")
        ):
            self._put(SECTIONS[place], name, placeholder(self._value(parameter)))

    def _value(self, parameter: JSONObject) -> str:
        place = parameter["in"]
        encoded = next(iter(mapping(parameter.get("content")).items()), None)
        schema = self._converter.convert(
            mapping(encoded[1]).get("schema") if encoded else parameter.get("schema")
        )
        if description := words(parameter.get("description"), self._converter.detail.description):
            schema["description"] = description
        required = place == "path" or parameter.get("required") is True
        alias = self._declare(parameter["name"], place, schema, required=required)
        if encoded and "json" in encoded[0]:
            self._put("styles", alias, {"style": "json"})
        else:
            self._style(alias, parameter, "form" if place in ("query", "cookie") else "simple")
        return alias

    def _style(self, alias: str, described: JSONObject, usual: str) -> None:
        """Only what differs from how Hive writes a value anyway is noted."""
        style = described["style"] if described.get("style") in STYLE_NAMES else usual
        explode = described["explode"] if isinstance(described.get("explode"), bool) else style == "form"
        schema = self.properties[alias]
        kinds = str([part.get("type") for part in [schema, *schema.get("anyOf", [])]])
        unusual = "array" in kinds and (style != usual or (style == "form" and not explode))
        if unusual or "object" in kinds or style in ("label", "matrix"):
            named = {"name": described["name"]} if style == "matrix" and "name" in described else {}
            self._put("styles", alias, {"style": style, "explode": explode, **named})

    def _body(self, body: JSONObject) -> None:
        content = mapping(body.get("content"))
        if not content:
            return
        declared = min(
            content, key=lambda name: (FORMAT_PREFERENCE.index(_format(name)), "patch" in name, len(name))
        )
        described, chosen = mapping(content[declared]), _format(declared)
        if chosen == "multipart" and media_type(declared) != CONTENT_TYPES["multipart"]:
            raise Unsupported(
                f"Its body is {declared[:100]}. Of multipart bodies, Hive sends only form-data."
            )
        if chosen != "json":
            self.config["body_format"] = chosen
        if "*" not in declared and media_type(declared) != CONTENT_TYPES[chosen]:
            self._put("headers", "Content-Type", declared.replace("{", ""))
        if chosen in ("text", "binary"):
            what = f"The {declared} document." if chosen == "text" else "The file's bytes, in base64."
            schema = {"type": "string", "description": what}
        else:
            schema = self._converter.convert(described.get("schema"), depth=0, files=chosen == "multipart")
        if schema.get("properties") and not (
            schema.keys() & {"anyOf", "allOf"} or schema.get("additionalProperties")
        ):
            self._body_fields(schema, mapping(described.get("encoding")) if chosen == "form" else {})
            return
        if chosen in ("form", "multipart"):
            schema["type"] = "object"
        if description := words(body.get("description"), self._converter.detail.description):
            schema["description"] = f"{description} {schema.get('description', '')}".strip()
        self.config["body"] = placeholder(
            self._declare("body", "request", schema, required=body.get("required") is True)
        )

    def _body_fields(self, schema: JSONObject, encodings: JSONObject) -> None:
        self.config["body"] = {}
        _drop_read_only(schema)
        required = schema.get("required", [])
        for name, field in (
            schema["properties"] | {n: {} for n in required if n not in schema["properties"]}
        ).items():
            if credential := self._security.in_body(name, field.get("description", "")):
                self.config["body"][name] = credential
                continue
            alias = self._declare(name, "body", field, required=name in required)
            self.config["body"][name] = placeholder(alias)
            if mapping(encodings.get(name)).keys() & {"style", "explode"}:
                self._style(alias, encodings[name], "form")

    def _accept(self) -> None:
        """Ask for JSON where the service offers it."""
        for status, response in mapping(self._spec.get("responses")).items():
            offered = [name for name in mapping(mapping(response).get("content")) if _format(name) == "json"]
            if status.startswith("2") and offered and "*" not in offered[0]:
                self._put("headers", "Accept", min(offered, key=len).replace("{", ""))
                return


def _format(content_type: str) -> str:
    name = media_type(content_type)
    if name.endswith(("/json", "+json", "*/*", "application/*")) or name.startswith("application/x-amz-json"):
        return "json"
    if name == FORM or name.startswith("multipart/"):
        return "form" if name == FORM else "multipart"
    return "text" if re.search(r"^text/|json|\bxml\b|yaml|graphql|sql|jwt", name) else "binary"


def _drop_read_only(schema: JSONObject) -> None:
    fields = schema.get("properties", {})
    hidden = {name for name, field in fields.items() if field.get("readOnly")}
    if hidden:
        schema["properties"] = {name: field for name, field in fields.items() if name not in hidden}
        schema["required"] = [name for name in schema.get("required", []) if name not in hidden]
    if schema.get("required") == []:
        del schema["required"]


def _tidy(schema: JSONObject, *, keep_default: bool) -> None:
    """Hive fills defaults in, and an update that sent them would reset fields that nobody named."""
    for part in subschemas(schema):
        _drop_read_only(part)
        if "default" in part and not (keep_default and part is schema):
            default = words(jsontext.dumps(part.pop("default")), 100)
            part["description"] = f"{part.get('description', '')} Default: {default}".strip()


def parameters_of(item: JSONObject, spec: JSONObject, root: JSONObject) -> list[JSONObject]:
    """Those of the path, overridden by the operation's own."""
    listed = [
        followed(entry, root) for entry in sequence(item.get("parameters")) + sequence(spec.get("parameters"))
    ]
    named = [entry | {"name": words(entry.get("name")), "in": words(entry.get("in"))} for entry in listed]
    return list({(entry["name"], entry["in"]): entry for entry in named if entry["name"]}.values())
