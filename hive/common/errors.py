"""Why an operation was not carried out. Pages, the API and commands all show these as they are."""


class Problem(Exception):
    status = 400
    code = "bad_request"

    def __init__(self, message: str, fields: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.fields = fields or {}


class Invalid(Problem):
    status = 422
    code = "invalid"

    @classmethod
    def field(cls, path: str, message: str) -> "Invalid":
        """`path` is dotted, as in `config.url`."""
        return cls(f"{path}: {message}", {path: message})


class Unauthorized(Problem):
    status = 401
    code = "unauthorized"


class Forbidden(Problem):
    status = 403
    code = "not_allowed"


class NotFound(Problem):
    status = 404
    code = "not_found"


class Conflict(Problem):
    status = 409
    code = "conflict"


class TooLarge(Problem):
    status = 413
    code = "too_large"


class Unavailable(Problem):
    status = 503
    code = "overloaded"
