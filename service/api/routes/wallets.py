"""Deposits, withdrawals and adjustments."""

from typing import Any

from marshmallow import Schema, ValidationError, validates_schema
from msgspec.structs import replace

from casino.player.wallet import PLAYER_NOT_FOUND, WALLET_FULL
from casino.postings import MAX_AMOUNT
from casino.refusals import INSUFFICIENT_FUNDS
from service.access.roles import OPERATOR, STAFF
from service.api import fields
from service.api.route import Call, route
from service.api.transactions import BOOKED, TransactionView, booked_response, example, shown
from service.commands import wallets
from service.commands.currencies import UNKNOWN_CURRENCY


class DepositRequest(Schema):
    reference = fields.reference(required=True)
    currency = fields.currency(required=True)
    amount = fields.amount(required=True)


class WithdrawalRequest(DepositRequest):
    amount = fields.amount()
    all = fields.Flag(metadata={"description": "Take all that is available, instead of an amount."})

    @validates_schema
    def _one_of_them(self, body: dict[str, Any], **_: Any) -> None:
        if ("amount" in body) == body.get("all", False):
            raise ValidationError("Give either an amount or `all: true`.", "amount")


class AdjustmentRequest(DepositRequest):
    amount = fields.Integer(
        -MAX_AMOUNT,
        MAX_AMOUNT,
        required=True,
        metadata={"description": "In minor units, and not 0. Negative takes from the wallet."},
    )
    reason = fields.text(500, required=True, metadata={"description": "Shown to the player."})
    round = fields.round_id(metadata={"description": "The id of the round that it corrects."})

    @validates_schema
    def _moves_money(self, body: dict[str, Any], **_: Any) -> None:
        if body["amount"] == 0:
            raise ValidationError("Must not be 0.", "amount")


@route(
    "POST",
    "/v1/players/{player}/deposits",
    OPERATOR,
    body=DepositRequest(),
    example={"reference": "psp-1001", "currency": "EUR", "amount": 10000},
    response=TransactionView,
    statuses=BOOKED,
    refusals=[UNKNOWN_CURRENCY, wallets.REFERENCE_USED, WALLET_FULL],
    response_example=example("deposit", "psp-1001", 10000, 10000),
)
def deposit(call: Call) -> tuple[TransactionView, int]:
    """Put money into a wallet, creating the player if need be.

    Once a player's reference has moved money, it is unique for good.
    """
    player = call.path["player"]
    return booked_response(wallets.deposit(call.house.handler, call.request, player, **call.body))


@route(
    "POST",
    "/v1/players/{player}/withdrawals",
    OPERATOR,
    body=WithdrawalRequest(),
    example={"reference": "psp-1002", "currency": "EUR", "amount": 2500},
    response=TransactionView,
    statuses=BOOKED,
    refusals=[PLAYER_NOT_FOUND, UNKNOWN_CURRENCY, wallets.REFERENCE_USED, INSUFFICIENT_FUNDS],
    response_example=example("withdrawal", "psp-1002", 2500, 7500),
)
def withdraw(call: Call) -> tuple[TransactionView, int]:
    """Take money out of a wallet. Chips on a table must be cashed out first."""
    player, reference, currency = call.path["player"], call.body["reference"], call.body["currency"]
    amount = call.body.get("amount")  # left out with `all`
    booked = wallets.withdraw(call.house.handler, call.request, player, reference, currency, amount)
    return booked_response(booked)


@route(
    "POST",
    "/v1/players/{player}/adjustments",
    OPERATOR,
    body=AdjustmentRequest(),
    example={"reference": "fix-7", "currency": "EUR", "amount": 100, "reason": "Goodwill."},
    response=TransactionView,
    statuses=BOOKED,
    refusals=[PLAYER_NOT_FOUND, UNKNOWN_CURRENCY, wallets.REFERENCE_USED, INSUFFICIENT_FUNDS],
    response_example=replace(
        example("adjustment", "fix-7", 100, 7600), reason="Goodwill.", round=None, dispute=None
    ),
)
def adjust(call: Call) -> tuple[TransactionView, int]:
    """Correct a mistake by moving money between the house and a wallet.

    It is booked now, whenever its round was played, and never overdraws the wallet. It shares
    the player's references with deposits and withdrawals.
    """
    body = dict(call.body)
    if "round" in body:
        table, _, number = body["round"].partition("/")
        body["round"] = (table, int(number))
    player = call.path["player"]
    return booked_response(wallets.adjust(call.house.handler, call.request, player, **body))


@route(
    "GET",
    "/v1/players/{player}/transactions/{reference}",
    STAFF,
    response=TransactionView,
    refusals=[wallets.TRANSACTION_NOT_FOUND],
    response_example=example("deposit", "psp-1001", 10000, 10000),
)
def get_transaction(call: Call) -> TransactionView:
    """Find out whether a reference has moved money."""
    return shown(wallets.find(call.house.handler, call.path["player"], call.path["reference"]))
