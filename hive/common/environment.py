"""Reading a setting, so that one that cannot be used stops Hive with its name."""

import os
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit


def text(name: str, default: str = "") -> str:
    """As it is written. django-environ would take a value that starts with $ for another variable's name."""
    return os.environ.get(name, "").strip() or default


def required(name: str, beside: str) -> str:
    if not text(name):
        raise SystemExit(f"{name} must be set when {beside} is.")
    return text(name)


def checked(name: str, read: Callable[[str], Any], must_be: str, default: str = "") -> Any:
    """The message leaves the value out, because it may hold a password."""
    value = text(name, default)
    try:
        return value and read(value)
    except (ValueError, KeyError):
        raise SystemExit(f"{name} must be {must_be}.") from None
    except OSError as error:
        raise SystemExit(f"{name} must be {must_be}. {value}: {error.strerror}.") from None


def number(name: str, default: int, lowest: int, highest: int) -> int:
    def read(value: str) -> int:
        if not lowest <= int(value) <= highest:
            raise ValueError
        return int(value)

    return checked(name, read, f"a whole number from {lowest} to {highest}", str(default))


def choice(name: str, default: str, *others: str) -> str:
    choices = {each: each for each in (default, *others)}
    return checked(name, lambda value: choices[value.lower()], f"one of {', '.join(choices)}", default)


def url(name: str, example: str, *schemes: str) -> str:
    def read(value: str) -> str:
        parts = urlsplit(value)
        if parts.scheme not in schemes or not value.startswith(f"{parts.scheme}://") or parts.port == 0:
            raise ValueError
        return value

    advice = ", with its password percent-encoded" if "@" in example else ""
    return checked(name, read, f"a URL such as {example}{advice}")
