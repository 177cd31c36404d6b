"""The names of tools, secrets and variables."""

import re

from hive.common.errors import Invalid

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
SECRET_TO_BE_SET = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")  # A definition may name one before it exists.


def check_name(name: str, path: str = "name") -> None:
    if not NAME.fullmatch(name):
        raise Invalid.field(
            path, "must be 1 to 64 letters, digits or underscores, and not start with a digit."
        )
