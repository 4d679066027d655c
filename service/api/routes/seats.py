"""Sitting down, buying in and leaving."""

from marshmallow import Schema
from msgspec import Struct

from casino.player.operator_wallet import WALLET_DECLINED, WALLET_UNAVAILABLE
from casino.player.protection import LOSS_LIMIT_REACHED, SELF_EXCLUDED
from casino.player.wallet import TOO_MANY_TABLES
from casino.refusals import INSUFFICIENT_FUNDS
from casino.table import commands, reasons
from service.access.roles import OPERATOR, PLAYER
from service.api import fields
from service.api.dispatch import acting_for
from service.api.lobby import Admission, admission
from service.api.route import Call, route
from service.api.table_commands import run_table_command, update_of
from service.commands import copies, tables
from service.commands.players import existing_player, player_time, read_player
from service.commands.unit_of_work import UnitOfWork
from service.queries.departures import DEPARTURE_NOT_FOUND, Departure, latest_departure
from service.queries.updates import Update

SEATING_REFUSALS = (
    reasons.TABLE_NOT_FOUND,
    reasons.TABLE_CLOSED,
    reasons.TABLE_FULL,
    reasons.SEAT_TAKEN,
    reasons.NO_SUCH_SEAT,
    reasons.ALREADY_SEATED,
    reasons.SEAT_LEAVING,
    reasons.TOO_MANY_CHANGES,
    TOO_MANY_TABLES,
    SELF_EXCLUDED,
)


class BuyInRequest(Schema):
    amount = fields.amount(required=True)
    seat = fields.Integer(1, 100, metadata={"description": "The lowest free seat if left out."})


class SeatRequest(Schema):
    seat = fields.Integer(1, 100, metadata={"description": "The lowest free seat if left out."})


class Balance(Struct, frozen=True):
    """In minor units."""

    currency: str
    balance: int


class CashOutRequest(Schema):
    player = fields.player_id(metadata={"description": "Whom an operator cashes out."})


@route(
    "POST",
    "/v1/tables/{table}/buy-ins",
    PLAYER,
    body=BuyInRequest(),
    example={"amount": 1000},
    response=Update,
    idempotency="required",
    joins_table=True,
    refusals=[
        *SEATING_REFUSALS,
        reasons.NO_BUY_IN,
        reasons.BUY_IN_OUT_OF_RANGE,
        reasons.STACK_FULL,
        INSUFFICIENT_FUNDS,
        LOSS_LIMIT_REACHED,
    ],
)
def buy_in(call: Call) -> Update:
    """Sit down, or top up, with money from the wallet."""
    table, amount, seat = call.path["table"], call.body["amount"], call.body.get("seat")
    result = tables.buy_in(call.house.handler, call.request, table, call.caller.id, amount, seat)
    return update_of(call, result)


@route(
    "POST",
    "/v1/tables/{table}/cash-outs",
    PLAYER | OPERATOR,
    body=CashOutRequest(),
    example={},
    response=Update,
    refusals=[reasons.TABLE_NOT_FOUND, reasons.NOT_SEATED],
)
def cash_out(call: Call) -> Update:
    """Leave the table, and return the stack to the wallet.

    With a stake in play it waits for the round's end, and `you.leaving` is true until then.
    """
    by_player = call.caller.player is not None
    command = commands.CashOut(acting_for(call), "player" if by_player else "operator")
    return run_table_command(call, "cash_out", command)


@route(
    "POST",
    "/v1/tables/{table}/seats",
    PLAYER,
    body=SeatRequest(),
    example={},
    response=Update,
    refusals=SEATING_REFUSALS,
    joins_table=True,
)
def take_seat(call: Call) -> Update:
    """Sit down with no chips, as at a table that plays from the operator's wallet.

    Nothing changes for a player who is already seated.
    """
    table, seat = call.path["table"], call.body.get("seat")
    result = tables.sit(call.house.handler, call.request, table, call.caller.id, seat)
    return update_of(call, result)


@route(
    "GET",
    "/v1/tables/{table}/balance",
    PLAYER,
    response=Balance,
    response_example=Balance("EUR", 12_500),
    refusals=[reasons.TABLE_NOT_FOUND, WALLET_DECLINED, WALLET_UNAVAILABLE],
    calls_wallet=True,
)
def get_balance(call: Call) -> Balance:
    """The player's balance in the wallet that this table plays from.

    The operator's wallet is asked once it has everything that the player has won.
    """
    house, caller = call.house, call.caller
    table = house.history.cached_table(call.path["table"])
    if table.wallet == "operator":
        return Balance(table.currency, house.staking.balance(table, caller.id, caller.credential))
    player = read_player(house.handler, caller.id)
    return Balance(table.currency, player.available(table.currency))


@route(
    "GET",
    "/v1/tables/{table}/admission",
    PLAYER,
    response=Admission,
    response_example=Admission(False, 10_000, 100, 5000, None),
    refusals=[reasons.TABLE_NOT_FOUND],
)
def get_admission(call: Call) -> Admission:
    """Whether the player can sit down or top up, with how much, or else why not."""
    house, id = call.house, call.path["table"]
    copies.follow_before_reading(house.handler, id)
    table = house.history.table(id).table

    def read(work: UnitOfWork) -> Admission:
        player = existing_player(work, call.caller.id)
        return admission(table, player, player_time(work, player.id))

    return house.handler.read(read)


@route(
    "GET",
    "/v1/tables/{table}/departure",
    PLAYER,
    response=Departure,
    response_example=Departure("idle", False, "2026-01-05T20:25:03.120Z", "EUR", 900, "internal"),
    refusals=[reasons.TABLE_NOT_FOUND, DEPARTURE_NOT_FOUND],
    long_read=True,
)
def get_departure(call: Call) -> Departure:
    """Why the player last left this table, or is leaving it, and what went to their wallet.

    It looks through the player's last 5,000 commits.
    """
    house = call.house
    return latest_departure(house.log, house.history, call.path["table"], call.caller.id)
