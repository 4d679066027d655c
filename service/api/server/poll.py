"""A `select.poll` for gevent that does not yield when it is not asked to wait.

redis-py polls a connection before each use. gevent's own `poll` answers only in the next turn of
the event loop, which in a busy process doubles the time of every call to Redis.
"""

import select
from typing import Any

import gevent.select
from gevent import monkey

_ANY_EVENT = select.POLLIN | select.POLLPRI | select.POLLOUT

_native_poll = monkey.get_original("select", "poll")


class Poll(gevent.select.poll):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._native = _native_poll()

    def register(self, fd: Any, eventmask: int = _ANY_EVENT) -> None:
        super().register(fd, eventmask)
        self._native.register(fd, eventmask)

    def unregister(self, fd: Any) -> None:
        super().unregister(fd)
        self._native.unregister(fd)

    def poll(self, timeout: float | None = None) -> Any:
        return self._native.poll(0) if timeout == 0 else super().poll(timeout)
