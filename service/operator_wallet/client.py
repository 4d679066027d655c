"""The wallet's HTTP client. It makes one attempt at each call, and never repeats one by itself."""

import time
from http.client import HTTPException

from casino.player.transfer import OpenTransfer, WalletResponse
from service.operator_wallet import protocol
from service.operator_wallet.protocol import ParsedResponse, WalletRequest
from service.process.metrics import ProcessMetrics
from service.settings.wallet import WalletSettings
from service.signing.encryption import decrypt
from service.signing.keyring import Keyring


class WalletClient:
    def __init__(
        self, settings: WalletSettings, keyring: Keyring, process_metrics: ProcessMetrics
    ) -> None:
        self.timeout_ms = settings.wallet_timeout_ms
        self.is_configured = bool(settings.wallet_url)
        self._secret = settings.wallet_secret or ""
        self._keyring, self._process_metrics = keyring, process_metrics
        self._pool = None
        if settings.wallet_url:
            from service.operator_wallet.pool import ConnectionPool  # httpcore is slow to import

            self._pool = ConnectionPool(settings.wallet_url)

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
        if self._pool:
            self._pool.close()

    def _session(self, encrypted: str | None) -> str | None:
        return decrypt(self._keyring, encrypted) if encrypted else None

    def _timed_call(self, name: str, request: WalletRequest) -> tuple[ParsedResponse, float]:
        began = time.monotonic()
        parsed = self._call(request)
        seconds = time.monotonic() - began
        self._process_metrics.time("wallet", name, parsed.result, seconds)
        return parsed, seconds

    def _call(self, request: WalletRequest) -> ParsedResponse:
        if not self._pool:
            return ParsedResponse("unknown", "REDFELT_WALLET_URL is not set.")
        deadline = time.monotonic() + self.timeout_ms / 1000
        headers = protocol.headers(request, self._secret)
        try:
            status, body = self._pool.post(request.route, headers, request.body, deadline)
        except TimeoutError:
            return ParsedResponse("unknown", f"There was no response within {self.timeout_ms} ms.")
        except OSError as error:
            return ParsedResponse(
                "unknown", f"The connection failed: {error.strerror or 'it was closed'}."
            )
        except HTTPException:
            return ParsedResponse("unknown", "The response was not HTTP, or was too long.")
        return protocol.read_response(request, status, body)
