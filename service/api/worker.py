"""gunicorn's gevent worker, made to drop idle connections when it stops.

The stock one waits its whole grace period for them, and every browser leaves some.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import gevent
from gunicorn.workers.ggevent import GeventWorker

from service.process.logs import log_crash

LAST_CALL_S = 0.25  # for a request that is already on its way


class Worker(GeventWorker):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._idle: dict[Any, Any] = {}  # each waiting greenlet's timeout

    def run(self) -> None:
        gevent.get_hub().print_exception = lambda _, __, error, ___: log_crash(error)
        try:
            super().run()
        finally:
            self.wsgi.extensions["pulse"].stop()

    @contextmanager
    def timeout_ctx(self) -> Iterator[None]:
        """gunicorn waits for a connection's next request inside this."""
        waiting = gevent.getcurrent()
        with gevent.Timeout(self.cfg.keepalive if self.alive else LAST_CALL_S, False) as timeout:
            self._idle[waiting] = timeout
            try:
                yield
            finally:
                del self._idle[waiting]

    def handle_exit(self, number: int, frame: FrameType | None) -> None:
        super().handle_exit(number, frame)
        gevent.get_hub().loop.run_callback_threadsafe(self._last_call)

    def handle_quit(self, number: int, frame: FrameType | None) -> None:
        """On Ctrl-C the stock one drops the commands that it is in the middle of."""
        self.handle_exit(number, frame)

    def _last_call(self) -> None:
        gevent.get_hub().loop.timer(LAST_CALL_S).start(self._drop_idle)

    def _drop_idle(self) -> None:
        """It runs in the hub, which alone may switch to another greenlet."""
        for waiting in list(self._idle):
            if (timeout := self._idle.get(waiting)) is not None:
                waiting.throw(timeout)
