"""Time limits for slow clients, and shedding of waiting connections when a process is full."""

import time
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gevent
import structlog
from msgspec import Struct

LOG_EVERY_S = 10
IDLE, BODY, RESPONSE = "idle", "body", "response"  # `idle` lasts until the headers are complete


class _Wait(Struct):
    stage: str
    timer: Any


class Connections:
    """Tracks the open connections, and those that are waiting for their client, longest first."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._open = 0
        self._waiting: OrderedDict[Any, _Wait] = OrderedDict()  # by greenlet
        self._unlogged: Counter[str] = Counter()
        self._logging: Any = None

    @property
    def full(self) -> bool:
        return self._open >= self.capacity

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Counts a connection. Taking the last place sheds another, so accepting never stops."""
        self._open += 1
        if self.full:
            gevent.get_hub().loop.run_callback(self._make_room, gevent.getcurrent())
        try:
            yield
        finally:
            self._open -= 1

    def start_waiting(self, stage: str, seconds: float) -> None:
        """Starts a timer. This greenlet gets TimeoutError if it runs out or the process is full."""
        current = gevent.getcurrent()
        timer = gevent.get_hub().loop.timer(max(seconds, 0))
        timer.start(self._time_out, current, update=True)
        self._waiting[current] = _Wait(stage, timer)

    def stop_waiting(self) -> None:
        self._waiting.pop(gevent.getcurrent()).timer.close()

    def close_idle(self) -> None:
        """Closes the idle connections. Call it in the hub, which alone may switch greenlets."""
        for waiting in list(self._waiting):
            if waiting in self._waiting and self._waiting[waiting].stage == IDLE:
                waiting.throw(TimeoutError())

    def _time_out(self, waiting: Any) -> None:
        if (stage := self._waiting[waiting].stage) != IDLE:
            self._note(f"slow_{stage}")
        waiting.throw(TimeoutError())

    def _make_room(self, newcomer: Any) -> None:
        if not self.full:
            return
        longest = next((each for each in self._waiting if each is not newcomer), None)
        self._note("full_and_busy" if longest is None else "gave_way")
        if longest is not None:
            longest.throw(TimeoutError())

    def _note(self, what: str) -> None:
        """Counts a dropped connection. The first is logged at once, and later ones as totals."""
        self._unlogged[what] += 1
        if self._logging is None:
            self._logging = gevent.spawn(self._log)

    def _log(self) -> None:
        while self._unlogged:
            counts, self._unlogged = self._unlogged, Counter()
            structlog.get_logger().warning(
                "Connections are too many or too slow",
                open=self._open,
                capacity=self.capacity,
                **counts,
            )
            gevent.sleep(LOG_EVERY_S)
        self._logging = None


class TimeBudget:
    """The time that may be spent waiting for a client, over all the `with` blocks that use it."""

    def __init__(self, connections: Connections, stage: str, seconds: float) -> None:
        self.seconds = seconds
        self._connections, self._stage = connections, stage

    def __enter__(self) -> None:
        self._began = time.monotonic()
        self._connections.start_waiting(self._stage, self.seconds)

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> bool | None:
        self._connections.stop_waiting()
        self.seconds -= time.monotonic() - self._began
        return None


class IdleWait(TimeBudget):
    """The wait for a connection's next request. Running out of it is no error."""

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> bool:
        self._connections.stop_waiting()
        return error_type is TimeoutError


class TimedBody:
    """A `wsgi.input` with an overall time limit. The body parser only ever calls `read`."""

    def __init__(self, body: Any, budget: TimeBudget) -> None:
        self._body, self._budget = body, budget

    def read(self, size: int | None = None) -> bytes:
        with self._budget:
            data: bytes = self._body.read(size)
        return data
