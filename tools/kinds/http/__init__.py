from tools.kinds.http.kind import HttpKind

__all__ = ["HttpKind"]
