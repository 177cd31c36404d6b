"""A request's body, in each format."""

import re
import secrets
from base64 import b64decode
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from html import escape
from urllib.parse import quote, unquote

from urllib3 import encode_multipart_formdata
from urllib3.fields import RequestField

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.kinds.http.fields import Fields
from tools.kinds.http.styles import Style
from tools.kinds.http.values import bad_argument
from tools.outbound.http import CONTROL_CHARACTER
from tools.outbound.messages import charset_of, media_type
from tools.outbound.urls import encode
from tools.templating import ABSENT, DataTemplate, Lookup, Placeholder, Template, as_text, parse_typed_json

FORM = "application/x-www-form-urlencoded"
CONTENT_TYPES = {
    "json": "application/json",
    "form": FORM,
    "multipart": "multipart/form-data",
    "text": "text/plain; charset=utf-8",
    "binary": "application/octet-stream",
}
_JSON_LINES = re.compile(r"ndjson|json-?l")
_ESCAPED_BYTES = re.compile(r"(?:%[89A-F][0-9A-F])+")
FILE_SCHEMA: JSONObject = {
    "type": "object",
    "description": "A file: its name, and either its text or its bytes.",
    "properties": {
        "filename": {"type": "string"},
        "content": {"type": "string", "description": "The file's text."},
        "base64": {"type": "string", "description": "The file's bytes, in place of content."},
        "content_type": {"type": "string"},
    },
    "required": ["filename"],
    "anyOf": [{"required": ["content"]}, {"required": ["base64"]}],
}


def declared_type(config: JSONObject) -> str:
    headers = config.get("headers") or {}
    return next((media_type(str(headers[name])) for name in headers if name.lower() == "content-type"), "")


def body_format(config: JSONObject) -> str:
    """A definition that names no format means the one that its Content-Type names."""
    if config.get("body_format"):
        return config["body_format"]
    declared = declared_type(config)
    if declared in (FORM, CONTENT_TYPES["multipart"]):
        return "form" if declared == FORM else "multipart"
    return "text" if declared and "json" not in declared and isinstance(config.get("body"), str) else "json"


class JsonLines:
    """NDJSON. Each line is built as data, and ends with a line break."""

    def __init__(self, lines: list[JSON], parameters: Collection[str]) -> None:
        self._lines = [DataTemplate(line, parameters) for line in lines]
        self.placeholders = [found for line in self._lines for found in line.placeholders]

    def render(self, lookup: Lookup) -> bytes:
        filled = (line.document(lookup) for line in self._lines)
        return "".join(f"{jsontext.dumps(line)}\n" for line in filled if line is not ABSENT).encode()


class Body:
    """Raises ValueError for a body that does not suit its format."""

    def __init__(self, config: JSONObject, parameters: Collection[str], styles: Mapping[str, Style]) -> None:
        self.format = body_format(config)
        self.is_written = config.get("body") not in (None, "")
        self.data = config["body"] if self.is_written else {}
        declared = declared_type(config)
        self._escape = _escape_for(declared)
        # NDJSON and its like are lines of JSON, which one argument can only hold as text.
        is_sole = isinstance(self.data, str) and Template(self.data, parameters).sole
        if _JSON_LINES.search(declared) and self.is_written and self.format != "binary" and not is_sole:
            self.data, self.format = _lines(self.data), "lines"
        elif self.format == "text" and "json" in declared and isinstance(self.data, str):
            if declared.endswith(("/json", "+json")) or not is_sole:
                with suppress(ValueError):  # It is JSON after all, so arguments must not be pasted into it.
                    self.data, self.format = parse_typed_json(self.data), "json"
        elif (
            self.format == "json" and isinstance(self.data, str) and self.data.lstrip().startswith(("{", "["))
        ):
            self.data = _typed(self.data)
        # Whether arguments that no template uses can make up the body.
        self.takes_arguments = not self.is_written and self.format not in ("text", "binary")
        self._template = self._compile(parameters, styles)
        self.placeholders = self._template.placeholders

    def _compile(
        self, parameters: Collection[str], styles: Mapping[str, Style]
    ) -> Template | DataTemplate | Fields | JsonLines:
        data: JSON = self.data
        self._form = Fields("", {}, parameters, styles)
        if self.format == "lines":
            return JsonLines(data, parameters)
        if self.format in ("text", "binary"):
            if self.is_written and not isinstance(data, str):
                raise ValueError(f"A {self.format} body is a string.")
            return Template(str(data or ""), parameters)
        if self.format == "json" or (isinstance(data, str) and Template(data, parameters).sole):
            return DataTemplate(data, parameters)
        if self.format == "form" and isinstance(data, str):
            if "\n" in data.strip():
                raise ValueError("A form body is one line, with & between its fields, as in a=1&b=2.")
            return Fields(data.strip(), {}, parameters, styles)
        if not isinstance(data, dict):
            raise ValueError(
                f'A {self.format} body is an object of fields, such as {{"name": "{{{{name}}}}"}}.'
            )
        return (
            Fields("", data, parameters, styles) if self.format == "form" else DataTemplate(data, parameters)
        )

    def render(self, lookup: Lookup, extra: JSONObject) -> tuple[bytes | None, str]:
        """The bytes and their content type. `extra` holds the arguments that make up an unwritten body."""
        template, content_type = self._template, CONTENT_TYPES.get(self.format, "")
        if isinstance(template, JsonLines):
            return template.render(lookup), content_type
        if isinstance(template, Fields):
            return "&".join(template.encoded(lookup, extra)).encode(), content_type
        if isinstance(template, Template):
            return self._plain(template, lookup), content_type
        data = template.document(lookup) if self.is_written else extra
        if data is ABSENT:
            return None, ""
        if self.format == "json":
            return jsontext.dumps(data).encode(), content_type
        if not isinstance(data, dict):
            raise bad_argument(self.placeholders[0].name, "must be an object of form fields")
        if self.format == "form":
            return "&".join(self._form.encoded(lookup, data)).encode(), content_type
        parts = [_part(name, item) for name, value in data.items() for item in _items(value)]
        return encode_multipart_formdata(parts, boundary=secrets.token_hex(16))

    def _plain(self, template: Template, lookup: Lookup) -> bytes:
        if self.format == "binary":
            return _from_base64(template.text(lookup), template.sole.name if template.sole else "The body")

        def write(found: Placeholder) -> str:
            return self._escape(as_text(lookup(found)))

        # A placeholder that is the whole body is the document itself.
        return (template.text(lookup) if template.sole else template.render(write)).encode(errors="replace")


