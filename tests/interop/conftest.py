"""Other people's clients against a real Hive. `make interop` builds their environments and runs these."""

import shutil
import subprocess

import pytest

from tests.support import ROOT

ENVIRONMENTS = ROOT / ".venv/interop"


@pytest.fixture
def node():
    """Runs Node where the MCP packages are installed."""
    folder = ENVIRONMENTS / "node"
    program = shutil.which("node", path=folder / "bin") or shutil.which("node")

    def run(*arguments, **options):
        return subprocess.run(
            [program, *arguments], cwd=folder, capture_output=True, text=True, timeout=100, **options
        )

    return run
