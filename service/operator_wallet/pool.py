"""The pool of HTTP connections to the wallet."""

import ssl
from collections import deque
from contextlib import suppress
from functools import cached_property
from http.client import HTTPException
from typing import NamedTuple

import httpcore

from service.webhooks.addresses import Target, target_of
from service.webhooks.connection import Connection, open_connection

MAX_RESPONSE_BYTES = 65_536
MAX_IDLE_CONNECTIONS = 128
IDLE_S = 4.0  # less than servers usually allow, since a debit on a closing connection is lost


class _Pooled(NamedTuple):
    http: httpcore.HTTP11Connection
    connection: Connection  # the socket beneath, which holds the deadline


class ConnectionPool:
    def __init__(self, url: str) -> None:
        self._url = url
        self._idle: deque[_Pooled] = deque()

    def post(
        self, route: str, headers: dict[str, str], content: bytes, deadline: float
    ) -> tuple[int, bytes]:
        """Returns the status and the body. Raises `HTTPException` if they cannot be read."""
        url = self._url.rstrip("/") + route
        sent = [("Host", self._target.authority), *headers.items()]
        http, connection = self._connection(deadline)
        connection.deadline, body = deadline, b""
        try:
            with http.stream("POST", url, headers=sent, content=content) as response:
                for part in response.iter_stream():
                    body += part
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise httpcore.RemoteProtocolError
        except httpcore.ProtocolError as error:
            http.close()
            raise HTTPException from error
        except BaseException:
            http.close()
            raise
        if len(self._idle) < MAX_IDLE_CONNECTIONS:
            self._idle.append(_Pooled(http, connection))
        else:
            http.close()
        return response.status, body

    def close(self) -> None:
        while self._idle:
            self._idle.pop().http.close()

    @cached_property
    def _target(self) -> Target:
        return target_of(self._url)

    @cached_property
    def _tls(self) -> ssl.SSLContext | None:
        """The TLS context. It is kept, as a hung wallet costs each call a new connection."""
        return ssl.create_default_context() if self._target.secure else None

    def _connection(self, deadline: float) -> _Pooled:
        """Returns an idle connection that is still usable, or else opens one."""
        with suppress(IndexError):
            while True:
                http, connection = self._idle.pop()
                if http.is_available() and not http.has_expired():
                    return _Pooled(http, connection)
                http.close()
        # The operator sets this address, so unlike a webhook's it may be a private one.
        connection = open_connection(self._target, True, deadline, self._tls)
        origin = httpcore.URL(self._url).origin
        http = httpcore.HTTP11Connection(origin, connection, keepalive_expiry=IDLE_S)
        return _Pooled(http, connection)
