"""Load shedding: a process that falls behind turns newcomers away, so that those seated play on.

The measure is event loop lag: how late a sleeping thread is woken. It stays near zero until the
process has no time to spare, whether its own work or other programs take that time.

A newcomer's load comes seconds after their seat. So a process that is merely busy already lets
them in one by one, or it would have far too many by the time that it is overloaded.
"""

import random
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable

import structlog

from casino.player.state import Player
from casino.refusals import Reason
from casino.table import copies
from service.api.problems import TryLater, with_status
from service.commands.aggregate_types import PLAYERS
from service.commands.handler import CommandHandler
from service.settings.limits import OverloadSettings

SAMPLE_EVERY_S = 0.05
BUSY_SHARE = 0.25  # of the lag that counts as an overload
ADMIT_EVERY_S = 0.1  # while busy
MAX_WAIT_S = 3.0
RETRY_AFTER_S = (10, 30)  # spread out, so that those turned away do not come back together

OVERLOADED = with_status(
    503,
    Reason(
        "overloaded",
        "The server is too busy for new players, and has done nothing. Wait for Retry-After.",
    ),
)


class _Alarm:
    """On while the median lag is over a limit, and for a while after. One long pause is ignored."""

    def __init__(self, limit_s: float, window_s: float, hold_s: float) -> None:
        samples = round(window_s / SAMPLE_EVERY_S)
        self._lags = deque([0.0] * samples, maxlen=samples)
        self._limit_s, self._hold_s = limit_s, hold_s
        self._on_until = 0.0
        self.is_on = False

    def record(self, lag_s: float, now: float) -> None:
        self._lags.append(lag_s)
        if statistics.median_low(self._lags) > self._limit_s:
            self._on_until = now + self._hold_s
        self.is_on = now < self._on_until


class LoadShedder:
    def __init__(
        self,
        handler: CommandHandler,
        settings: OverloadSettings,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._handler, self._clock, self._sleep = handler, clock, sleep
        self._max_lag_s = settings.max_lag_ms / 1000
        self._busy = _Alarm(self._max_lag_s * BUSY_SHARE, window_s=0.5, hold_s=3)
        # The longer window gives a crowd of newcomers time to be slowed, and so not refused.
        self._overloaded = _Alarm(self._max_lag_s, window_s=2, hold_s=10)
        self._next_admission = 0.0
        self._turns: dict[str, float] = {}  # when each waiting player is let in

    def start(self) -> None:
        """Starts to measure this process's lag, unless the settings turn shedding off."""
        if self._max_lag_s:
            threading.Thread(target=self._measure, name="lag", daemon=True).start()

    def record(self, lag_s: float) -> None:
        """Takes one measurement of the lag."""
        was_overloaded, now = self._overloaded.is_on, self._clock()
        self._busy.record(lag_s, now)
        self._overloaded.record(lag_s, now)
        if self._overloaded.is_on and not was_overloaded:
            structlog.get_logger().warning("Overloaded: newcomers are turned away")
        elif was_overloaded and not self._overloaded.is_on:
            structlog.get_logger().info("No longer overloaded")

    def admit(self, player: str | None, table: str) -> None:
        """Returns when a request for a seat or a live stream may go on, or refuses it.

        A player who already sits at the table, or at a copy of it, never waits.
        """
        has_room = not (self._busy.is_on or self._overloaded.is_on)
        if has_room or (player and self._is_seated(player, table)):
            return
        if self._overloaded.is_on or (wait_s := self._take_turn(player)) is None:
            raise TryLater(OVERLOADED, random.randint(*RETRY_AFTER_S))
        self._sleep(wait_s)

    def _take_turn(self, player: str | None) -> float | None:
        """Returns how long a newcomer must wait, or None if the queue is full.

        A player's requests share one turn, or one player could keep the queue full.
        """
        now = self._clock()
        self._turns = {waiting: turn for waiting, turn in self._turns.items() if turn > now}
        if player in self._turns:
            return self._turns[player] - now
        turn = max(now, self._next_admission)
        if turn - now > MAX_WAIT_S:
            return None
        self._next_admission = turn + ADMIT_EVERY_S
        if player:
            self._turns[player] = turn
        return turn - now

    def _is_seated(self, id: str, table: str) -> bool:
        player = self._handler.current(PLAYERS, id).state or Player(id)
        return any(copies.is_in_family(seated_at, table, id) for seated_at in player.tables)

    def _measure(self) -> None:
        while True:
            due = self._clock() + SAMPLE_EVERY_S
            self._sleep(SAMPLE_EVERY_S)
            self.record(self._clock() - due)
