"""Calls to the operator's wallet."""

from typing import get_args

from marshmallow import Schema

from casino.player.operator_wallet import (
    TRANSFER_NOT_FOUND,
    TRANSFER_NOT_PARKED,
    WALLET_ROUND_CLOSED,
)
from casino.player.wallet import PLAYER_NOT_FOUND
from service.access.roles import OPERATOR, STAFF
from service.api import fields
from service.api.pagination import Page, PageQuery, page_of, window
from service.api.route import Call, route
from service.commands import transfers
from service.projections.transfers import TransferStatus
from service.queries.transfers import TransferView, listed

_NO_PARKED_TRANSFER = [PLAYER_NOT_FOUND, TRANSFER_NOT_FOUND, TRANSFER_NOT_PARKED]


class TransfersQuery(PageQuery):
    status = fields.one_of(get_args(TransferStatus))
    player = fields.player_id()


class SettlementRequest(Schema):
    reason = fields.text(500, required=True, metadata={"description": "How it was dealt with."})


@route(
    "GET",
    "/v1/transfers",
    STAFF,
    query=TransfersQuery(),
    response=Page[TransferView],
)
def list_transfers(call: Call) -> Page[TransferView]:
    """Calls to the operator's wallet, most recently changed first.

    Unless `status` is `pending` or `parked`, a page looks through 2,000 commits of the log, or of
    the player's own, so it may be empty although more follow.
    """
    log, models = call.house.log, call.house.projector.caught_up()
    status, player = call.query.get("status"), call.query.get("player")
    return page_of(*listed(log, models, window(call.query), status, player))


@route(
    "POST",
    "/v1/players/{player}/transfers/{transfer}/retries",
    OPERATOR,
    statuses={204: "It is pending again."},
    refusals=[*_NO_PARKED_TRANSFER, WALLET_ROUND_CLOSED],
)
def retry_transfer(call: Call) -> None:
    """Send a parked transfer again, under the same id, with any others of its `round_id`."""
    transfers.retry(call.house.handler, call.request, call.path["player"], call.path["transfer"])


@route(
    "POST",
    "/v1/players/{player}/transfers/{transfer}/settlements",
    OPERATOR,
    body=SettlementRequest(),
    example={"reason": "Paid by bank transfer."},
    statuses={204: "It is done."},
    refusals=_NO_PARKED_TRANSFER,
)
def settle_transfer(call: Call) -> None:
    """Record that a parked transfer was dealt with by other means. The wallet is not called."""
    player, id = call.path["player"], call.path["transfer"]
    transfers.settle(call.house.handler, call.request, player, id, call.body["reason"])
