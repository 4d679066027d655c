"""gunicorn's gevent worker, with time limits on slow clients and an orderly stop.

It drops idle connections when it stops. The stock worker waits its whole grace period for those,
and every browser leaves some.
"""

import resource
import select
from collections.abc import Iterable
from contextlib import ExitStack, nullcontext, suppress
from types import FrameType
from typing import Any

import gevent
from gunicorn import util
from gunicorn.http import errors, wsgi
from gunicorn.workers.ggevent import GeventWorker

from service.api.server.connections import (
    BODY,
    IDLE,
    RESPONSE,
    Connections,
    IdleWait,
    TimeBudget,
    TimedBody,
)
from service.api.server.gunicorn import MIN_READ_RATE, TRY_WRITE, UNTIL_SENT
from service.api.server.poll import Poll
from service.api.server.response import SingleWriteResponse
from service.process.collecting import collect_in_steps, collect_less, freeze_heap
from service.process.logs import log_crash

# A 429 is delayed, or a client that retries at once would fill the CPU with its own refusals.
OVER_LIMIT_DELAY_S = 0.25
STOP_GRACE_S = 0.25  # how long a stopping worker waits for a request that is already on its way
# How long gevent goes on with requests that are under way before it reads new ones. With its own
# 5 ms, a busy process starts more commands than it finishes, until they time out on their locks.
FINISH_FIRST_S = 0.25

_SERVER_FAULTS = (
    errors.ConfigurationProblem,
    errors.InvalidResponseHeader,
    errors.InvalidResponseHeaderName,
)


class Worker(GeventWorker):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        collect_less()
        self._connections = Connections(self.cfg.worker_connections)

    def patch(self) -> None:
        super().patch()
        select.poll = Poll  # type: ignore[misc]

    def run(self) -> None:
        gevent.get_hub().print_exception = lambda _, __, error, ___: log_crash(error)
        gevent.setswitchinterval(FINISH_FIRST_S)
        self._cache_settings()
        freeze_heap()
        gevent.spawn(collect_in_steps)
        # Imported late: it loads the Redis client, which needs gevent's patched sockets.
        from service.api.live.capacity import SPARE_FILES

        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if files != resource.RLIM_INFINITY:
            usable = max(files - SPARE_FILES, files // 2)
            self._connections.capacity = min(self._connections.capacity, usable)
        self.worker_connections = self._connections.capacity
        try:
            super().run()
        finally:
            self.wsgi.extensions["heartbeat"].stop()

    def _cache_settings(self) -> None:
        """Makes gunicorn's settings plain attributes. Each request reads dozens of them."""
        attributes: dict[str, Any] = self.cfg.__dict__
        for name, setting in self.cfg.settings.items():
            if not hasattr(type(self.cfg), name):
                attributes[name] = setting.get()

    def handle(self, listener: Any, client: Any, address: Any) -> None:
        with self._connections.opened():
            super().handle(listener, client, address)

    def handle_request(self, listener: Any, request: Any, client: Any, address: Any) -> None:
        """Serves one request. Raises StopIteration to close the connection, as gunicorn expects."""
        loop = gevent.get_hub().loop
        turn = loop.iteration
        client.settimeout(self.cfg.keepalive)  # gunicorn itself writes `100 Continue`
        try:
            with ExitStack() as until_sent:
                response, environ = wsgi.create(
                    request, client, address, listener, self.cfg, SingleWriteResponse
                )
                environ[UNTIL_SENT], environ[TRY_WRITE] = until_sent, response.try_write
                body = self._call_application(response, environ)
                del environ  # a stream stays in this frame for hours
                self._respond(response, body)
        except (gevent.GreenletExit, SystemExit, TimeoutError):
            # The process is ending, or the client is too slow. gunicorn would write a 500, even in
            # the middle of a body, or log a traceback.
            raise StopIteration from None
        # A client that pipelines its requests must not starve the others. If this request never
        # waited, a real sleep makes gevent look at the other sockets.
        gevent.sleep(1e-6 if loop.iteration == turn else 0)

    def _call_application(
        self, response: wsgi.Response, environ: dict[str, Any]
    ) -> Iterable[bytes]:
        budget = TimeBudget(self._connections, BODY, self.cfg.keepalive)
        environ["wsgi.input"] = TimedBody(environ["wsgi.input"], budget)
        body: Iterable[bytes] = self.wsgi(environ, response.start_response)
        return body

    def _respond(self, response: SingleWriteResponse, body: Iterable[bytes]) -> None:
        response.sock.settimeout(None)
        if _is_over_a_limit(response):
            gevent.sleep(OVER_LIMIT_DELAY_S)
        if not self.alive or response.req.body.failed or self._connections.full:
            response.force_close()
        try:
            self._send(response, body)
        except OSError:
            raise
        except Exception as error:
            if not response.headers_sent:
                raise
            log_crash(error)  # too late for a 500: the client sees a response that is cut short
            response.force_close()
        finally:
            if hasattr(body, "close"):
                body.close()
        if response.should_close():
            raise StopIteration

    def _send(self, response: SingleWriteResponse, body: Iterable[bytes]) -> None:
        budget = TimeBudget(self._connections, RESPONSE, self.cfg.keepalive)
        is_stream = response.response_length is None and _is_event_stream(response)
        for part in body:
            budget.seconds += len(part) / MIN_READ_RATE
            response.write(part)
            if response.has_unsent:
                # A stream has no end to wait for, and the feed closes one that stalls.
                with nullcontext() if is_stream else budget:
                    response.flush()
        response.close()
        if response.has_unsent:
            with budget:
                response.flush()

    def handle_error(self, request: Any, client: Any, address: Any, error: BaseException) -> None:
        """Refuses a malformed request with a problem. gunicorn's own HTML page has no `code`."""
        if not isinstance(error, errors.ParseException) or isinstance(error, _SERVER_FAULTS):
            super().handle_error(request, client, address, error)
            return
        # Imported late: it loads the Redis client, which needs gevent's patched sockets.
        from service.api.server.malformed import response_to

        self.log.warning("Invalid request from ip=%s: %s", address[0], type(error).__name__)
        with suppress(OSError):
            util.write_nonblock(client, response_to(error))

    def timeout_ctx(self) -> IdleWait:
        """Limits the wait for the next request's headers, which gunicorn reads inside this."""
        return IdleWait(self._connections, IDLE, self.cfg.keepalive if self.alive else STOP_GRACE_S)

    def handle_exit(self, number: int, frame: FrameType | None) -> None:
        super().handle_exit(number, frame)
        gevent.get_hub().loop.run_callback_threadsafe(self._close_idle_soon)

    def handle_quit(self, number: int, frame: FrameType | None) -> None:
        """Stops in order on Ctrl-C too. The stock worker drops the commands that are running."""
        self.handle_exit(number, frame)

    def _close_idle_soon(self) -> None:
        gevent.get_hub().loop.timer(STOP_GRACE_S).start(self._connections.close_idle)


def _is_event_stream(response: wsgi.Response) -> bool:
    return any(value.startswith("text/event-stream") for _, value in response.headers)


def _is_over_a_limit(response: wsgi.Response) -> bool:
    """Whether this is a 429, or the 200 that stands in for one on a live stream."""
    return "Retry-After" in dict(response.headers) and response.status_code in (200, 429)
