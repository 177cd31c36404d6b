"""The kinds of rollup. Each call is added to one row of each, so that no page has many rows to read."""

from typing import NamedTuple

MINUTE, HOUR, DAY = 60, 3600, 86_400
WEEK = 7 * DAY
FOREVER = 10_000 * WEEK
THIRTEEN_MONTHS = 397 * DAY
OVER_A_DAY = DAY + HOUR  # The last 24 hours, of a dashboard or of a rule, start in the middle of an hour.


class Tier(NamedTuple):
    code: str
    span: int  # The seconds that one row covers.
    kept: int


_SPANS = {
    "m": (MINUTE, OVER_A_DAY),
    "t": (10 * MINUTE, OVER_A_DAY),
    "h": (HOUR, THIRTEEN_MONTHS),
    "q": (6 * HOUR, THIRTEEN_MONTHS),
    "d": (DAY, THIRTEEN_MONTHS),
    "w": (WEEK, THIRTEEN_MONTHS),
}
Piece = tuple[Tier, int, int]  # A tier's rows from one start up to, but without, another.


def _family(letter: str, spans: str) -> list[Tier]:
    """Each span is a multiple of the last, so with them all about 15 rows make up any window."""
    return [Tier(letter + span, *_SPANS[span]) for span in spans]


# These file a call under the time that it was made, as the log does.
WORKSPACE = _family("w", "mhq")  # This and the next are for charts, whose days are the viewer's own.
AGENT = _family("a", "mhq")
TOOL = _family("t", "mthqdw")
PART = _family("p", "mthqdw")  # One version of one tool, called by one agent.
LIFETIME = Tier("tl", FOREVER, FOREVER)  # Its reasons are codes alone.
# Alerts go by the time that a call ended. Else one that outlasts a rule's window would never count.
# A rule's preview replays a day of windows, each of up to a day.
ENDED_MINUTES = Tier("em", MINUTE, DAY + OVER_A_DAY)
ENDED_HOURS = Tier("eh", HOUR, DAY + OVER_A_DAY)
ENDED = [Tier("es", 10, OVER_A_DAY), ENDED_MINUTES, ENDED_HOURS]
ALL = [*WORKSPACE, *AGENT, *TOOL, *PART, LIFETIME, *ENDED]
ALL_TIME: list[Piece] = [(LIFETIME, 0, FOREVER)]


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
