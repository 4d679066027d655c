"""The exact house edge, found by running the payout code on every deal."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import product

from casino.cards import RANKS
from casino.red_dog.payouts import PayTable, payout, spread


@lru_cache(maxsize=256)
def gains(decks: int, pay_table: PayTable) -> dict[int | None, Fraction]:
    """By spread: the gain on one chip staked, weighted by the chance of that spread."""
    copies, size = 4 * decks, 52 * decks
    totals: Counter[int | None] = Counter()
    for cards in product([letter + "c" for letter in RANKS], repeat=3):
        ways = copies * (copies - cards[:1].count(cards[1])) * (copies - cards[:2].count(cards[2]))
        totals[spread(cards)] += ways * (payout(cards, 1, pay_table).returned - 1)
    deals = size * (size - 1) * (size - 2)
    return {between: Fraction(total, deals) for between, total in totals.items()}


def spreads_worth_raising(decks: int, pay_table: PayTable) -> list[int]:
    return sorted(
        between for between, gain in gains(decks, pay_table).items() if between and gain > 0
    )


def house_edge(decks: int, pay_table: PayTable, raises: Callable[[int], bool]) -> Fraction:
    """Per opening bet, for a player who raises in full on the spreads that `raises` picks."""
    weighted = (
        gain * (2 if between and raises(between) else 1)
        for between, gain in gains(decks, pay_table).items()
    )
    return -sum(weighted, Fraction())


def best_play_edge(decks: int, pay_table: PayTable) -> Fraction:
    return house_edge(decks, pay_table, spreads_worth_raising(decks, pay_table).__contains__)
