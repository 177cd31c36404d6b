"""JSON as Hive reads and writes it: exact integers, kept key order, and no NaN."""

import gc
import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NoReturn, TypeAlias

JSON: TypeAlias = Any
JSONObject: TypeAlias = dict[str, Any]
_CONTAINERS = (dict, list)


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:40]} is not a number that JSON can hold")
    return number


@dataclass(frozen=True)
class Encoded:
    """What `dumps` wrote earlier. As the value of a key it is copied, and not encoded again."""

    text: str


class _HoldsEncoded(TypeError):
    pass


def _refuse(value: object) -> NoReturn:
    raise _HoldsEncoded if isinstance(value, Encoded) else TypeError(f"{type(value).__name__} is not JSON")


_decode = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).decode
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_refuse).encode
# For text that `dumps` wrote. It skips the check of each number, which would double the time.
loads_own = json.JSONDecoder().decode


def loads(text: str | bytes) -> JSON:
    """Raises ValueError for anything that is not JSON."""
    try:
        return _decode(text if isinstance(text, str) else text.decode("utf-8-sig"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def dumps(value: JSON) -> str:
    try:
        text = _encode(value)
    except _HoldsEncoded:
        if isinstance(value, Encoded):
            return value.text
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    # Half of a surrogate pair is legal JSON but not UTF-8, so it stays an escape.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def pretty(value: JSON) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2).encode(errors="backslashreplace").decode()


def same(one: JSON, other: JSON) -> bool:
    """As text, because the order of keys matters, and Python holds True equal to 1."""
    return dumps(one) == dumps(other)


def deeper_than(value: JSON, limit: int) -> bool:
    level = [value]
    for _ in range(limit + 1):
        if not (containers := [item for item in level if isinstance(item, _CONTAINERS)]):
            return False
        # The items of each list and the values of each dict, gathered in C.
        level = gc.get_referents(*containers)
    return True


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
