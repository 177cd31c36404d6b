"""The parts of the standard library that Hive adds to Monty's. They are in guest/py, and run in the sandbox."""

import os
from typing import Any

import pydantic_monty as monty

from tools.sandbox.host import MAX_RANDOM_BYTES
from tools.sandbox.nursery import GUEST

# By the path at which Monty looks for each.
SOURCES = {"/urllib/__init__.py": ""} | {
    f"/{path.stem.replace('.', '/')}.py": path.read_text(encoding="utf-8")
    for path in (GUEST / "py").iterdir()
}


def answer_os(*, name: str, args: tuple[Any, ...], **_: object) -> object:
    match name, args:
        case "Path.read_text", [path] if str(path) in SOURCES:
            return SOURCES[str(path)]
        case "os.urandom", [int(size)] if 0 <= size <= MAX_RANDOM_BYTES:
            return os.urandom(size)
    return monty.NOT_HANDLED
