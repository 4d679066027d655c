"""The periods of loss limits: calendar days, weeks from Monday, and months, all in UTC."""

from datetime import timedelta
from typing import Literal, get_args

from casino.times import DAY_MS, EPOCH, milliseconds

Period = Literal["daily", "weekly", "monthly"]
PERIODS: tuple[Period, ...] = get_args(Period)


def bounds(period: Period, time: int) -> tuple[int, int]:
    """The start of the period that holds `time`, and the start of the next."""
    day = EPOCH + timedelta(days=time // DAY_MS)
    if period == "daily":
        start, end = day, day + timedelta(days=1)
    elif period == "weekly":
        start = day - timedelta(days=day.weekday())
        end = start + timedelta(days=7)
    else:
        start = day.replace(day=1)
        end = (start + timedelta(days=31)).replace(day=1)
    return milliseconds(start), milliseconds(end)
