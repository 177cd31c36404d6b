from tools.importers.curl.shell import looks_like_curl
from tools.importers.curl.tool import read_curl

__all__ = ["looks_like_curl", "read_curl"]
