"""Reading a history a page at a time, by row number and by time."""

from bisect import bisect_left

from msgspec import Struct

from events.read_models import ReadModels, Row


class Window(Struct, frozen=True):
    """`cursor` is the row to start at. Times run from `start` up to, not including, `end`."""

    limit: int
    cursor: int | None = None
    newest_first: bool = False
    start: int | None = None
    end: int | None = None

    def holds(self, time: int) -> bool:
        return (self.start is None or self.start <= time) and (self.end is None or time < self.end)


def page(models: ReadModels, history: str, window: Window) -> tuple[list[Row], int | None]:
    """One page, and the cursor of the next if there may be more."""
    extent = models.extent(history)

    def first_reaching(time: int) -> int:
        numbers = range(1, extent.count + 1)
        return 1 + bisect_left(numbers, time, key=lambda n: models.rows(history, n, n)[0].latest)

    low = 1 if window.start is None else first_reaching(window.start)
    high = extent.count if window.end is None else first_reaching(window.end + extent.lag) - 1
    if window.newest_first:
        last = min(high, window.cursor or high)
        first = max(low, last - window.limit + 1)
        following = first - 1 if first > low else None
    else:
        first = max(low, window.cursor or low)
        last = min(high, first + window.limit - 1)
        following = last + 1 if last < high else None
    rows = models.rows(history, first, last) if first <= last else []
    rows = [row for row in rows if window.holds(row.time)]
    return rows[::-1] if window.newest_first else rows, following