def in_charset(body: bytes, content_type: str) -> bytes:
    """A body of text, which was built in UTF-8, in the charset that it claims to be in."""
    charset = charset_of(content_type, body) or "utf-8"
    if charset == "utf-8":
        return body

    def respell(escaped: re.Match[str]) -> str:
        """Escapes that are not UTF-8 are the author's own, and stay."""
        text = unquote(escaped[0], errors="surrogateescape")
        return quote(text, safe="", encoding=charset, errors="surrogateescape")

    try:
        if media_type(content_type) == FORM:
            return _ESCAPED_BYTES.sub(respell, body.decode()).encode()
        return body.decode().encode(charset, "xmlcharrefreplace" if "xml" in content_type else "strict")
    except UnicodeEncodeError as error:
        message = (
            f"This service takes only {charset}, which has no {error.object[error.start]}. Leave it out."
        )
        raise CallError("invalid_arguments", message, reason="character not in charset") from None
    except (LookupError, ValueError):
        message = (
            f"Hive knows no charset named {charset[:40]}, so nothing was sent. Correct the Content-Type."
        )
        raise CallError("tool_error", message, reason="unknown charset") from None


def _lines(data: JSON) -> list[JSON]:
    if not isinstance(data, str):
        return data if isinstance(data, list) else [data]
    try:
        return [parse_typed_json(line) for line in data.split("\n") if line.strip()]
    except ValueError as error:
        raise ValueError(f"Under this Content-Type, each line must be valid JSON: {error}.") from None


def _typed(text: str) -> JSON:
    try:
        return parse_typed_json(text)
    except ValueError as error:
        if text.lstrip().startswith("{{"):
            return text
        raise ValueError(
            f"This is not valid JSON: {error}. To send it as it is, choose the text format."
        ) from None


def _escape_for(content_type: str) -> Callable[[str], str]:
    if "xml" in content_type or "html" in content_type:
        return escape
    if "json" in content_type or "graphql" in content_type:
        return lambda text: jsontext.dumps(text)[1:-1]
    return encode if content_type == FORM else str


def _items(value: JSON) -> list[JSON]:
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]


def _part(name: str, value: JSON) -> RequestField:
    """An object with a `filename`, and `content` or `base64`, is a file."""
    filename = content_type = None
    if isinstance(value, dict) and "filename" in value and value.keys() & {"content", "base64"}:
        filename = as_text(value["filename"])
        content_type = as_text(value.get("content_type")) or CONTENT_TYPES["binary"]
        if CONTROL_CHARACTER.search(content_type):
            raise bad_argument(name, "has a content_type with a line break")
        as_base64 = as_text(value.get("base64"))
        data = (
            _from_base64(as_base64, name)
            if as_base64
            else as_text(value.get("content")).encode(errors="replace")
        )
    else:
        content_type = CONTENT_TYPES["json"] if isinstance(value, dict) else None
        data = as_text(value).encode(errors="replace")
    part = RequestField(_whole(name), data, filename and _whole(filename))
    part.make_multipart(content_type=content_type and _whole(content_type))
    return part


def _whole(text: str) -> str:
    """Without halves of surrogate pairs, which JSON can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _from_base64(text: str, name: str) -> bytes:
    digits = "".join(text.split()).rstrip("=")
    try:
        return b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise bad_argument(name, "is not valid base64") from None
