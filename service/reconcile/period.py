"""The bounds of the period to reconcile."""

from datetime import datetime
from zoneinfo import ZoneInfo

from casino.times import milliseconds
from events.read_models.pagination import Window
from service.settings import SetupError


def parse_period(start: str | None, end: str | None, zone_name: str) -> Window:
    """Parses `--from`, `--to` and `--time-zone`."""
    zone = _zone_named(zone_name)
    first = None if start is None else _moment(start, zone)
    last = None if end is None else _moment(end, zone)
    if first is not None and last is not None and last <= first:
        raise SetupError("--to must be after --from. The period stops just before it.")
    return Window(limit=0, start=first, end=last)


def _zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise SetupError(f"{name!r} is not a time zone such as Europe/Malta.") from None


def _moment(text: str, zone: ZoneInfo) -> int:
    """Parses a date or time. A date means its midnight, and no offset means local to `zone`."""
    try:
        given = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise SetupError(f"{text!r} is not like 2026-01-05 or 2026-01-05T21:00.") from None
    if given.tzinfo is None:
        given = given.replace(tzinfo=zone)
        is_date = len(text.strip()) <= len("2026-01-05")
        if not is_date and given.utcoffset() != given.replace(fold=1).utcoffset():
            raise SetupError(f"The clocks of {zone} skip or repeat {text!r}. Add its UTC offset.")
    return milliseconds(given)
