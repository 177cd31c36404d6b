"""Swagger 2.0, restated in OpenAPI 3's terms."""

from hive.common.jsontext import JSON, JSONObject
from tools.importers.openapi.references import mapping, sequence, words
from tools.kinds.http.bodies import CONTENT_TYPES, FORM

STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
MULTIPART = CONTENT_TYPES["multipart"]


def servers(root: JSONObject) -> list[JSONObject]:
    schemes, host = sequence(root.get("schemes")), words(root.get("host")).rstrip("/")
    scheme = "http" if "http" in schemes and "https" not in schemes else "https"
    origin = host if not host or "://" in host else f"{scheme}://{host}"
    return [{"url": f"{origin}/{words(root.get('basePath')).lstrip('/')}"}]


def security_scheme(scheme: JSONObject) -> JSONObject:
    if scheme.get("type") == "basic":
        return {"type": "http", "scheme": "basic"}
    if scheme.get("flow") == "application":
        return {"type": "oauth2", "flows": {"clientCredentials": scheme}}
    return scheme


def operation(spec: JSONObject, root: JSONObject) -> JSONObject:
    """`spec` has its parameters resolved."""
    consumes, produces = (_media_types(spec.get(key, root.get(key))) for key in ("consumes", "produces"))
    restated = spec | {
        "parameters": [entry | _style(entry) | {"schema": _schema(entry)} for entry in spec["parameters"]],
        "responses": {"200": {"content": dict.fromkeys(produces)}},
    }
    fields = [entry for entry in spec["parameters"] if entry["in"] == "formData"]
    if body := next((entry for entry in spec["parameters"] if entry["in"] == "body"), None):
        content = {name: {"schema": body.get("schema")} for name in consumes or ["application/json"]}
        restated["requestBody"] = body | {"content": content}
    elif fields:
        uploads = any(entry.get("type") == "file" for entry in fields)
        multipart = uploads or (MULTIPART in consumes and FORM not in consumes)
        schema = {"properties": {entry["name"]: _schema(entry) for entry in fields}}
        encoding = {entry["name"]: _style(entry) for entry in fields if entry.get("type") == "array"}
        restated["requestBody"] = {
            "content": {MULTIPART if multipart else FORM: {"schema": schema, "encoding": encoding}}
        }
    return restated


def _media_types(listed: JSON) -> list[str]:
    return [name for name in sequence(listed) if isinstance(name, str)]


def _schema(parameter: JSONObject) -> JSONObject:
    return parameter | mapping(parameter.get("schema"))


def _style(parameter: JSONObject) -> JSONObject:
    written = words(parameter.get("collectionFormat"))
    return {"explode": written == "multi"} | ({"style": STYLES[written]} if written in STYLES else {})
