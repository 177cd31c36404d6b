"""Validation against users' schemas, which fetches nothing and cannot be made to hang."""

import json
import threading
import time
from collections.abc import Iterator
from copy import deepcopy
from datetime import datetime
from functools import cache
from types import SimpleNamespace
from typing import Any

import regex
from jsonschema import Draft7Validator, FormatChecker, ValidationError, _keywords, _legacy_keywords, _utils
from jsonschema.protocols import Validator
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from hive.common.jsontext import JSON, JSONObject
from hive.common.validation import describe_errors
from tools.schemas.walking import mend_array_enum, subschemas

PATTERN_SECONDS = 0.25
BUDGET_SECONDS = 3.0
_budget = threading.local()


def _spend() -> None:
    if time.thread_time() > getattr(_budget, "until", float("inf")):
        raise TimeoutError


def _search(pattern: str, text: str) -> Any:
    _spend()
    return regex.search(pattern, text, timeout=PATTERN_SECONDS)


def _all_different(items: list[JSON]) -> bool:
    whole = json.loads(
        json.dumps(items), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n
    )
    return len({json.dumps(item, sort_keys=True) for item in whole}) == len(items)


# jsonschema has no hook for these. Its `re` backtracks without limit, and its `uniq` is quadratic.
for _module in (_keywords, _legacy_keywords, _utils):
    vars(_module)["re"] = SimpleNamespace(search=_search)
vars(_keywords)["uniq"] = _all_different

FORMATS = FormatChecker(["date", "email", "uuid", "ipv4", "ipv6"])
FORMATS.checks("date-time", ValueError)(
    lambda value: not isinstance(value, str) or bool(datetime.fromisoformat(value.upper()))
)


@cache
def _within_budget(dialect: Any) -> Any:
    """References are what let a small schema do exponential work."""

    def follow(*arguments: Any) -> Iterator[ValidationError]:
        _spend()
        return dialect.VALIDATORS["$ref"](*arguments)

    return extend(dialect, {"$ref": follow})


def dialect_of(schema: JSONObject) -> Any:
    return validator_for(schema, default=Draft7Validator)


def compile_schema(schema: JSONObject, *, formats: bool = False) -> Validator:
    body = deepcopy(schema)
    for part in subschemas(body):
        part.pop("$schema", None)  # It would switch back to the dialect that has no budget.
        mend_array_enum(part)
    return _within_budget(dialect_of(schema))(
        body, registry=Registry(), format_checker=FORMATS if formats else None
    )


def problems_with(value: JSON, validator: Validator) -> dict[str, str]:
    _budget.until = time.thread_time() + BUDGET_SECONDS
    try:
        return describe_errors(validator.iter_errors(value))
    except TimeoutError:
        return {"": "took too long to check against the schema. One of its patterns may backtrack."}
    except (RecursionError, Unresolvable):
        return {"": "cannot be checked, because the schema's references never end or lead nowhere."}
    except OverflowError:
        return {"": "has a number too large to check."}
    finally:
        del _budget.until
