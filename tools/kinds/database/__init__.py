from tools.kinds.database.kind import DatabaseKind

__all__ = ["DatabaseKind"]
