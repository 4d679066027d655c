"""Where a process gets the time from, and whether that time can be trusted."""

import time
from collections.abc import Callable

import structlog

from casino.times import DAY_MS
from events.log import Log
from events.store import Store
from service.clock.log_time import LogTime
from service.settings.process import ClockSettings

MAX_STEP_MS = 2000  # a smaller step, such as a leap second, is simply followed
MAX_SKEW_MS = 60_000  # between a process and Redis
MAX_AHEAD_MS = 2 * MAX_SKEW_MS  # two processes can be this far apart, with Redis between them
COMPARE_EVERY_MS = 1000
COMPARE_EARLY_MS = 250

_SINCE_BOOT = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


def boot_clock() -> int:
    """Milliseconds since the machine started. Nobody can set this clock."""
    return time.clock_gettime_ns(_SINCE_BOOT) // 1_000_000


def redis_clock(store: Store) -> int:
    seconds, microseconds = store.call("TIME")
    return int(seconds) * 1000 + int(microseconds) // 1000


def is_ahead(time: int, now: int) -> bool:
    """Whether `time` is further in the future than clocks that agree could explain."""
    return time > now + MAX_AHEAD_MS


def in_words(ms: int) -> str:
    for unit, length_ms in (("days", DAY_MS), ("hours", 3_600_000), ("minutes", 60_000)):
        if abs(ms) >= 2 * length_ms:
            return f"{round(abs(ms) / length_ms)} {unit}"
    return f"{round(abs(ms) / 1000)} seconds"


class Clock:
    """A time source that is taken at its word. Call it for the time in milliseconds."""

    def __init__(self, wall: Callable[[], int]) -> None:
        self._wall = wall

    def __call__(self) -> int:
        return self._wall()

    def problem(self) -> str | None:
        """Why nothing may be written under this clock, if anything."""
        return None

    def log_time(self) -> tuple[int, int]:
        """The position and time that the log had reached when `problem` last looked."""
        return 0, 0


class CheckedClock(Clock):
    """The wall clock, checked against the time since boot and against Redis's clock.

    After a step it goes on counting from before the step, until the wall clock comes back or the
    step is accepted as a correction.
    """

    def __init__(
        self,
        log: Log,
        settings: ClockSettings,
        wall: Callable[[], int] = wall_clock,
        boot: Callable[[], int] = boot_clock,
    ) -> None:
        super().__init__(wall)
        self._log, self._boot, self._settle_ms = log, boot, settings.clock_settle_ms
        # Offsets are from the boot clock, so each stays the same until its clock steps.
        self._offset = wall() - boot()
        self._redis_offset: int | None = None
        self._step_ms = self._stepped_at = 0
        self._log_time = LogTime(log)
        self._compare_at = self._compare_early_at = 0

    def __call__(self) -> int:
        boot = self._boot()
        step_ms = self._wall() - boot - self._offset
        if abs(step_ms) <= MAX_STEP_MS:
            self._offset += step_ms
            self._step_ms = 0
        elif abs(step_ms - self._step_ms) > MAX_STEP_MS:
            self._step_ms, self._stepped_at = step_ms, boot
            structlog.get_logger().warning("The clock stepped", by_ms=step_ms)
        return boot + self._offset

    def problem(self) -> str | None:
        now = self()
        if not self._step_ms and self._boot() < self._compare_at:
            # One caller compares early. At the deadline, every command in flight would do it.
            if self._boot() < self._compare_early_at:
                return None
            self._compare_early_at = self._compare_at
        self._log_time.refresh()
        redis_offset = self._redis_time() - self._boot()
        self._compare_at = 0  # so that, if this finds a problem, the next caller finds it too
        if self._step_ms and not self._accept_step(redis_offset):
            direction = "forward" if self._step_ms > 0 else "back"
            return (
                f"This machine's clock stepped {direction} by {in_words(self._step_ms)}. Nothing "
                "is written until it is put right, or proves to be right."
            )
        self._redis_offset = redis_offset
        if abs(skew_ms := self._offset - redis_offset) > MAX_SKEW_MS:
            side = "ahead of" if skew_ms > 0 else "behind"
            return (
                f"This machine's clock is {in_words(skew_ms)} {side} Redis's. Nothing is written "
                "until the wrong one is put right."
            )
        # A log that is ahead is read again each time, so that its correction is seen at once.
        if not is_ahead(self._log_time.time, now):
            self._compare_at = self._boot() + COMPARE_EVERY_MS
            self._compare_early_at = self._compare_at - COMPARE_EARLY_MS
        return None

    def log_time(self) -> tuple[int, int]:
        return self._log_time.position, self._log_time.time

    def _accept_step(self, redis_offset: int) -> bool:
        """A step is a correction if it went towards a Redis that stood firm, or if it lasts."""
        step_ms, before = self._step_ms, self._redis_offset
        new_skew_ms = abs(self._offset + step_ms - redis_offset)
        redis_stood_firm = before is not None and abs(redis_offset - before) <= MAX_STEP_MS
        went_towards_redis = new_skew_ms < abs(self._offset - redis_offset)
        has_lasted = self._boot() - self._stepped_at >= self._settle_ms
        if new_skew_ms > MAX_SKEW_MS:
            return False
        if not (has_lasted or (redis_stood_firm and went_towards_redis)):
            return False
        self._offset, self._step_ms = self._offset + step_ms, 0
        structlog.get_logger().warning("The clock's step is taken for a correction", by_ms=step_ms)
        return True

    def _redis_time(self) -> int:
        return redis_clock(self._log.store)
