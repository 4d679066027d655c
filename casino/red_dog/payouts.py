"""What a Red Dog stake returns."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from casino.cards import Card, rank
from casino.table.state import Payout

Odds = Annotated[int, Meta(ge=1, le=100)]


class PayTable(Struct, frozen=True, forbid_unknown_fields=True):
    """Winnings for each chip staked."""

    spread_1: Odds = 5
    spread_2: Odds = 4
    spread_3: Odds = 2
    spread_4_plus: Odds = 1
    three_of_a_kind: Odds = 11

    @property
    def by_spread(self) -> tuple[int, ...]:
        return (self.spread_1, self.spread_2, self.spread_3, self.spread_4_plus)


def spread(cards: Sequence[Card]) -> int | None:
    """How many ranks lie strictly between the first two cards; None for a pair."""
    gap = abs(rank(cards[0]) - rank(cards[1]))
    return gap - 1 if gap else None


def odds(cards: Sequence[Card], pay_table: PayTable) -> int | None:
    """What a win on the first two cards pays; None when they are consecutive."""
    between = spread(cards)
    if between is None:
        return pay_table.three_of_a_kind
    return pay_table.by_spread[min(between, 4) - 1] if between else None


def payout(cards: Sequence[Card], staked: int, pay_table: PayTable) -> Payout:
    pays = odds(cards, pay_table)
    if pays is None:
        return Payout("push", staked)
    low, high = sorted((rank(cards[0]), rank(cards[1])))
    third = rank(cards[2])
    if low < third < high or low == third == high:
        return Payout("win", staked * (pays + 1))
    return Payout("push", staked) if low == high else Payout("loss", 0)
