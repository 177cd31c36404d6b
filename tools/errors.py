from hive.common.jsontext import JSONObject

# Every other code means that the call ran, or tried to, and is answered with 200.
REFUSAL_STATUS = {
    "not_allowed": 403,
    "unknown_tool": 404,
    "invalid_arguments": 422,
    "rate_limited": 429,
    "call_limit": 429,
    "overloaded": 503,
}


class CallError(Exception):
    """How a call fails.

    `message` reaches the agent, so it says what to do next. `reason` groups errors on dashboards:
    a few words with no ids or numbers. `metadata` joins the execution's. All of it is redacted.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        reason: str = "",
        fields: dict[str, str] | None = None,
        metadata: JSONObject | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.reason = reason or code.replace("_", " ")
        self.fields = fields
        self.metadata = metadata or {}
