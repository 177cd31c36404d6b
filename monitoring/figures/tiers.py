"""The kinds of rollup. Each call is added to one row of each, so that no page has many rows to read."""

from typing import NamedTuple

MINUTE, HOUR, DAY = 60, 3600, 86_400
WEEK = 7 * DAY
FOREVER = 10_000 * WEEK
THIRTEEN_MONTHS = 397 * DAY


class Tier(NamedTuple):
    code: str
    span: int  # The seconds that one row covers.
    kept: int


Piece = tuple[Tier, int, int]  # A tier's rows from one start up to, but without, another.


def _from_minutes_to_weeks(letter: str) -> list[Tier]:
    """Each span is a multiple of the last, so about 15 rows make up any 30 days."""
    return [
        Tier(f"{letter}m", MINUTE, 2 * HOUR),
        Tier(f"{letter}h", HOUR, THIRTEEN_MONTHS),
        Tier(f"{letter}q", 6 * HOUR, THIRTEEN_MONTHS),
        Tier(f"{letter}d", DAY, THIRTEEN_MONTHS),
        Tier(f"{letter}w", WEEK, THIRTEEN_MONTHS),
    ]


# These file a call under the time that it was made, as the log does.
WORKSPACE = _from_minutes_to_weeks("w")[:2]  # Charts need no days: a viewer's own are made of hours.
AGENT = _from_minutes_to_weeks("a")[:2]
TOOL = _from_minutes_to_weeks("t")
PART = _from_minutes_to_weeks("p")  # One version of one tool, called by one agent.
LIFETIME = Tier("tl", FOREVER, FOREVER)
# Alerts go by the time that a call ended. Else one that outlasts a rule's window would never count.
ENDED = [Tier("es", 10, 2 * HOUR), Tier("em", MINUTE, 2 * DAY + HOUR), Tier("eh", HOUR, DAY + 2 * HOUR)]
ALL = [*WORKSPACE, *AGENT, *TOOL, *PART, LIFETIME, *ENDED]


def round_down(seconds: float, span: int) -> int:
    return int(seconds // span * span)


def round_up(seconds: float, span: int) -> int:
    return -round_down(-seconds, span)


def cover(tiers: list[Tier], since: int, until: int = FOREVER) -> list[Piece]:
    """The fewest rows that make up a stretch: coarse ones in its middle, and finer ones at its ends."""
    finest, *coarser = tiers
    if coarser:
        low, high = round_up(since, coarser[0].span), round_down(until, coarser[0].span)
        if low < high:
            ends = [(finest, start, stop) for start, stop in ((since, low), (high, until)) if start < stop]
            return [*ends, *cover(coarser, low, high)]
    return [(finest, since, until)]
