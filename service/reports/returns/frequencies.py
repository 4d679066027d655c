"""How often each card came, against how often it should have."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from casino.cards import Card
from service.reports.content import Row

LEAST_EXPECTED = 5  # in every class, or the chi-square approximation does not hold
PARTS = {"rank": slice(0, 1), "suit": slice(1, 2), "card": slice(0, 2)}  # of a card's name


class Frequencies:
    def __init__(self, deck: Sequence[Card]) -> None:
        self.count = 0
        self._deck = tuple(deck)
        self._seen = dict.fromkeys(deck, 0)
        # A card's expected count is the first of these, less what it missed by being out already.
        self._expected_if_in_shoe = 0.0
        self._missed = dict.fromkeys(deck, 0.0)

    def add(self, cards: Sequence[Card], decks: int) -> None:
        """Counts cards drawn from a fresh shoe, and the chance that each card had at each draw."""
        self.count += len(cards)
        for place, card in enumerate(cards):
            left = len(self._seen) * decks - place
            self._seen[card] += 1
            self._expected_if_in_shoe += decks / left
            for earlier in cards[:place]:
                self._missed[earlier] += 1 / left

    def rows(self) -> Iterator[Row]:
        for card, seen in self._seen.items():
            yield {"card": card, "count": seen, "expected_count": round(self._expected(card), 2)}

    def tests(self) -> Iterator[Row]:
        """Yields a row for the ranks, the suits and the cards. With too few, it has no p value."""
        for by, part in PARTS.items():
            row: Row = {"by": by, "cards": self.count}
            if self.count >= LEAST_EXPECTED * _class_count(self._deck, by):
                seen, expected = Counter[str](), defaultdict[str, float](float)
                for card, count in self._seen.items():
                    seen[card[part]] += count
                    expected[card[part]] += self._expected(card)
                if min(expected.values()) >= LEAST_EXPECTED:
                    row |= _goodness_of_fit(seen, expected)
            yield row

    def _expected(self, card: Card) -> float:
        return self._expected_if_in_shoe - self._missed[card]


@cache
def _class_count(deck: tuple[Card, ...], by: str) -> int:
    return len({card[PARTS[by]] for card in deck})


def _goodness_of_fit(seen: Counter[str], expected: Mapping[str, float]) -> Row:
    """Compares the counts with those expected, by the G-test with Williams's correction.

    With many tables, thresholds are so small that Pearson's statistic would pass them too often.
    """
    parts = {
        name: (seen[name] - expected_count) ** 2 / expected_count
        for name, expected_count in expected.items()
    }
    g = 2 * sum(count * math.log(count / expected[name]) for name, count in seen.items() if count)
    g /= 1 + (len(expected) + 1) / (6 * seen.total())
    return {
        "chi_square": round(sum(parts.values()), 2),
        "g": round(g, 2),
        "p_value": float(f"{chi_square_tail(g, len(expected) - 1):.3g}"),
        "furthest": max(parts, key=parts.__getitem__),
    }


def chi_square_tail(statistic: float, degrees: int) -> float:
    """Returns the p value of a statistic, by the finite series for whole degrees of freedom."""
    half, odd = statistic / 2, degrees % 2
    if half <= 0:
        return 1.0
    powers = (step + odd / 2 for step in range(degrees // 2))
    series = sum(math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, series + (math.erfc(math.sqrt(half)) if odd else 0))
