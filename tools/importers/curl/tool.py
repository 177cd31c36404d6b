"""curl commands, as one tool for each URL."""

import re
from contextlib import suppress
from urllib.parse import unquote, unquote_plus

from hive.common import jsontext
from hive.common.errors import Invalid, TooLarge
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.importers.curl.options import Options, read_options
from tools.importers.curl.shell import VARIABLE, curl_commands
from tools.importers.curl.values import Values, is_credential
from tools.importers.found import Candidate, Found, Unsupported, check_count
from tools.importers.names import host_slug, safe_name
from tools.importers.secrets import SecretNames
from tools.kinds.http.address import UrlTemplate
from tools.kinds.http.bodies import FILE_SCHEMA, FORM
from tools.kinds.http.forms import METHODS
from tools.limits import MAX_CALL_SECONDS, MAX_DEFINITION_BYTES, MAX_NESTING, MIN_SECRET_LENGTH
from tools.outbound.http import MANAGED_HEADERS, TOKEN
from tools.outbound.messages import media_type
from tools.outbound.urls import escape_unsafe, parse_url

_URL = re.compile(r"(?:(\w+)://)?(?:([^/?#]*)@)?([^/?#]*)([^?#]*)\??([^#]*)")
# How documentation marks a part of the path that the reader fills in.
_PATH_GAP = re.compile(r"\{\{?([\w-]+)\}\}?|<([\w -]+)>|(?<=/):([A-Za-z_]\w*)(?=/|$)|" + VARIABLE.pattern)
_WEBHOOK_PATH = re.compile(
    r"/(services|workflows|triggers)/T\w+/\S{20,}|/api/webhooks/\d+/\S{20,}|/bot\d+:\S{20,}"
)
_CREDENTIAL_IN_TEXT = re.compile(r"(?i)(passw(or)?d|secret|api_?key|token)\W{0,2}[:=>]\W{0,3}\w{6}")
_FORM_FIELD = re.compile(r"[^=&{\[<\s][^=&\n]*=.*", re.DOTALL)
# With these a browser asks whether its cached copy will do, and the reply would be empty.
CACHE_HEADERS = {"if-none-match", "if-modified-since"}


def read_curl(text: str, base_url: str, names: SecretNames) -> Found:
    if len(text) > MAX_DEFINITION_BYTES:
        raise TooLarge("These commands are longer than the limit of 1 MB. Import fewer at a time.")
    candidates: list[Candidate] = []
    for number, command in enumerate(curl_commands(text), 1):
        try:
            if command.problem:
                raise Unsupported(command.problem)
            options = read_options(command.words)
            check_count(len(candidates) + len(options.urls))
            candidates += [_Request(url, options, base_url, names).candidate() for url in options.urls]
        except Unsupported as reason:
            candidates.append(Candidate({"name": f"command_{number}"}, label="curl", skip=str(reason)))
        check_count(len(candidates))
    if not candidates:
        raise Invalid("No curl command was found. Paste one that starts with the word curl.")
    return Found("curl", "curl command" if len(candidates) == 1 else "curl commands", candidates, "curl")


