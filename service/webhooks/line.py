"""A connection to one endpoint.

It is plain `http.client`, which follows no redirect and reads no proxy from the environment, on
a socket that we connect ourselves, so the address that was checked is the one that is used.
"""

import http.client
import queue
import socket
import ssl
import threading
import time
from contextlib import suppress

from msgspec import Struct

from service.webhooks.addresses import is_public, target_of
from service.webhooks.settings import WebhookSettings

MAX_READ = 4096
_COME_BACK_LATER = {408, 429, 502, 503, 504}


class Reply(Struct, frozen=True):
    """`status` is None if there was no answer. The endpoint's own words are never kept."""

    status: int | None
    detail: str

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def unavailable(self) -> bool:
        return self.status is None or self.status in _COME_BACK_LATER


class _PrivateAddress(OSError):
    pass


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def connect(address: str, port: int, timeout_s: float) -> socket.socket:
    return socket.create_connection((address, port), timeout_s)


class Line:
    def __init__(self, url: str, settings: WebhookSettings) -> None:
        self._target, self._settings = target_of(url), settings
        self._http = http.client.HTTPConnection(self._target.host, self._target.port)
        self._http.auto_open = 0  # or it would look the name up and connect by itself
        self._wire: socket.socket | None = None

    def post(self, headers: dict[str, str], body: bytes) -> Reply:
        timeout_ms = self._settings.webhook_timeout_ms
        deadline = time.monotonic() + timeout_ms / 1000
        # A socket's timeout is for one read, so an endpoint could drip its answer for ever.
        watchdog = threading.Timer(timeout_ms / 1000, self._cut)
        watchdog.daemon = True
        watchdog.start()
        try:
            status = self._post(headers, body, deadline)
            return Reply(status, f"The endpoint answered {status}.")
        except (OSError, http.client.HTTPException) as error:
            self.close()
            if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
                return Reply(None, f"There was no answer within {timeout_ms} ms.")
            return Reply(None, _cause(error))
        finally:
            watchdog.cancel()

    def close(self) -> None:
        self._http.close()
        if self._wire:
            self._wire.close()
            self._wire = None

    def _post(self, headers: dict[str, str], body: bytes, deadline: float) -> int:
        if self._http.sock:
            with suppress(ConnectionError, ssl.SSLError):  # it was closed while it lay idle
                return self._exchange(headers, body, deadline)
        self.close()
        self._open(deadline)
        return self._exchange(headers, body, deadline)

    def _exchange(self, headers: dict[str, str], body: bytes, deadline: float) -> int:
        self._http.sock.settimeout(_left(deadline))
        self._http.request(
            "POST", self._target.path, body, {"Host": self._target.authority, **headers}
        )
        with self._http.getresponse() as response:
            _left(deadline)  # headers that the watchdog cut short look complete
            if response.length is not None and response.length > MAX_READ:
                self.close()
                return response.status
            with suppress(OSError, ValueError, http.client.HTTPException):
                response.read(MAX_READ)  # only so that the connection can be used again
            if not response.isclosed():
                self.close()
            return response.status

    def _open(self, deadline: float) -> None:
        connection = self._connect(deadline)
        self._wire = connection.dup()  # TLS takes the original over, even before its handshake
        self._http.sock = connection
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(_left(deadline))
        if self._target.secure:
            context = ssl.create_default_context()
            self._http.sock = context.wrap_socket(connection, server_hostname=self._target.host)

    def _connect(self, deadline: float) -> socket.socket:
        addresses = self._look_up(deadline)
        if not self._settings.webhook_allow_private:
            addresses = [address for address in addresses if is_public(address)]
        failure: OSError = _PrivateAddress()
        for tried, address in enumerate(addresses):
            try:
                share_s = _left(deadline) / min(2, len(addresses) - tried)
                return connect(address, self._target.port, share_s)
            except OSError as error:
                failure = error
        raise failure

    def _look_up(self, deadline: float) -> list[str]:
        """In a thread, since the system's resolver takes no time limit."""
        answers: queue.SimpleQueue[list[str] | OSError] = queue.SimpleQueue()

        def ask() -> None:
            try:
                answers.put(resolve(self._target.host, self._target.port))
            except OSError as error:
                answers.put(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            answer = answers.get(timeout=_left(deadline))
        except queue.Empty:
            raise TimeoutError from None
        if isinstance(answer, OSError):
            raise answer
        return answer

    def _cut(self) -> None:
        if wire := self._wire:
            with suppress(OSError):
                wire.shutdown(socket.SHUT_RDWR)


def _left(deadline: float) -> float:
    left_s = deadline - time.monotonic()
    if left_s <= 0:
        raise TimeoutError
    return left_s


def _cause(error: Exception) -> str:
    match error:
        case _PrivateAddress():
            return "The host has no public address, and REDFELT_WEBHOOK_ALLOW_PRIVATE is not set."
        case socket.gaierror():
            return "The host's name could not be looked up."
        case ssl.SSLCertVerificationError():
            return f"The certificate was refused: {error.verify_message.rstrip('.')}."
        case OSError():
            return f"The connection failed: {error.strerror or 'it was closed'}."
    return "The answer was not HTTP."
