from tools.kinds.mcp.kind import McpKind

__all__ = ["McpKind"]
