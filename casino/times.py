"""Time is whole milliseconds since 1970, and is always passed in."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct

DAY_MS = 86_400_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Duration = Annotated[int, Meta(ge=50, le=DAY_MS)]
Timestamp = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]


class Stamp(Struct, frozen=True, gc=False):
    """Where a commit stands in its stream."""

    version: int
    time: int


@lru_cache(maxsize=16_384)  # every view of a round shows the same few times again
def timestamp(ms: int) -> Timestamp:
    """RFC 3339 in UTC, with milliseconds."""
    return f"{_second(ms // 1000)}.{ms % 1000:03d}Z"


def optional_timestamp(ms: int | None) -> Timestamp | None:
    return None if ms is None else timestamp(ms)


def milliseconds(moment: datetime) -> int:
    """Rounded up, so that `from <= time < to` picks the same commits as the exact bounds."""
    return -((EPOCH - moment) // timedelta(milliseconds=1))


@lru_cache(maxsize=4096)
def _second(seconds: int) -> str:
    return (EPOCH + timedelta(seconds=seconds)).isoformat()[:19]
