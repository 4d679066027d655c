"""When the commits that a close covers are dated. Times in the log may go back."""

from collections.abc import Iterable
from itertools import pairwise

from casino.times import DAY_MS

MAX_RANGES = 8


class Times:
    """Keeps a few ranges that hold every time, so that one wrong date does not span the years."""

    def __init__(self, ranges: Iterable[tuple[int, int]]) -> None:
        self.ranges = list(ranges)
        self.added: tuple[int, int] | None = None  # least and greatest, since the last close

    def add(self, time: int) -> None:
        least, greatest = self.added or (time, time)
        # It runs for every commit, and `min` and `max` take several times as long.
        self.added = (time if time < least else least, time if time > greatest else greatest)
        for index, (first, last) in enumerate(self.ranges):
            if first - DAY_MS <= time <= last + DAY_MS:
                self.ranges[index] = time if time < first else first, time if time > last else last
                return
        self.ranges = sorted([*self.ranges, (time, time)])
        if len(self.ranges) > MAX_RANGES:
            gaps = [later[0] - earlier[1] for earlier, later in pairwise(self.ranges)]
            index = gaps.index(min(gaps))
            (first, last), (_, later) = self.ranges[index : index + 2]
            self.ranges[index : index + 2] = [(first, max(last, later))]
