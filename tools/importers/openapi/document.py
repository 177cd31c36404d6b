"""An OpenAPI 2.0, 3.0 or 3.1 document, as one tool for each operation."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

from hive.common import jsontext
from hive.common.errors import Invalid, TooLarge
from hive.common.jsontext import JSONObject
from hive.common.validation import storable
from tools.importers.found import Candidate, Found, Progress, Unsupported, check_count
from tools.importers.names import safe_name, slug
from tools.importers.openapi import swagger
from tools.importers.openapi.operations import PATH_VARIABLE, Operation, parameters_of
from tools.importers.openapi.references import followed, mapping, sequence, words
from tools.importers.openapi.schemas import DETAILS, Converter, TooDetailed
from tools.importers.openapi.security import Security
from tools.importers.secrets import SecretNames
from tools.kinds.http.address import UrlTemplate
from tools.kinds.http.forms import METHODS
from tools.templating import as_text

MAX_SECONDS = 60
MAX_SCHEMA_CHARACTERS = 12_000  # About 3,000 tokens.
MAX_DESCRIPTION_CHARACTERS = 1024  # Some providers take no more.
GENERIC_TITLES = {"api", "fastapi", "ninjaapi", "definition", "my", "documentation"}  # Frameworks' defaults.


def read_openapi(
    root: JSONObject, base_url: str, location: str, names: SecretNames, progress: Progress
) -> Found:
    """`location` is the URL that the document came from, if any."""
    document = _Document(root, base_url, location, names)
    listed = list(document.operations())
    if not listed:
        raise Invalid("This OpenAPI document has no operations under `paths`, so there is nothing to import.")
    check_count(len(listed))
    candidates, started = [], time.thread_time()
    for done, entry in enumerate(listed):
        progress(done, len(listed))
        if time.thread_time() - started > MAX_SECONDS:
            raise TooLarge(
                f"This document's schemas take over {MAX_SECONDS} s to resolve. Import it in parts."
            )
        candidates.append(entry if isinstance(entry, Candidate) else document.candidate(*entry))
    return Found("openapi", document.title or "OpenAPI document", candidates, document.prefix)


class _Document:
    def __init__(self, root: JSONObject, base_url: str, location: str, names: SecretNames) -> None:
        version = words(root.get("openapi") or root.get("swagger"), 20)
        if not version.startswith(("2", "3")):
            raise Invalid(f"This is version {version or 'unknown'} of OpenAPI. Hive reads 2.0, 3.0 and 3.1.")
        self._root, self._base_url, self._location, self._names = root, base_url, location, names
        self._is_swagger = version.startswith("2")
        self.title = storable(words(mapping(root.get("info")).get("title"), 200))
        self.prefix = slug(self.title)
        self._schemes: JSONObject = {}
        defined = root.get("securityDefinitions") or mapping(root.get("components")).get("securitySchemes")
        for name, scheme in mapping(defined).items():
            with suppress(Unsupported):
                self._schemes[name] = swagger.security_scheme(followed(scheme, root))

    def operations(self) -> Iterator[tuple[str, str, JSONObject] | Candidate]:
        for path, written in mapping(self._root.get("paths")).items():
            try:
                item = {} if path.startswith("x-") else followed(written, self._root)
            except Unsupported as reason:
                yield Candidate({"name": safe_name(path)}, label=path, skip=str(reason))
                continue
            yield from ((key, path, item) for key in item if key.upper() in (*METHODS, "TRACE", "QUERY"))

    def candidate(self, key: str, path: str, item: JSONObject) -> Candidate:
        method, spec = key.upper(), mapping(item[key])
        name = safe_name(words(spec.get("operationId")), "_")
        if name == "_":
            name = safe_name(f"{method.lower()} " + PATH_VARIABLE.sub(r"by \1", path))
        candidate = Candidate({"name": name}, label=f"{method} {path}")
        try:
            if method not in METHODS:
                raise Unsupported(f"Hive does not send {method} requests.")
            self._fill(candidate, method, path, item, followed(spec, self._root))
        except Unsupported as reason:
            candidate.skip = str(reason)
        except RecursionError:
            candidate.skip = "Its schemas are nested too deeply."
        return candidate

    def _fill(self, candidate: Candidate, method: str, path: str, item: JSONObject, spec: JSONObject) -> None:
        root = self._root
        server = self._server(spec.get("servers") or item.get("servers"))
        spec = spec | {"parameters": parameters_of(item, spec, root)}
        if self._is_swagger:
            spec = swagger.operation(spec, root)
        security = Security(
            spec.get("security", root.get("security")), self._schemes, self.prefix, server, self._names
        )
        operation, shortened = self._fitted(method, path, spec, security)
        summary, description = (
            words(spec.get("summary")),
            words(spec.get("description") or item.get("description")),
        )
        parts = [
            "Deprecated." if spec.get("deprecated") is True else "",
            "" if summary in description else summary,
            description,
        ]
        candidate.fields |= {
            "display_name": storable(words(summary.partition("\n")[0].rstrip("."), 200)),
            "description": storable(
                words("\n\n".join(filter(None, parts)) or candidate.label, MAX_DESCRIPTION_CHARACTERS)
            ),
            "input_schema": operation.input_schema,
            "kind": "http",
            "config": {"method": method, "url": server + operation.path, **operation.config},
            "auth": security.auth,
            "namespace": self.prefix,
            "tags": [storable(tag) for given in sequence(spec.get("tags"))[:10] if (tag := words(given, 64))],
        }
        # The title names the API whatever its version or host, unless it is one that many APIs share.
        family = re.sub(r"\bv?\d+(\.\d+)*\b|\W", "", self.title.lower())
        if self.prefix in GENERIC_TITLES:
            family += f"@{UrlTemplate(server, ()).written_host}"
        candidate.origin = f"openapi:{family} {method} {PATH_VARIABLE.sub('{}', path)}"
        if security.undefined and not security.auth:
            named = ", ".join(security.undefined)[:200]
            candidate.notes.append(
                f"The document never defines its security scheme {named}. Add the auth by hand."
            )
        if shortened:
            candidate.notes.append(
                "Its deepest objects or longest lists are described in words, to keep the schema small."
            )

    def _fitted(self, method: str, path: str, spec: JSONObject, security: Security) -> tuple[Operation, bool]:
        for detail in DETAILS:
            converter = Converter(self._root, detail)
            with suppress(TooDetailed):
                operation = Operation(method, path, spec, self._root, converter, security)
                if (
                    detail is DETAILS[-1]
                    or len(jsontext.dumps(operation.properties)) <= MAX_SCHEMA_CHARACTERS
                ):
                    return operation, converter.shortened
        raise Unsupported("It has thousands of parameters, far more than a model can read.")

    def _server(self, own: object) -> str:
        listed = (
            swagger.servers(self._root) if self._is_swagger else sequence(own or self._root.get("servers"))
        )
        written = [_with_defaults(mapping(server)) for server in listed] or ["/"]
        url = next((url for url in written if _is_absolute(url)), written[0])
        if self._base_url:
            # A relative server is a path on whichever host is given, unless a path is given too.
            bare = re.fullmatch(r"https?://[^/]+/?", self._base_url) and re.fullmatch(r"/(?!/)[^{}]*", url)
            return (self._base_url.rstrip("/") + (url if bare else "")).rstrip("/")
        if self._location and not _is_absolute(url):
            with suppress(ValueError):
                url = urljoin(re.sub(r"//[^/]*@", "//", self._location.partition("?")[0]), url)
        if not _is_absolute(url):
            said = "names no server" if url in ("", "/") else f"gives its server only as {url[:200]}"
            message = f"This document {said}. Give the base URL, such as https://api.example.com."
            raise Invalid(message, {"base_url": message})
        return url.rstrip("/")


def _with_defaults(server: JSONObject) -> str:
    variables = mapping(server.get("variables"))

    def default(match: re.Match[str]) -> str:
        variable = mapping(variables.get(match[1]))
        value = variable.get("default", next(iter(sequence(variable.get("enum"))), None))
        return match[0] if value is None else as_text(value)

    return PATH_VARIABLE.sub(default, words(server.get("url")))


def _is_absolute(url: str) -> bool:
    return bool(re.fullmatch(r"https?://[^/{}\s][^{}\s]*", url))
