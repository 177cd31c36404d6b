"""What placeholders stand for in one call."""

from hive.common.jsontext import JSON
from tools.errors import CallError
from tools.kinds.base import Call, SecretUse
from tools.templating import ABSENT, Placeholder, Source


class Values:
    """The values for one request, whose host decides which secrets it may have."""

    __slots__ = ("call", "host", "secrets", "written_host")

    def __init__(self, call: Call, written_host: str) -> None:
        self.call = call
        self.written_host = written_host
        self.host = ""  # Set by the URL, before anything asks for a secret.
        self.secrets: dict[str, str] = {}

    def __call__(self, placeholder: Placeholder) -> JSON:
        source, call = placeholder.source, self.call
        if source is Source.PARAMETER:
            return _follow(call.arguments, placeholder.path)
        if source is Source.SECRET:
            return self.secret(placeholder.name)
        if source is Source.VARIABLE:
            value, advice = call.variables.get(placeholder.path[0]), "An admin can set it under Variables."
        elif source is Source.CONTEXT:
            value = _follow(call.caller.context, placeholder.path)
            advice = "The application must send it in the call's context."
        else:
            value, advice = _follow(call.caller.agent, placeholder.path), "Set it in the agent's params."
        # Leaving it out could drop the very filter that keeps one user from another's data.
        if value is ABSENT or value is None:
            message = f"This tool needs {placeholder.name}, which is not set and is no argument. {advice}"
            raise CallError("tool_error", message, reason=f"missing {source.name.lower()} value")
        return value

    def secret(self, name: str) -> str:
        if name not in self.secrets:
            self.secrets[name] = self.call.secret(SecretUse(name, self.written_host), self.host)
        return self.secrets[name]


def refusal(placeholder: Placeholder, problem: str) -> CallError:
    """For a value that cannot stand where the template puts it."""
    if placeholder.source is Source.PARAMETER:
        return bad_argument(placeholder.name, problem)
    return CallError("tool_error", f"The value of {placeholder} {problem}.", reason="unusable value")


def bad_argument(name: str, problem: str) -> CallError:
    return CallError("invalid_arguments", f"{name} {problem}.", fields={name: problem})


def _follow(value: JSON, path: tuple[str, ...]) -> JSON:
    for key in path:
        if not isinstance(value, dict) or key not in value:
            return ABSENT
        value = value[key]
    return value
