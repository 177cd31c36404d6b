from tools.importers.openapi.document import read_openapi

__all__ = ["read_openapi"]
