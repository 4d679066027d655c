"""Deposits and withdrawals."""

from typing import Any

from marshmallow import Schema, ValidationError, validates_schema

from casino.player.wallet import PLAYER_NOT_FOUND, WALLET_FULL
from casino.refusals import INSUFFICIENT_FUNDS
from service.access.roles import OPERATOR, STAFF
from service.api import fields
from service.api.route import Call, route
from service.api.transactions import BOOKED, TransactionView, booked_answer, example, shown
from service.commands import wallets
from service.commands.currencies import UNKNOWN_CURRENCY


class DepositRequest(Schema):
    reference = fields.identifier(required=True)
    currency = fields.currency(required=True)
    amount = fields.amount(required=True)


class WithdrawalRequest(DepositRequest):
    amount = fields.amount()
    all = fields.Flag(metadata={"description": "Take all that is available, instead of an amount."})

    @validates_schema
    def _one_of_them(self, body: dict[str, Any], **_: Any) -> None:
        if ("amount" in body) == body.get("all", False):
            raise ValidationError("Give either an amount or `all: true`.", "amount")


@route(
    "POST",
    "/v1/players/{player}/deposits",
    OPERATOR,
    body=DepositRequest(),
    example={"reference": "psp-1001", "currency": "EUR", "amount": 10000},
    answer=TransactionView,
    statuses=BOOKED,
    refusals=[UNKNOWN_CURRENCY, wallets.REFERENCE_USED, WALLET_FULL],
    answer_example=example("deposit", "psp-1001", 10000, 10000),
)
def deposit(call: Call) -> tuple[TransactionView, int]:
    """Put money into a wallet, creating the player if need be.

    Once a player's reference has moved money, it is unique for good.
    """
    player = call.path["player"]
    return booked_answer(wallets.deposit(call.house.runner, call.request, player, **call.body))


@route(
    "POST",
    "/v1/players/{player}/withdrawals",
    OPERATOR,
    body=WithdrawalRequest(),
    example={"reference": "psp-1002", "currency": "EUR", "amount": 2500},
    answer=TransactionView,
    statuses=BOOKED,
    refusals=[PLAYER_NOT_FOUND, UNKNOWN_CURRENCY, wallets.REFERENCE_USED, INSUFFICIENT_FUNDS],
    answer_example=example("withdrawal", "psp-1002", 2500, 7500),
)
def withdraw(call: Call) -> tuple[TransactionView, int]:
    """Take money out of a wallet. Chips on a table must be cashed out first."""
    body = call.body
    values = (call.path["player"], body["reference"], body["currency"], body.get("amount"))
    return booked_answer(wallets.withdraw(call.house.runner, call.request, *values))


@route(
    "GET",
    "/v1/players/{player}/transactions/{reference}",
    STAFF,
    answer=TransactionView,
    refusals=[wallets.TRANSACTION_NOT_FOUND],
    answer_example=example("deposit", "psp-1001", 10000, 10000),
)
def get_transaction(call: Call) -> TransactionView:
    """Find out whether a reference has moved money."""
    return shown(wallets.find(call.house.runner, call.path["player"], call.path["reference"]))
