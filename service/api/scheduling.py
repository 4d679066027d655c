"""Decides when a request may run, so that no caller, and no number of readers, holds up commands.

Every request that runs shares one CPU and one pool of Redis connections. So only a few reads run
at once, and the rest wait at no cost. A request first queues behind its own caller's, and only
then with everybody's, which makes callers take turns.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from casino.refusals import Refusal
from events.pacing import pause
from service.api.rate_limits import RATE_LIMITED
from service.commands.handler import Busy
from service.settings.limits import InFlightSettings

MAX_WAIT_S = 10.0  # in each queue
MAX_REST_S = 0.1


@dataclass(frozen=True, eq=False)
class Lane:
    """How many requests of one sort run at once: for a player, for a key, and in all."""

    per_player: int
    per_key: int
    total: int | None = None
    pauses: bool = False  # yield first, or work that never waits for Redis would run back to back
    rest: int = 0  # the slot then stays empty for this many times as long as the work took


# Reads and one key's commands together stay within `events.redis.connections.MAX_CONNECTIONS`.
COMMANDS = Lane(per_player=4, per_key=32)
SHORT_READS = Lane(per_player=4, per_key=8, total=16)
LONG_READS = Lane(per_player=1, per_key=2, total=4, pauses=True)
# Only for parsing, which cannot pause. Without the rest, each of the many turns of the event loop
# that a command needs would wait behind another large body.
LARGE_BODIES = Lane(per_player=1, per_key=1, total=1, pauses=True, rest=3)


class FairSemaphore:
    """A first-in, first-out semaphore. The standard one lets a newcomer jump the queue."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._waiting: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            turn = threading.Event()
            self._waiting.append(turn)
        try:
            if not turn.wait(MAX_WAIT_S):
                raise Busy
        except BaseException:
            self._give_up(turn)
            raise

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._release()

    def _give_up(self, turn: threading.Event) -> None:
        with self._lock:
            if turn.is_set():  # the slot was handed over just as the wait timed out
                self._release()
            else:
                self._waiting.remove(turn)

    def _release(self) -> None:
        if self._waiting:
            self._waiting.popleft().set()
        else:
            self._free += 1


class CallerQueues:
    """One caller's requests in flight, and their queues."""

    def __init__(self, is_player: bool) -> None:
        self.in_flight = 0
        self._is_player = is_player
        self._queues: dict[Lane, FairSemaphore] = {}

    def queue(self, lane: Lane) -> FairSemaphore:
        size = lane.per_player if self._is_player else lane.per_key
        return self._queues.get(lane) or self._queues.setdefault(lane, FairSemaphore(size))


class Scheduler:
    def __init__(self, settings: InFlightSettings) -> None:
        self._settings = settings
        self._callers: dict[tuple[bool, str], CallerQueues] = {}
        lanes = (SHORT_READS, LONG_READS, LARGE_BODIES)
        self._shared = {lane: FairSemaphore(lane.total) for lane in lanes if lane.total}
        self._lock = threading.Lock()

    def enter(self, name: str, is_player: bool) -> CallerQueues:
        """Counts one request of the named caller as in flight until `leave`, or refuses it."""
        settings, caller = self._settings, (is_player, name)
        most = settings.max_in_flight_per_player if is_player else settings.max_in_flight_per_key
        with self._lock:
            if caller not in self._callers:
                self._callers[caller] = CallerQueues(is_player)
            queues = self._callers[caller]
            if most and queues.in_flight >= most:
                raise Refusal(RATE_LIMITED, f"This caller already has {most} requests in flight.")
            queues.in_flight += 1
        return queues

    def leave(self, name: str, is_player: bool) -> None:
        with self._lock:
            queues = self._callers[is_player, name]
            queues.in_flight -= 1
            if not queues.in_flight:
                del self._callers[is_player, name]

    def turn(self, queues: CallerQueues, lane: Lane) -> AbstractContextManager[None]:
        """Entering it waits until the request may run."""
        own_queue = queues.queue(lane)
        return self._shared_turn(own_queue, lane) if lane.total else own_queue

    @contextmanager
    def _shared_turn(self, own_queue: FairSemaphore, lane: Lane) -> Iterator[None]:
        with own_queue, self._shared[lane]:
            if lane.pauses:
                pause()
            began = time.monotonic()
            try:
                yield
            finally:
                if lane.rest:
                    time.sleep(min(lane.rest * (time.monotonic() - began), MAX_REST_S))
