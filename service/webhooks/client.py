"""The HTTP client for one endpoint.

It is httpcore, which follows no redirect and reads no proxy from the environment, on a
connection that we open ourselves.
"""

import re
import socket
import ssl
import time
from contextlib import suppress

import httpcore
from werkzeug.http import parse_date

from service.settings.jobs import WebhookSettings
from service.webhooks.addresses import target_of
from service.webhooks.connection import Connection, PrivateAddress, open_connection
from service.webhooks.reply import Reply

MAX_READ = 4096
MAX_RETRY_AFTER_S = 6 * 3600
_FAILURES = (OSError, httpcore.ProtocolError)


class HttpClient:
    """Posts to one URL, and keeps the connection open between messages."""

    def __init__(self, url: str, settings: WebhookSettings) -> None:
        target = target_of(url)
        self._target, self._settings = target, settings
        self._url = httpcore.URL(
            scheme="https" if target.secure else "http",
            host=target.host,
            port=target.port,
            target=target.path,
        )
        self._open: tuple[httpcore.HTTP11Connection, Connection] | None = None

    def post(self, headers: dict[str, str], body: bytes) -> Reply:
        timeout_ms = self._settings.webhook_timeout_ms
        try:
            return self._post(headers, body, time.monotonic() + timeout_ms / 1000)
        except _FAILURES as error:
            self.close()
            if isinstance(error, TimeoutError):
                return Reply(None, f"There was no answer within {timeout_ms} ms.")
            return Reply(None, _cause(error))

    def close(self) -> None:
        if self._open:
            http, _ = self._open
            http.close()
            self._open = None

    def _post(self, headers: dict[str, str], body: bytes, deadline: float) -> Reply:
        if self._open:
            http, connection = self._open
            if http.is_available() and not http.has_expired():
                connection.deadline = deadline
                # The endpoint may close an idle connection just as we send on it.
                with suppress(ConnectionError, ssl.SSLError, httpcore.RemoteProtocolError):
                    return self._exchange(http, headers, body)
        self.close()
        connection = open_connection(self._target, self._settings.webhook_allow_private, deadline)
        http = httpcore.HTTP11Connection(self._url.origin, connection)
        self._open = http, connection
        return self._exchange(http, headers, body)

    def _exchange(
        self, http: httpcore.HTTP11Connection, headers: dict[str, str], body: bytes
    ) -> Reply:
        sent = [("Host", self._target.authority), *headers.items()]
        with http.stream("POST", self._url, headers=sent, content=body) as response:
            _drain(response)
        detail = f"The endpoint answered {response.status}."
        return Reply(response.status, detail, _retry_after_s(response) * 1000)


def _drain(response: httpcore.Response) -> None:
    """Reads a short body, only so that the connection can be used again."""
    read = 0
    with suppress(*_FAILURES):
        for part in response.iter_stream():
            read += len(part)
            if read > MAX_READ:
                return


def _retry_after_s(response: httpcore.Response) -> int:
    """The wait that `Retry-After` asks for, up to our limit. 0 if it is absent or unreadable."""
    headers = {name.lower(): value.decode("latin-1") for name, value in response.headers}
    asked = headers.get(b"retry-after", "")
    if re.fullmatch("[0-9]{1,30}", asked):
        return min(int(asked), MAX_RETRY_AFTER_S)
    try:
        until, sent_at = parse_date(asked), parse_date(headers.get(b"date"))
    except OverflowError:
        return 0
    if until is None:
        return 0
    # The date is by the endpoint's clock, which may differ from ours.
    now = sent_at.timestamp() if sent_at else time.time()
    return min(max(0, round(until.timestamp() - now)), MAX_RETRY_AFTER_S)


def _cause(error: Exception) -> str:
    """Describes a failed attempt for the operator."""
    match error:
        case PrivateAddress():
            return "The host has no public address, and REDFELT_WEBHOOK_ALLOW_PRIVATE is not set."
        case socket.gaierror():
            return "The host's name could not be looked up."
        case ssl.SSLCertVerificationError():
            return f"The certificate was refused: {error.verify_message.rstrip('.')}."
        case OSError():
            return f"The connection failed: {error.strerror or 'it was closed'}."
    return "The answer was not HTTP."
