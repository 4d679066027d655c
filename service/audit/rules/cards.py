"""The verifiable shuffle, and what cards are worth."""

import hmac
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, count

from service.audit.rules.stored import Cards

RANKS = "23456789TJQKA"
DECK = tuple(rank + suit for suit in "cdhs" for rank in RANKS)
SHORT_DECK = tuple(card for card in DECK if card[0] in RANKS[5:])
RANK = {card: RANKS.index(card[0]) for card in DECK}
_POINTS = {"A": 4, "K": 3, "Q": 3, "J": 3}


def words(seed: bytes, round_id: str, hand: int, client_seeds: Sequence[str]) -> Iterator[int]:
    for block in count():
        text = f"{round_id}:{hand}:{','.join(client_seeds)}:{block}"
        yield from struct.unpack(">8I", hmac.digest(seed, text.encode(), "sha256"))


def below(stream: Iterator[int], n: int) -> int:
    return next(word for word in stream if word < 2**32 - 2**32 % n) % n


def shuffled(stream: Iterator[int], pack: Cards, wanted: int) -> Cards:
    cards = list(pack)
    for i in range(wanted):
        j = i + below(stream, len(cards) - i)
        cards[i], cards[j] = cards[j], cards[i]
    return tuple(cards[:wanted])


@lru_cache(maxsize=8192)
def score(four: Cards, any_red_two_pair: bool) -> tuple[str, int]:
    """A Red Carpet combination and its points."""
    groups = Counter(card[0] for card in four).most_common()
    shape = [copies for _, copies in groups]
    total = sum(_POINTS.get(card[0], 2) for card in four)
    commonest = _POINTS.get(groups[0][0], 2)
    suits = {card[1] for card in four}
    if shape == [4]:
        return "four_of_a_kind", 5 * total
    if shape == [3, 1]:
        return "three_of_a_kind", total + 6 * commonest
    if shape == [2, 2]:
        if set(four) == {"Ah", "Ad", "7h", "7d"} or (any_red_two_pair and suits == {"d", "h"}):
            return "red_carpet", 100
        return "two_pair", 2 * total
    if shape == [2, 1, 1]:
        return "pair", total + 2 * commonest
    if "".join(card[0] for card in sorted(four, key=RANK.__getitem__)) not in RANKS:
        return "high_card", total
    return ("straight_flush", 5 * total) if len(suits) == 1 else ("straight", 3 * total)


def best_four(held: Sequence[str], any_red_two_pair: bool) -> Cards:
    in_pack_order = [card for card in SHORT_DECK if card in held]
    return max(combinations(in_pack_order, 4), key=lambda four: score(four, any_red_two_pair)[1])
