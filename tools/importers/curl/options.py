"""What a curl command's options ask for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tools.importers.curl.shell import VARIABLE
from tools.importers.found import Unsupported
from tools.outbound.urls import encode


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHORT = dict(
    pair.split(":")
    for pair in _names(
        """X:request H:header d:data F:form u:user b:cookie A:user-agent e:referer G:get I:head T:upload-file
        m:max-time r:range k:insecure x:proxy U:proxy-user E:cert K:config n:netrc o:output c:cookie-jar
        D:dump-header w:write-out C:continue-at y:speed-time Y:speed-limit z:time-cond"""
    )
)
SHORT_WITHOUT_EFFECT = set("sSvLifgjNOJRZqV#012346")
DATA = _names("data data-raw data-binary data-ascii data-urlencode json")
HEADERS = {"user-agent": "User-Agent", "referer": "Referer", "cookie": "Cookie"}
# They change how curl behaves or prints, and not the request.
IGNORED_WITH_VALUE = _names(
    """output output-dir cookie-jar dump-header write-out trace trace-ascii stderr connect-timeout retry
    retry-delay retry-max-time max-redirs max-filesize limit-rate speed-time speed-limit keepalive-time proto
    proto-redir proto-default tls-max ciphers continue-at noproxy interface expect100-timeout"""
)
IGNORED = re.compile(
    r"no-.+|silent|show-error|verbose|include|show-headers|location(-trusted)?|compressed|fail(-.+)?|globoff|basic"
    r"|http[0-3].*|tlsv1.*|ipv[46]|progress-bar|remote-.+|path-as-is|retry-.+|ssl.*|tcp-.+|post30.|raw|create-dirs"
)
NOTED = {
    **dict.fromkeys(["proxy", "proxy-user"], "Its proxy is left out: the operator sets one with HIVE_PROXY."),
    **dict.fromkeys(
        ["cacert", "capath"], "Its authority is left out: the operator adds one with HIVE_CA_BUNDLE."
    ),
    "insecure": "Hive always checks certificates. The operator can add an authority with HIVE_CA_BUNDLE.",
}
READS_A_FILE = (
    "It reads the local file {}, and Hive reads no files. Write what the file holds into the command."
)
REFUSED = {
    **dict.fromkeys(
        ["cert", "key"], "It uses a client certificate from a local file, which Hive cannot send."
    ),
    **dict.fromkeys(
        ["digest", "ntlm", "negotiate", "anyauth", "aws-sigv4"],
        "It uses a kind of authentication (--{}) that Hive cannot send.",
    ),
    **dict.fromkeys(
        ["upload-file", "config", "netrc", "netrc-file"],
        "It reads a local file (--{}), and Hive reads no files.",
    ),
}
WITH_VALUE = {*DATA, *HEADERS, *IGNORED_WITH_VALUE, *NOTED.keys() - {"insecure"}} | _names(
    "request header form form-string user url url-query max-time range oauth2-bearer"
)


class Part(NamedTuple):
    name: str
    value: str = ""
    is_file: bool = False
    is_json: bool = False


@dataclass
class Options:
    urls: list[str] = field(default_factory=list)
    method: str = ""
    headers: list[tuple[str, str]] = field(default_factory=list)
    query: list[str] = field(default_factory=list)
    data: list[str] = field(default_factory=list)
    form: list[Part] = field(default_factory=list)
    user: str | None = None
    timeout: float | None = None
    is_json: bool = False
    is_get: bool = False
    notes: list[str] = field(default_factory=list)

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key.lower() == name), None)


def read_options(words: list[str]) -> Options:
    options = Options()
    for name, value in _pairs(iter(words)):
        _apply(options, name, value)
    if not options.urls:
        raise Unsupported("It names no URL.")
    if any(url.startswith(("“", "”", "‘", "’", "–", "—")) for url in options.urls):
        raise Unsupported("It has a word processor's curly quotes or long dashes. Type plain ones.")
    if len(options.urls) > 1 and not all("://" in url for url in options.urls):
        raise Unsupported(
            "It has a word that is neither an option nor a URL. Quote each value that has a space."
        )
    if options.data and options.form:
        raise Unsupported("It has both -d and -F, which curl refuses too. Keep one of them.")
    return options


def _pairs(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    def value_for(name: str, attached: str | None) -> str:
        value = (next(words, None) if attached is None else attached) if name in WITH_VALUE else ""
        if value is None:
            raise Unsupported(f"The option --{name} has no value.")
        return value

    for word in words:
        if word.startswith("--"):
            name, equals, attached = word[2:].partition("=")
            if name:
                yield name, value_for(name, attached if equals else None)
        elif word.startswith("-"):
            letters = word[1:].lstrip("".join(SHORT_WITHOUT_EFFECT))
            while letters:
                name, letters = SHORT.get(letters[0], letters[0]), letters[1:]
                yield name, value_for(name, letters or None)
                letters = "" if name in WITH_VALUE else letters.lstrip("".join(SHORT_WITHOUT_EFFECT))
        elif word.strip():
            yield "url", word.strip()


def _apply(options: Options, name: str, value: str) -> None:
    if name in REFUSED:
        raise Unsupported(REFUSED[name].format(name))
    if name in DATA:
        _add_data(options, name, value)
    elif name in HEADERS:
        if name == "cookie" and value and "=" not in value and not VARIABLE.search(value):
            raise _reads(value)
        options.headers.append((HEADERS[name], value.removesuffix(";auto")))
    elif name in NOTED:
        options.notes.append(NOTED[name])
    elif name not in IGNORED_WITH_VALUE and not IGNORED.fullmatch(name):
        _apply_single(options, name, value)


def _apply_single(options: Options, name: str, value: str) -> None:
    match name:
        case "url":
            options.urls.append(value)
        case "request":
            options.method = value
        case "head":
            options.method = "HEAD"
        case "get":
            options.is_get = True
        case "user":
            options.user = value
        case "header":
            _add_header(options, value)
        case "oauth2-bearer":
            options.headers.append(("Authorization", f"Bearer {value}"))
        case "range":
            options.headers.append(("Range", f"bytes={value}"))
        case "url-query":
            options.query.append(value[1:] if value.startswith("+") else _url_encoded(value))
        case "max-time":
            options.timeout = float(value) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", value) else None
        case "form" | "form-string":
            _add_part(options, value, verbatim=name == "form-string")
        case _:
            dashes = "-" if len(name) == 1 else "--"
            raise Unsupported(f"Hive does not know what the option {dashes}{name[:40]} does. Remove it.")


def _reads(path: str) -> Unsupported:
    return Unsupported(
        READS_A_FILE.format("on its standard input" if path == "-" else VARIABLE.sub(r"$\1", path)[:100])
    )


def _add_header(options: Options, line: str) -> None:
    if line.startswith("@"):
        raise _reads(line[1:])
    name, colon, value = line.partition(":")
    if not colon and name.endswith(";"):  # How curl spells an empty header. `Name:` removes one.
        options.headers.append((name[:-1].strip(), ""))
    elif value.strip():
        options.headers.append((name.strip(), value.strip()))


def _add_data(options: Options, name: str, value: str) -> None:
    if name == "data-urlencode":
        value = _url_encoded(value)
    elif value.startswith("@") and name != "data-raw":
        raise _reads(value[1:])
    if name == "json" and options.data:
        options.data[-1] += value
    else:
        options.data.append(value)
    options.is_json |= name == "json"


def _url_encoded(value: str) -> str:
    name, equals, content = value.partition("=")
    if not equals and "@" in value:
        raise _reads(value.partition("@")[2])
    encoded = re.sub(
        "\ue000\\w+\ue001|[^\ue000]+",
        lambda m: m[0] if m[0][0] == "\ue000" else encode(m[0]),
        content if equals else name,
    )
    return f"{name}={encoded}" if name and equals else encoded


def _add_part(options: Options, text: str, *, verbatim: bool) -> None:
    name, equals, value = text.partition("=")
    if not equals:
        raise Unsupported("One of its form fields is not written as name=value.")
    is_json = not verbatim and bool(re.search(r";\s*type=application/json", value))
    if not verbatim:
        if value.startswith("<") and not value.endswith(">"):
            raise _reads(value[1:])
        if value.startswith("@"):
            options.form.append(Part(name, is_file=True))
            return
        value = re.sub(r";\s*(type|filename|headers|encoder)=.*", "", value, flags=re.DOTALL)
        if len(value) > 1 and value[0] == value[-1] == '"':
            value = re.sub(r'\\(["\\])', r"\1", value[1:-1])
    options.form.append(Part(name, value, is_json=is_json))
