"""The wallet protocol that Beexar publishes: its requests, signatures and responses.

It is all here, so that another protocol would be one more module like this.
"""

import hmac
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from casino.player.operator_wallet import NO_FUNDS
from casino.player.transfer import Transfer

REFUSALS = {
    "100": NO_FUNDS,
    "101": "invalid_player",
    "105": "limit_reached",
    "106": "maximum_bet_exceeded",
    "107": "game_forbidden",
    "110": "player_disabled",
    "153": "country_restricted",
    "154": "currency_not_allowed",
    "400": "bad_request",
    "403": "bad_signature",
    "409": "already_rolled_back",
}


class WalletRequest(Struct, frozen=True):
    """`transaction` is the id that a response must confirm, if any."""

    route: str
    body: bytes
    transaction: str | None = None


class ParsedResponse(Struct, frozen=True):
    """What a response means. `balance` is in major units."""

    result: Literal["accepted", "refused", "unknown"]
    detail: str
    code: str | None = None
    balance: Decimal | None = None


class _Booked(Struct):
    id_provider: str


class _Accepted(Struct):
    balance: Annotated[str, Meta(pattern=r"^-?[0-9]{1,30}(\.[0-9]{1,30})?$")]
    transactions: list[_Booked] = []


class _ErrorDetails(Struct):
    api_code: str


class _Refused(Struct):
    meta: _ErrorDetails


def balance_request(player: str, currency: str, game: str, session: str | None) -> WalletRequest:
    body = {"account_id": player, "currency": currency, "game_id": game}
    return WalletRequest("/balance", _encoded(body, session))


def transfer_request(player: str, transfer: Transfer, session: str | None) -> WalletRequest:
    body: dict[str, Any] = {"account_id": player, "currency": transfer.currency}
    if transfer.type == "finish":
        return WalletRequest("/finish", _encoded(body | {"round_id": transfer.round_id}, session))
    body |= {"game_id": transfer.game, "finished": transfer.finished}
    if transfer.type == "rollback":
        route, body["round_id_provider"] = "/rollback", transfer.round_id
        details = {"type": "rollback", "original_id_provider": transfer.original}
    else:
        route, body["round_id"] = "/betwin", transfer.round_id
        amount = Decimal(transfer.amount).scaleb(-transfer.decimals)
        details = {"type": "bet" if transfer.type == "debit" else "win", "amount": f"{amount:f}"}
    body["transactions"] = [{"id_provider": transfer.id, **details}]
    return WalletRequest(route, _encoded(body, session), transfer.id)


def headers(request: WalletRequest, secret: str) -> dict[str, str]:
    signature = hmac.digest(secret.encode(), request.body, "sha256").hex()
    return {"Content-Type": "application/json", "X-REQUEST-SIGN": signature}


def read_response(request: WalletRequest, status: int, body: bytes) -> ParsedResponse:
    """Parses a response. All but a well-formed success or a listed refusal is `unknown`."""
    try:
        if status == 200:
            accepted = msgspec.json.decode(body, type=_Accepted)
            confirmed = [booked.id_provider for booked in accepted.transactions]
            if request.transaction is None or confirmed == [request.transaction]:
                return ParsedResponse("accepted", "ok", balance=Decimal(accepted.balance))
        elif status == 400:
            code = msgspec.json.decode(body, type=_Refused).meta.api_code
            if code in REFUSALS:
                return ParsedResponse("refused", REFUSALS[code], code)
    except (ValueError, RecursionError):
        pass
    return ParsedResponse(
        "unknown", f"The wallet answered {status}, and neither accepted nor refused."
    )


def _encoded(body: dict[str, Any], session: str | None) -> bytes:
    return msgspec.json.encode(body | {"session_id": session} if session else body)
