"""Working out the adjustments that put an ended round right."""

from marshmallow import Schema
from msgspec import Struct

from casino.cards import parse_card
from casino.games import GAMES
from casino.refusals import Refusal
from casino.table.state import Outcome, Payout, WalletKind
from service.access.roles import STAFF
from service.api import fields
from service.api.problems import Invalid
from service.api.route import Call, route
from service.api.routes.rounds import ROUND_LOOKUP_REFUSALS, found_round
from service.queries.adjustments import total_adjusted
from service.queries.history import FoundRound
from service.queries.replay import ROUND_NOT_OVER


class CorrectionsQuery(Schema):
    cards = fields.text(
        100, metadata={"description": "The right cards in the order dealt, such as `4h,Qs,9d`."}
    )


class SeatCorrection(Struct, frozen=True):
    """`outcome` and `due` are what the seat should have got, and `returned` is what it did.

    `adjusted` is the sum of the player's adjustments and awards on the round so far. `amount` is
    the adjustment that is left to make, which is negative if they have had too much.
    """

    seat: int
    player: str
    staked: int
    returned: int
    adjusted: int
    outcome: Outcome
    due: int
    amount: int


class Corrections(Struct, frozen=True):
    round: str
    currency: str
    wallet: WalletKind
    seats: list[SeatCorrection]


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}/corrections",
    STAFF,
    query=CorrectionsQuery(),
    response=Corrections,
    refusals=[*ROUND_LOOKUP_REFUSALS, ROUND_NOT_OVER],
    response_example=Corrections(
        "main/3", "EUR", "internal", [SeatCorrection(1, "ann", 100, 0, 0, "win", 200, 200)]
    ),
)
def get_corrections(call: Call) -> Corrections:
    """What each seat is owed, or owes, if an ended round should have had other cards.

    Without `cards`, it is what a void would have given. Stakes count as they were made. No money
    moves: make an adjustment for each seat, and name the round in it.
    """
    found = found_round(call)
    table, round = found.table, found.round
    if round.ending is None:
        raise Refusal(ROUND_NOT_OVER, "The round is still open, so it can be voided.")
    id, due = f"{table.id}/{round.number}", _payouts_due(found, call.query.get("cards"))
    models = call.house.projector.caught_up()
    seats = []
    for seat, bet in round.bets.items():
        returned = round.payouts[seat].returned
        adjusted = total_adjusted(models, table.id, round.number, bet.player)
        correction = SeatCorrection(
            seat=seat,
            player=bet.player,
            staked=bet.staked,
            returned=returned,
            adjusted=adjusted,
            outcome=due[seat].outcome,
            due=due[seat].returned,
            amount=due[seat].returned - returned - adjusted,
        )
        seats.append(correction)
    return Corrections(id, table.currency, table.wallet, seats)


def _payouts_due(found: FoundRound, cards: str | None) -> dict[int, Payout]:
    """What each seat would have got with these cards, or without any, from a void."""
    if cards is None:
        return {seat: Payout("void", bet.staked) for seat, bet in found.round.bets.items()}
    try:
        dealt = [parse_card(card) for card in cards.replace(",", " ").split()]
        return GAMES[found.table.game].payouts_for(found.round, dealt)
    except (ValueError, Refusal) as error:
        raise Invalid({"cards": str(error)}, "query") from None
