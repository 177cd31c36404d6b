"""`make bench` runs every benchmark. `make bench ARGS="calls kinds"` runs some."""

import resource
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.benchmarks.report import machine
from tests.benchmarks.service import quote_service

DEFAULT = ["calls", "kinds", "sizes", "history", "freshness"]
KNOWN = [*DEFAULT, "soak"]

if unknown := set(sys.argv[1:]) - set(KNOWN):
    sys.exit(f"There is no benchmark named {unknown.pop()}. Choose from: {', '.join(KNOWN)}.")
resource.setrlimit(resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
print(machine())
with quote_service() as upstream:
    for name in sys.argv[1:] or DEFAULT:
        with tempfile.TemporaryDirectory(prefix="hive-bench-") as folder:
            import_module(f"tests.benchmarks.{name}").run(Path(folder), upstream)
