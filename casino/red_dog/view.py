"""How a Red Dog round is shown. Every card is face up."""

from typing import Any

from casino.cards import Card
from casino.red_dog.deal import DogRound
from casino.red_dog.payouts import odds, spread
from casino.table.shapes import BetView, RoundRecord, RoundView


class RedDogBet(BetView, frozen=True):
    raised: int
    answered: bool


class RedDogRound(RoundView, frozen=True):
    """`spread` is null before two cards and for a pair. `pays` is the odds of a win."""

    bets: list[RedDogBet]
    cards: tuple[Card, ...]
    spread: int | None
    pays: int | None


class RedDogRecord(RoundRecord, frozen=True):
    cards: tuple[Card, ...]


def round_view(round: DogRound) -> dict[str, Any]:
    cards, answered = round.play.cards, round.play.answered
    return {
        "bets": [
            RedDogBet(seat, bet.amount, bet.raised, seat in answered)
            for seat, bet in round.bets.items()
        ],
        "cards": cards,
        "spread": spread(cards) if len(cards) > 1 else None,
        "pays": odds(cards, round.settings.pay_table) if len(cards) > 1 else None,
    }
