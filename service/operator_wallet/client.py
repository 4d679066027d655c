"""The wallet's HTTP client. It makes one attempt at each call, and never repeats one by itself."""

import ssl
import time
from collections import deque
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import httpcore

from casino.player.transfer import OpenTransfer, WalletResponse
from service.operator_wallet import protocol
from service.operator_wallet.protocol import ParsedResponse, WalletRequest
from service.process.metrics import ProcessMetrics
from service.settings.wallet import WalletSettings
from service.signing.encryption import decrypt
from service.signing.keyring import Keyring
from service.webhooks.addresses import Target, target_of
from service.webhooks.connection import Connection, open_connection

MAX_RESPONSE_BYTES = 65_536
MAX_IDLE_CONNECTIONS = 128
IDLE_S = 4.0  # less than servers usually allow, since a debit on a closing connection is lost


class _Pooled(NamedTuple):
    http: httpcore.HTTP11Connection
    connection: Connection  # the socket beneath, which holds the deadline


class WalletClient:
    def __init__(
        self, settings: WalletSettings, keyring: Keyring, process_metrics: ProcessMetrics
    ) -> None:
        self.timeout_ms = settings.wallet_timeout_ms
        self.is_configured = bool(settings.wallet_url)
        self._url, self._secret = settings.wallet_url or "", settings.wallet_secret or ""
        self._keyring, self._process_metrics = keyring, process_metrics
        self._idle: deque[_Pooled] = deque()

    def send(self, player: str, pending: OpenTransfer) -> WalletResponse:
        request = protocol.transfer_request(
            player, pending.transfer, self._session(pending.wallet_session)
        )
        parsed, seconds = self._timed_call(pending.transfer.type, request)
        return WalletResponse(parsed.result, parsed.detail, round(seconds * 1000), parsed.code)

    def balance(
        self, player: str, currency: str, game: str, wallet_session: str | None
    ) -> ParsedResponse:
        request = protocol.balance_request(player, currency, game, self._session(wallet_session))
        return self._timed_call("balance", request)[0]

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

    def _session(self, encrypted: str | None) -> str | None:
        return decrypt(self._keyring, encrypted) if encrypted else None

    def _timed_call(self, name: str, request: WalletRequest) -> tuple[ParsedResponse, float]:
        began = time.monotonic()
        parsed = self._call(request)
        seconds = time.monotonic() - began
        self._process_metrics.time("wallet", name, parsed.result, seconds)
        return parsed, seconds

    def _call(self, request: WalletRequest) -> ParsedResponse:
        if not self.is_configured:
            return ParsedResponse("unknown", "REDFELT_WALLET_URL is not set.")
        try:
            status, body = self._post(request, time.monotonic() + self.timeout_ms / 1000)
        except TimeoutError:
            return ParsedResponse("unknown", f"There was no response within {self.timeout_ms} ms.")
        except OSError as error:
            return ParsedResponse(
                "unknown", f"The connection failed: {error.strerror or 'it was closed'}."
            )
        except httpcore.ProtocolError:
            return ParsedResponse("unknown", "The response was not HTTP, or was too long.")
        return protocol.read_response(request, status, body)

    def _post(self, request: WalletRequest, deadline: float) -> tuple[int, bytes]:
        url = self._url.rstrip("/") + request.route
        headers = {"Host": self._target.authority, **protocol.headers(request, self._secret)}
        http, connection = self._connection(deadline)
        connection.deadline, body = deadline, b""
        try:
            with http.stream(
                "POST", url, headers=[*headers.items()], content=request.body
            ) as response:
                for part in response.iter_stream():
                    body += part
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise httpcore.RemoteProtocolError
        except BaseException:
            http.close()
            raise
        if len(self._idle) < MAX_IDLE_CONNECTIONS:
            self._idle.append(_Pooled(http, connection))
        else:
            http.close()
        return response.status, body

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
