import secrets
import time
from collections.abc import Container
from datetime import datetime
from hashlib import sha256
from itertools import chain, count


def new_id(prefix: str) -> str:
    """Ids sort by the time of creation, so one index serves order, cursors and time ranges."""
    return f"{prefix}_{time.time_ns() // 1000:013x}{secrets.token_hex(6)}"


def first_id_at(prefix: str, moment: datetime) -> str:
    """Sorts before every id made at or after `moment`, and after every earlier one."""
    return f"{prefix}_{min(max(round(moment.timestamp() * 1_000_000), 0), 16**13 - 1):013x}"


def time_part(some_id: str) -> str:
    """What `first_id_at` gives for the moment that the id was made."""
    return some_id[: some_id.index("_") + 14]


def made_at(some_id: str) -> float:
    """In seconds since 1970."""
    return int(time_part(some_id)[-13:], 16) / 1_000_000


def new_token(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(24)}"


def digest(token: str) -> str:
    """What is stored in place of a token. Tokens are random, so a fast hash is enough."""
    return sha256(token.encode(errors="backslashreplace")).hexdigest()


def first_free(name: str, taken: Container[str], numbered: str = "{}_{}") -> str:
    """`name`, or else the first of `name_2`, `name_3` and so on that is not taken."""
    names = chain([name], (numbered.format(name, number) for number in count(2)))
    return next(each for each in names if each not in taken)
