"""The distribution of the total return of many rounds, and its quantiles.

An 11-to-1 win makes returns so skewed that a normal curve puts both ends of a band wrong. So the
outcomes of a few rounds are enumerated, and those of many go through a saddlepoint approximation.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

from casino.table.odds import Distribution, Odds

SIZES_PER_DOUBLING = 4  # stakes this close are pooled, with their variance kept, to bound memory
# The largest stakes are enumerated if this many of them hold this share of the variance.
MAX_ENUMERATED = 60
MIN_ENUMERATED_SHARE = 0.9
CELLS_PER_SD = 8
NEGLIGIBLE = 2e-5  # of the smallest tail that is asked for; less likely outcomes are dropped
MIN_SCALE = 1e-7  # chips; it keeps a certain outcome from dividing by zero
PRECISION = 0.1  # chips

Term = tuple[Distribution, float, int]  # with the chips at stake, and how many times
Cell = tuple[float, float, float]  # a probability, a deviation from the mean, and a variance

_NORMAL = NormalDist()


class ReturnDistribution:
    """The distribution of the total return of many rounds.

    A round's seats share their cards, so their stakes are added before they are squared.
    """

    def __init__(self) -> None:
        self.expected = 0.0
        # By odds and size of stake: how many stakes there were, and the sum of their squares.
        self._pools: dict[tuple[Distribution, int], tuple[int, float]] = {}

    def add_round(self, odds: Odds, bet: int, raised: int) -> None:
        """Adds a round's stakes.

        A bet is made before any card, and a raise on known cards, so each has its own odds.
        """
        self.expected += bet * odds.bet.mean
        self._add(odds.bet, bet**2)
        if raised:
            assert odds.raised is not None
            self.expected += raised * odds.raised.mean
            # The same card decides the raise and the bet, so their stakes add before squaring.
            self._add(odds.raised, (bet + raised) ** 2 - bet**2)

    def merge(self, other: "ReturnDistribution") -> None:
        self.expected += other.expected
        for key, (count, squares) in other._pools.items():
            self._pool(key, count, squares)

    def quantiles(self, probabilities: Sequence[float]) -> list[float]:
        """For each probability, returns the total that an honest table stays under that often."""
        terms = [
            (distribution, math.sqrt(squares / count), count)
            for (distribution, _), (count, squares) in self._pools.items()
        ]
        terms.sort(key=lambda term: -term[0].variance * term[1] ** 2)
        return [
            self.expected + deviation
            for deviation in _quantile_deviations(tuple(terms), tuple(probabilities))
        ]

    def _add(self, distribution: Distribution, square: int) -> None:
        size_class = round(math.log2(square) / 2 * SIZES_PER_DOUBLING)
        self._pool((distribution, size_class), 1, square)

    def _pool(self, key: tuple[Distribution, int], count: int, squares: float) -> None:
        before = self._pools.get(key, (0, 0.0))
        self._pools[key] = (before[0] + count, before[1] + squares)


@lru_cache(maxsize=4096)  # small tables often have the same stakes, as do a table and its one day
def _quantile_deviations(terms: tuple[Term, ...], probabilities: tuple[float, ...]) -> list[float]:
    """Returns each quantile's distance from the mean. The largest terms must come first."""
    variance = _variance(terms)
    if not variance:
        return [0.0 for _ in probabilities]
    largest, remaining = [], MAX_ENUMERATED
    for distribution, chips, count in terms:
        largest.append((distribution, chips, min(count, remaining)))
        remaining -= min(count, remaining)
    if _variance(largest) >= MIN_ENUMERATED_SHARE * variance:
        smallest_tail = min(min(probability, 1 - probability) for probability in probabilities)
        cells = _enumerate(largest, variance, NEGLIGIBLE * smallest_tail)
        return [_quantile(cells, probability) for probability in probabilities]
    return [_saddlepoint(terms, variance, probability) for probability in probabilities]


def _variance(terms: Sequence[Term]) -> float:
    return sum(distribution.variance * chips**2 * count for distribution, chips, count in terms)


def _enumerate(largest: Sequence[Term], variance: float, negligible: float) -> list[Cell]:
    """Enumerates the outcomes of the largest stakes. The small remainder is taken as normal."""
    width = math.sqrt(variance) / CELLS_PER_SD
    cells: list[Cell] = [(1.0, 0.0, max(0.0, variance - _variance(largest)))]
    for distribution, chips, count in largest:
        steps = [
            (probability, deviation * chips) for probability, deviation in distribution.outcomes
        ]
        for _ in range(count):
            cells = _combine(cells, steps, width, negligible)
    return cells


def _combine(
    cells: list[Cell], steps: list[tuple[float, float]], width: float, negligible: float
) -> list[Cell]:
    """Convolves the cells with one more stake, merging sums that fall in the same cell.

    A merged cell keeps its variance. Beside one huge stake, that is all that is left of the rest.
    """
    moments: dict[int, list[float]] = {}
    for p, mean, spread in cells:
        for q, step in steps:
            index = round((mean + step) / width)
            probability, deviation = p * q, mean + step - index * width
            merged = moments.setdefault(index, [0.0, 0.0, 0.0])
            merged[0] += probability
            merged[1] += probability * deviation
            merged[2] += probability * (spread + deviation * deviation)
    return [
        (p, index * width + first / p, max(0.0, second / p - (first / p) ** 2))
        for index, (p, first, second) in moments.items()
        if p > negligible
    ]


def _quantile(cells: list[Cell], probability: float) -> float:
    """Finds a quantile by bisection, taking each cell as a normal curve."""
    curves = [(p / 2, mean, math.sqrt(2 * spread) + MIN_SCALE) for p, mean, spread in cells]
    low = min(mean - 5 * scale for _, mean, scale in curves)
    high = max(mean + 5 * scale for _, mean, scale in curves)
    while high - low > PRECISION and (middle := (low + high) / 2) not in (low, high):
        below = sum(half * math.erfc((mean - middle) / scale) for half, mean, scale in curves)
        low, high = (middle, high) if below < probability else (low, middle)
    return (low + high) / 2


def _saddlepoint(terms: Sequence[Term], variance: float, probability: float) -> float:
    """Returns a quantile's deviation from the mean, by a saddlepoint approximation.

    It finds the tilt at which Barndorff-Nielsen's r* reaches the normal quantile.
    """
    target = _NORMAL.inv_cdf(probability)
    tilt = target / math.sqrt(variance)
    for _ in range(50):
        deviation, reached = _tilted(terms, tilt)
        if abs(reached - target) < 1e-4:
            break
        tilt *= max(0.5, min(2.0, target / reached)) ** 0.7
    return deviation


def _tilted(terms: Sequence[Term], tilt: float) -> tuple[float, float]:
    """The sum's mean under an exponential tilt, and the normal score of that sum."""
    cumulant = mean = variance = 0.0
    for distribution, chips, count in terms:
        exponents = [tilt * chips * deviation for _, deviation in distribution.outcomes]
        top = max(exponents)  # taken out of each, or exp overflows
        weights = [
            (p * math.exp(exponent - top), chips * deviation)
            for exponent, (p, deviation) in zip(exponents, distribution.outcomes, strict=True)
        ]
        total = sum(weight for weight, _ in weights)
        centre = sum(weight * x for weight, x in weights) / total
        cumulant += count * (top + math.log(total))
        mean += count * centre
        variance += count * sum(weight * (x - centre) ** 2 for weight, x in weights) / total
    root = math.copysign(math.sqrt(2 * (tilt * mean - cumulant)), tilt)
    return mean, root + math.log(tilt * math.sqrt(variance) / root) / root