class _Request:
    def __init__(self, url: str, options: Options, base_url: str, names: SecretNames) -> None:
        parts = _URL.match(url)
        assert parts is not None  # Every part of the pattern is optional.
        scheme, login, host, self._path, self._query = (part or "" for part in parts.groups())
        self._options = options
        self._login = options.user if options.user is not None else unquote(login) or None
        self._base = base_url.rstrip("/") or _origin(scheme or "http", host)
        self._host = UrlTemplate(self._base, ()).written_host
        self._prefix = host_slug(re.sub(r":\d+$", "", self._host))
        self._values = Values(self._prefix, self._host, names)
        self._config: JSONObject = {}
        self._auth: JSONObject | None = None
        self._notes = list(dict.fromkeys(options.notes))
        has_body = options.form or (options.data and not options.is_get)
        self._method = options.method.upper() or ("POST" if has_body else "GET")

    def candidate(self) -> Candidate:
        options, method = self._options, self._method
        if method not in METHODS:
            raise Unsupported(f"Its method is {options.method[:20]}. Hive sends {', '.join(METHODS)}.")
        path, url = self._address()
        self._config = {"method": method, "url": url}
        self._add_query([self._query, *options.query, *(options.data if options.is_get else [])])
        self._add_headers()
        if options.form:
            self._add_multipart()
        elif options.data and not options.is_get:
            self._add_body("&".join(options.data))
        if self._login is not None and options.header("authorization") is None:
            self._add_login(self._login)
        values, label = self._values, f"{method} {self._host}{path}"
        schema = {"type": "object", "properties": values.properties}
        route = [
            word for word in path.split("/") if word and not re.fullmatch(r"api|v\d+|\d+|.{25,}|\{.*", word)
        ]
        fields: JSONObject = {
            "name": safe_name("_".join([method.lower(), *(route[-3:] or [self._prefix])])),
            "description": label,
            "input_schema": schema | ({"required": values.required} if values.required else {}),
            "kind": "http",
            "config": self._config,
            "auth": self._auth,
        }
        if options.timeout:
            fields["timeout_seconds"] = min(options.timeout, MAX_CALL_SECONDS)
        # Commands to one path with other parameters are other tools, as with an `action` or a search.
        origin = f"curl:{self._host}:{method}:{path}:{','.join(sorted(values.properties))}".replace(" ", "")
        return Candidate(fields, origin, label, notes=self._notes)

    def _address(self) -> tuple[str, str]:
        """The path as it may be shown, and the URL's template."""
        if _WEBHOOK_PATH.match(self._path) and "{{" not in self._base:
            url = self._values.secret("webhook_url", self._base + self._path)
            return f"/{url}", url
        pieces, at = [], 0
        for gap in _PATH_GAP.finditer(self._path):
            filled = self._values.text(gap[0]) if gap[4] else self._values.asked_for(gap[gap.lastindex or 0])
            pieces += [escape_unsafe(self._path[at : gap.start()]), filled]
            at = gap.end()
        path = "".join(pieces) + escape_unsafe(self._path[at:])
        return path, self._base + path

    def _add_query(self, texts: list[str]) -> None:
        entries = [entry for text in texts for entry in text.split("&") if entry]
        if flags := [escape_unsafe(entry) for entry in entries if "=" not in entry]:
            self._config["url"] += "?" + "&".join(flags)
        if query := self._fields(_decoded([entry for entry in entries if "=" in entry]), in_body=False):
            self._config["query"] = query

    def _fields(self, pairs: list[tuple[str, str]], *, in_body: bool) -> JSONObject:
        grouped: dict[str, list[str]] = {}
        for name, value in pairs:
            grouped.setdefault(name, []).append(value)
        return {
            name: self._values.field(
                name, texts if len(texts) > 1 or name.endswith("[]") else texts[0], in_body=in_body
            )
            for name, texts in grouped.items()
        }

    def _add_headers(self) -> None:
        merged: dict[str, tuple[str, str]] = {}
        implied = (
            [("Content-Type", "application/json"), ("Accept", "application/json")]
            if self._options.is_json
            else []
        )
        for name, value in [
            *self._options.headers,
            *(h for h in implied if self._options.header(h[0].lower()) is None),
        ]:
            key = name.lower()
            if not TOKEN.fullmatch(name):
                raise Unsupported(f"{name[:60]!r} is not a header's name. Check the quotes around it.")
            if key == "host" and value.lower() != self._host:
                raise Unsupported("It sets the Host header, which Hive takes from the URL. Remove it.")
            if key in merged:
                value = merged[key][1] + ("; " if key == "cookie" else ", ") + value
            if key not in MANAGED_HEADERS and key not in CACHE_HEADERS:
                merged[key] = (name, value)
        if merged:
            self._config["headers"] = {name: self._header(name, value) for name, value in merged.values()}

    def _header(self, name: str, value: str) -> str:
        if name.lower() == "authorization" and (match := re.fullmatch(r"([A-Za-z][\w-]{1,20}) +(.+)", value)):
            return f"{match[1]} {self._values.secret('token', match[2])}"
        is_secret = is_credential(name, value) or (
            name.lower().split("-")[-1] == "key"
            and len(value) >= MIN_SECRET_LENGTH
            and "idempotency" not in name.lower()
        )
        return self._values.secret(name, value) if is_secret else self._values.text(value)

    def _add_login(self, login: str) -> None:
        username, _, password = login.partition(":")
        values = self._values
        if VARIABLE.search(login):
            self._auth = {"type": "basic", "username": values.text(login, secret=True)}
        elif (
            ":" not in login or len(password) >= MIN_SECRET_LENGTH
        ):  # With no colon, curl asks for the password.
            secret = values.secret("password", password or "<password>").strip("{}")
            self._auth = {"type": "basic", "username": values.text(username), "password_secret": secret}
        else:
            self._auth = {"type": "basic", "username": values.secret("login", login.removesuffix(":"))}

    def _add_multipart(self) -> None:
        form = self._options.form
        declared = media_type(self._options.header("content-type") or "multipart/form-data")
        if declared != "multipart/form-data":
            raise Unsupported(f"Its body is {declared[:60]}. Of multipart bodies, Hive sends only form-data.")
        objects = {p.name: data for p in form if p.is_json and isinstance(data := _json(p.value), dict)}
        texts = [(part.name, part.value) for part in form if not part.is_file and part.name not in objects]
        body = self._json_body(objects) | self._fields(texts, in_body=True)
        files: dict[str, list[str]] = {}
        for name in [part.name for part in form if part.is_file]:
            files.setdefault(name, []).append(self._values.parameter(name, dict(FILE_SCHEMA)))
        if files:
            self._notes.append("No local file is read: the caller sends the file as an argument.")
        body |= {name: slots if len(slots) > 1 else slots[0] for name, slots in files.items()}
        self._config |= {"body_format": "multipart", "body": body}

    def _add_body(self, text: str) -> None:
        declared = self._options.header("content-type") or (
            "application/json" if self._options.is_json else ""
        )
        data = (
            _json(text) if "json" in declared or (not declared and text.lstrip()[:1] in ("{", "[")) else None
        )
        entries = [entry for entry in text.split("&") if entry]
        if data is not None:
            if not declared:
                self._notes.append(
                    "Its body is JSON, so it is sent as application/json. curl would call it a form."
                )
            self._config["body"] = self._json_body(data)
        elif media_type(declared) in ("", FORM) and all(map(_FORM_FIELD.fullmatch, entries)):
            self._config |= {"body_format": "form", "body": self._fields(_decoded(entries), in_body=True)}
        else:
            self._add_text(text, declared)

    def _add_text(self, text: str, declared: str) -> None:
        if media_type(declared).endswith(("/json", "+json")):
            raise Unsupported(
                "Its body is not valid JSON, though its Content-Type says so. Check its quotes."
            )
        if _CREDENTIAL_IN_TEXT.search(text):
            raise Unsupported("Its body seems to hold a credential, in text that Hive cannot take apart.")
        if not declared:
            self._config.setdefault("headers", {})["Content-Type"] = FORM
        self._config |= {"body_format": "text", "body": self._values.field("body", text, in_body=True)}

    def _json_body(self, data: JSON) -> JSON:
        if not isinstance(data, dict):
            return self._values.field("body", data, in_body=True)
        return {name: self._values.field(name, value, in_body=True) for name, value in data.items()}


def _origin(scheme: str, host: str) -> str:
    if VARIABLE.search(host) or re.search(r"[{<]", host):
        message = "The command's host is a placeholder. Give the base URL, such as https://api.example.com."
        raise Invalid(message, {"base_url": message})
    try:
        origin = parse_url(f"{scheme}://{host}").origin
    except CallError as error:
        raise Unsupported(error.message) from None
    return f"{origin.scheme}://{origin.authority}"


def _decoded(entries: list[str]) -> list[tuple[str, str]]:
    try:
        return [
            (unquote_plus(name, errors="strict"), unquote_plus(value, errors="strict"))
            for name, _, value in (entry.partition("=") for entry in entries)
        ]
    except UnicodeDecodeError:
        raise Unsupported("A % in one of its values does not spell UTF-8. Write a plain % as %25.") from None


def _json(text: str) -> JSON:
    with suppress(ValueError):
        data = jsontext.loads(text)
        if jsontext.deeper_than(data, MAX_NESTING // 2):
            raise Unsupported(f"Its body is nested more than {MAX_NESTING // 2} deep.")
        return data
    return None
