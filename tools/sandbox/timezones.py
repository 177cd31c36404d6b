from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tools.errors import CallError


def offset_minutes(zone: str, epoch_seconds: int) -> float:
    """For JavaScript's `Intl`: a helper has no files, so it has no table of time zones."""
    try:
        offset = datetime.fromtimestamp(epoch_seconds, ZoneInfo(zone)).utcoffset()
    except (KeyError, ValueError, OSError, OverflowError):
        message = f"{zone[:100]!r} is not a time zone for that date. Use a name such as Europe/Oslo."
        raise CallError("tool_error", message, reason="unknown time zone") from None
    return (offset or timedelta()) / timedelta(minutes=1)
