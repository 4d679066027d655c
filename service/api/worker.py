"""gunicorn's gevent worker, with a shorter way for a request, and dropping idle connections.

When it stops, the stock one waits its whole grace period for those, and every browser leaves some.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

import gevent
from gunicorn import util
from gunicorn.http import errors, wsgi
from gunicorn.workers.ggevent import GeventWorker

from service.api.reply import Reply
from service.process.collecting import collect_less
from service.process.logs import log_crash

LAST_CALL_S = 0.25  # for a request that is already on its way

_OUR_FAULTS = (
    errors.ConfigurationProblem,
    errors.InvalidResponseHeader,
    errors.InvalidResponseHeaderName,
)


class Worker(GeventWorker):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._idle: dict[Any, Any] = {}  # each waiting greenlet's timeout

    def run(self) -> None:
        gevent.get_hub().print_exception = lambda _, __, error, ___: log_crash(error)
        # Each request reads dozens of settings, and gunicorn looks every one up the slow way.
        known: dict[str, Any] = self.cfg.__dict__
        known.update(
            (name, setting.get())
            for name, setting in self.cfg.settings.items()
            if not hasattr(type(self.cfg), name)
        )
        collect_less()
        try:
            super().run()
        finally:
            self.wsgi.extensions["pulse"].stop()

    def handle_request(self, listener: Any, request: Any, client: Any, address: Any) -> None:
        """Raises StopIteration to close the connection, as gunicorn expects."""
        try:
            self._answer(*wsgi.create(request, client, address, listener, self.cfg, Reply))
        except (gevent.GreenletExit, SystemExit):
            # The process is ending. gunicorn would write a 500, even in the middle of a body.
            raise StopIteration from None

    def _answer(self, reply: Reply, environ: dict[str, Any]) -> None:
        # Or a client that vanishes in the middle of its body would hold a connection for good.
        reply.sock.settimeout(self.cfg.keepalive)
        body = self.wsgi(environ, reply.start_response)
        reply.sock.settimeout(None)
        del environ  # a stream stays in this frame for hours
        if not self.alive or reply.req.body.failed:
            reply.force_close()
        try:
            for part in body:
                reply.write(part)
            reply.close()
        except OSError:
            raise
        except Exception as error:
            if not reply.headers_sent:
                raise
            log_crash(error)  # too late for a 500: the client sees an answer that is cut short
            reply.force_close()
        finally:
            if hasattr(body, "close"):
                body.close()
        if reply.should_close():
            raise StopIteration

    def handle_error(self, request: Any, client: Any, address: Any, error: BaseException) -> None:
        """gunicorn would refuse a malformed request with a page of HTML, which has no `code`."""
        if not isinstance(error, errors.ParseException) or isinstance(error, _OUR_FAULTS):
            super().handle_error(request, client, address, error)
            return
        # It loads the Redis client, which must wait until gevent has patched the sockets.
        from service.api.unparsed import answer_to

        self.log.warning("Invalid request from ip=%s: %s", address[0], type(error).__name__)
        with suppress(OSError):
            util.write_nonblock(client, answer_to(error))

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
