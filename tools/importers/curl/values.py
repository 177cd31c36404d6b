"""What each value in a command becomes: a secret, or a parameter with that value as its default."""

import re

from hive.common.jsontext import JSON, JSONObject
from tools.importers.curl.shell import VARIABLE
from tools.importers.found import Unsupported
from tools.importers.names import free_name, safe_name
from tools.importers.secrets import SecretNames
from tools.limits import MIN_SECRET_LENGTH
from tools.schemas.arguments import TYPES
from tools.templating import literal, placeholder

_CREDENTIAL_NAME = re.compile(
    r"(^|_)(api_?key|\w*token|tkn|secret|passw(or)?d|pass|pwd|auth|authorization|cookie|signature|sig|jwt|appid"
    r"|credentials?|session(_?id)?|(access|secret|private|subscription|app|auth|license|client|rapidapi)_key)$"
)
_NOT_A_CREDENTIAL = re.compile(r"page|next|cursor|continuation|sync|idempotency|(^|_)(max|stop|eos)_")
_CREDENTIAL_VALUE = re.compile(
    r"([sr]k[-_](live|test|proj|ant)|gh[pousr]_|github_pat_|xox[abps]-|AKIA|AIza|eyJhbG)\S{10,}"
)
# What documentation writes where the reader's own credential goes.
_STAND_IN = re.compile(
    r"<.*>|\{.*\}|\[.*\]|(?i:your[-_ ].*|x{3,}|\*{3,})|\.{3}|[A-Z_-]*(TOKEN|KEY|SECRET|PASS(WORD)?)[A-Z_-]*"
)
MAX_FIELD_DEPTH = 8
MAX_PARAMETERS = 500


def _is_stand_in(value: str) -> bool:
    return len(value) < 80 and bool(_STAND_IN.fullmatch(value))


def is_credential(name: str, value: JSON, *, in_body: bool = False) -> bool:
    if not isinstance(value, str) or not value:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name[-100:]).lower().strip("_")
    if _CREDENTIAL_VALUE.match(value) or (
        _CREDENTIAL_NAME.search(words) and not _NOT_A_CREDENTIAL.search(words)
    ):
        return True
    # A bare `key` is as often the name of a record as it is a credential.
    looks_random = len(value) >= 20 and value.replace("-", "").replace("_", "").isalnum()
    return not in_body and words.split("_")[-1] == "key" and (looks_random or _is_stand_in(value))


class Values:
    def __init__(self, prefix: str, host: str, names: SecretNames) -> None:
        self._prefix, self._host, self._names = prefix, host, names
        self.properties: JSONObject = {}
        self.required: list[str] = []
        self._asked: dict[str, str] = {}

    def secret(self, what: str, value: str) -> str:
        """The template for a credential."""
        if VARIABLE.search(value):
            return self.text(value, secret=True)
        wish = f"{self._prefix}_{re.sub(r'(?i)^((x|api)[-_])+(?=.)' if self._prefix == 'api' else r'(?i)^x-', '', what)}"
        if _is_stand_in(value):
            return placeholder(self._names.name(wish, self._host))
        if len(value.strip()) < MIN_SECRET_LENGTH:
            raise Unsupported(
                f"Its {what[:60]} is a credential, but too short to keep as a secret, which has at least "
                f"{MIN_SECRET_LENGTH} characters. Put the real one in, or a variable such as $API_KEY."
            )
        return placeholder(self._names.name(wish, self._host, value=value.strip()))

    def text(self, text: str, *, secret: bool = False) -> str:
        """Fixed text, in which each shell variable is a secret or a required parameter."""
        pieces = VARIABLE.split(text)
        return "".join(
            self._variable(piece, secret) if at % 2 else literal(piece) for at, piece in enumerate(pieces)
        )

    def _variable(self, name: str, secret: bool) -> str:
        if secret or is_credential(name, "set") or name.upper().endswith("_KEY"):
            return placeholder(safe_name(name).upper())
        return self.asked_for(name.lower())

    def asked_for(self, name: str) -> str:
        if name not in self._asked:
            self._asked[name] = self.parameter(name, {"type": "string"})
        return self._asked[name]

    def parameter(self, name: str, schema: JSONObject) -> str:
        if len(self.properties) == MAX_PARAMETERS:
            raise Unsupported(f"It has more than {MAX_PARAMETERS} values, far more than a model can read.")
        alias = free_name(self.properties, safe_name(name, "value"))
        self.properties[alias] = schema
        if "default" not in schema:
            self.required.append(alias)
        return placeholder(alias)

    def field(self, name: str, value: JSON, *, in_body: bool = False, depth: int = 0) -> JSON:
        """The template for one entry of a query, form or JSON body."""
        if is_credential(name, value, in_body=in_body):
            return self.secret(name, value)
        if not _must_be_opened(value):
            return self.parameter(name, _schema_of(value) | {"default": value})
        if isinstance(value, str):
            return self.text(value)
        if depth > MAX_FIELD_DEPTH:
            raise Unsupported(
                f"Its body has a credential or a variable more than {MAX_FIELD_DEPTH} levels deep."
            )
        if isinstance(value, list):
            return [self.field(name, item, in_body=in_body, depth=depth + 1) for item in value]
        return {key: self.field(key, item, in_body=in_body, depth=depth + 1) for key, item in value.items()}


def _must_be_opened(value: JSON) -> bool:
    """Whether a credential or a shell variable lies somewhere inside it."""
    if isinstance(value, dict):
        return any(
            is_credential(key, item, in_body=True) or _must_be_opened(item) for key, item in value.items()
        )
    if isinstance(value, list):
        return any(map(_must_be_opened, value))
    return isinstance(value, str) and bool(VARIABLE.search(value) or _CREDENTIAL_VALUE.match(value))


def _schema_of(value: JSON) -> JSONObject:
    """One example cannot show that a number is always whole, or what else a null may be."""
    if value is None:
        return {}
    schema: JSONObject = {"type": TYPES[type(value)].replace("integer", "number")}
    if isinstance(value, list):
        kinds = [_schema_of(item) for item in value[:100]]
        schema["items"] = kinds[0] if kinds and all(kind == kinds[0] for kind in kinds) else {}
    return schema
