"""The exact house edge, found by running the payout code on every deal."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import perm

from casino.cards import RANKS
from casino.red_dog.payouts import PayTable, payout, spread


def ways_to_return(decks: int, pay_table: PayTable) -> dict[int | None, Counter[int]]:
    """By spread: how many deals of three cards give each return on one chip."""
    copies = 4 * decks
    ways: dict[int | None, Counter[int]] = {}
    for cards in product([letter + "c" for letter in RANKS], repeat=3):
        count = copies * (copies - cards[:1].count(cards[1])) * (copies - cards[:2].count(cards[2]))
        ways.setdefault(spread(cards), Counter())[payout(cards, 1, pay_table).returned] += count
    return ways


@lru_cache(maxsize=256)
def gains(decks: int, pay_table: PayTable) -> dict[int | None, Fraction]:
    """By spread: the gain on one chip staked, weighted by the chance of that spread."""
    deals = perm(52 * decks, 3)
    return {
        between: Fraction(sum(count * (returned - 1) for returned, count in ways.items()), deals)
        for between, ways in ways_to_return(decks, pay_table).items()
    }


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
