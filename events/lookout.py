"""Notices a lost tail. Redis cannot: a cut-off append-only file loads without a word."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from events import append as a
from events.errors import StoreError
from events.fence import Fence, HalfRestored, Loss, Standing
from events.log import Log
from events.marks import Mark, Marks

FOLLOW_EVERY_S = 0.1


class Lookout:
    """Every append states the highest mark, and the script refuses it if the log lacks that."""

    def __init__(self, log: Log, marks: Marks, recover: Callable[[], object]) -> None:
        self.marks = marks
        self._log, self._fence, self._recover = log, Fence(log.store), recover
        self._next_follow = 0.0

    def __call__(self, request: a.Append) -> a.Answer:
        seen = self.marks.highest()
        saw = f"saw {seen.epoch} {seen.position} {seen.hash}"
        try:
            answer = self._log.append(replace(request, condition=saw))
        except a.Fenced:
            if self.review().loss:
                self._recover()
            return a.Stale([])  # what was decided before the recovery is decided again
        if isinstance(answer, a.Appended):
            if request.commits:
                self.marks.note(Mark(seen.epoch, answer.position, request.commits[-1].hash))
            elif answer.position > seen.position and time.monotonic() >= self._next_follow:
                # Another machine's commit. Its hash costs a call, which a busy reader seldom pays.
                self._next_follow = time.monotonic() + FOLLOW_EVERY_S
                self.marks.note(Mark(seen.epoch, answer.position, self._hash_at(answer.position)))
        return answer

    def review(self) -> Standing:
        """Put the fence up if the log has lost what was seen of it; else move the mark on."""
        while True:
            seen, standing = self.marks.highest(), self._fence.standing()
            if standing.restoring:
                raise HalfRestored
            # A later epoch began after the mark was made, so its recovery covers that loss too.
            if standing.epoch > seen.epoch or self._holds(standing, seen):
                end = standing.position
                self.marks.note(Mark(standing.epoch, end, self._hash_at(end)))
                return standing
            self._fence.put_up(standing.epoch, seen, Loss("lost_tail", seen.position))

    def _holds(self, standing: Standing, seen: Mark) -> bool:
        if standing.epoch < seen.epoch or standing.position < seen.position:
            return False
        return not seen.hash or self._hash_at(seen.position) in ("", seen.hash)

    def _hash_at(self, position: int) -> str:
        """Empty if it cannot be read. That is damage for the audit to name, and no lost tail."""
        try:
            entries = self._log.read(position - 1, 1, position) if position else []
        except StoreError:
            return ""
        return entries[0].hash if entries else ""
