"""A tool's `access` rule: roles, and a CEL condition."""

from functools import cache, lru_cache
from typing import Any

from hive.common.errors import Invalid
from hive.common.jsontext import JSON, JSONObject
from hive.workspaces.models import ROLE_RANK, Role
from tools.caller import Caller

NAMES = ("user", "agent", "context", "arguments")


def role_allows(access: JSONObject | None, role: str) -> bool:
    """A listed role lets in the roles above it too. A viewer runs nothing."""
    lowest = min(map(ROLE_RANK.__getitem__, (access or {}).get("roles") or [Role.MEMBER]))
    return ROLE_RANK[role] >= max(lowest, ROLE_RANK[Role.MEMBER])


def condition_holds(condition: str, caller: Caller, arguments: JSONObject) -> bool:
    user = {"email": caller.email, "role": caller.role, "verified": caller.verified}
    data = {"user": user, "agent": caller.agent, "context": caller.context, "arguments": arguments}
    try:
        # A missing key gives an error value that is truthy, so only `True` itself counts.
        return _compile(condition).eval(data=_within_range(data)).value() is True
    except Exception:
        return False


def _within_range(value: JSON) -> JSON:
    """CEL's integers have 64 bits, and it refuses all of its input over one that has more."""
    if isinstance(value, dict):
        return {key: _within_range(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_within_range, value))
    return float(value) if isinstance(value, int) and not -(2**63) <= value < 2**64 else value


def check_condition(condition: str) -> None:
    try:
        answer = _compile(condition).return_type().name()
    except Exception as error:
        reason = str(error).removeprefix("INVALID_ARGUMENT: ").replace("ERROR: <input>:", "at ")
        message = f"is not a valid condition over {', '.join(NAMES)}: {reason.splitlines()[0][:300]}"
        raise Invalid.field("access.condition", message) from None
    if answer.lower() not in ("bool", "dyn"):
        raise Invalid.field(
            "access.condition", f"must be true or false, but gives a value of type {answer.lower()}."
        )


@cache
def _environment() -> Any:
    from cel_expr_python import cel  # 20 MB that most workspaces never need.

    return cel.NewEnv(variables=dict.fromkeys(NAMES, cel.Type.Map(cel.Type.STRING, cel.Type.DYN)))


@lru_cache(maxsize=1000)
def _compile(condition: str) -> Any:
    return _environment().compile(condition)
