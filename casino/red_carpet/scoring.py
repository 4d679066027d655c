"""What four cards score, and which four of a hand score most."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from msgspec import Struct

from casino.cards import Card, pack, rank
from casino.refusals import INVALID_VALUE, Reason, Refusal

PACK = pack(ranks="789TJQKA")
HAND_SIZE = 8
SHOWN_SIZE = 4
CARD_POINTS = {7: 2, 8: 2, 9: 2, 10: 2, 11: 3, 12: 3, 13: 3, 14: 4}  # by rank
RED_CARPET_POINTS = 100

Carpet = Literal["red_aces_and_sevens", "any_red_two_pair"]
Combination = Literal[
    "high_card",
    "pair",
    "two_pair",
    "three_of_a_kind",
    "straight",
    "straight_flush",
    "four_of_a_kind",
    "red_carpet",
]

DUPLICATE_CARD = Reason("duplicate_card", "A card is named twice.")

# By the sum, over the four cards, of how many share that card's rank.
_SETS: dict[int, Combination] = {6: "pair", 8: "two_pair", 10: "three_of_a_kind"}


class Score(Struct, frozen=True):
    cards: tuple[Card, ...]
    combination: Combination
    points: int


def score(cards: tuple[Card, ...], carpet: Carpet) -> Score:
    """Of exactly four cards."""
    ranks = [rank(card) for card in cards]
    copies = [ranks.count(each) for each in ranks]
    points = [CARD_POINTS[each] for each in ranks]
    if copies[0] == 4:
        return Score(cards, "four_of_a_kind", 5 * sum(points))
    combination = _SETS.get(sum(copies))
    if combination == "two_pair" and _is_carpet(cards, carpet):
        return Score(cards, "red_carpet", RED_CARPET_POINTS)
    if combination:
        # A pair counts twice, and three of a kind three times.
        weighted = (count * each for count, each in zip(copies, points, strict=True))
        return Score(cards, combination, sum(weighted))
    if max(ranks) - min(ranks) > 3:
        return Score(cards, "high_card", sum(points))
    if len({card[1] for card in cards}) == 1:
        return Score(cards, "straight_flush", 5 * sum(points))
    return Score(cards, "straight", 3 * sum(points))


def best_four(cards: Sequence[Card], carpet: Carpet) -> Score:
    """Among equals, the first combination of the cards in unshuffled pack order."""
    fours = combinations(sorted(cards, key=PACK.index), SHOWN_SIZE)
    return max((score(four, carpet) for four in fours), key=lambda scored: scored.points)


def score_hand(cards: Sequence[Card], carpet: Carpet = "red_aces_and_sevens") -> Score:
    """`best_four` of a request's `cards`, which may be no hand at all."""
    if not SHOWN_SIZE <= len(cards) <= HAND_SIZE:
        raise Refusal(INVALID_VALUE, f"Must be {SHOWN_SIZE} to {HAND_SIZE} cards.", "/cards")
    for index, card in enumerate(cards):
        if card not in PACK:
            raise Refusal(INVALID_VALUE, "Red Carpet's cards are 7 to ace.", f"/cards/{index}")
    require_distinct(cards)
    return best_four(cards, carpet)


def require_distinct(cards: Sequence[Card]) -> None:
    for index, card in enumerate(cards):
        if card in cards[:index]:
            raise Refusal(DUPLICATE_CARD, pointer=f"/cards/{index}")


def _is_carpet(two_pair: Sequence[Card], carpet: Carpet) -> bool:
    red = all(card[1] in "dh" for card in two_pair)
    return red and (carpet == "any_red_two_pair" or {card[0] for card in two_pair} == {"A", "7"})
