"""Tests a report's samples, so that an honest casino has a finding in 1% of reports at most.

It is a weighted Bonferroni correction, which holds however the tests depend on each other. The 1%
is split between four families of tests, and evenly within each. A family with no test takes none.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from service.reports.content import Row
from service.reports.returns.samples import CardSample, ReturnSample, Samples

FALSE_ALARM_RATE = 0.01
POOL_WEIGHT, TABLE_WEIGHT = 2, 1  # the tables share one generator, so a fault is likely in all


class Alarm(NamedTuple):
    """A finding, with the row that it is about."""

    code: str
    detail: str
    row: Row


def find_alarms(samples: Samples) -> Iterator[Alarm]:
    """Runs every test, and adds `threshold` and `finding` to each row that it tests."""
    tables = [each for _, each in sorted(samples.table_returns.items()) if each.tally.has_bands]
    by_chance = [each for each in tables if each.tally.distribution.expected]
    pools = _return_pools(samples)
    table_cards = _card_tests([each for _, each in sorted(samples.table_cards.items())])
    pool_cards = _card_tests(_card_pools(samples))
    for_pool, for_table, for_pool_cards, for_table_cards = _thresholds(
        (len(pools), POOL_WEIGHT),
        (len(by_chance), TABLE_WEIGHT),
        (len(pool_cards), POOL_WEIGHT),
        (len(table_cards), TABLE_WEIGHT),
    )
    for sample in pools:
        yield from _test_return(sample, for_pool)
    for sample in tables:
        yield from _test_return(sample, for_table if sample.tally.distribution.expected else None)
    for cards, row in pool_cards:
        yield from _test_cards(cards, row, for_pool_cards)
    for cards, row in table_cards:
        yield from _test_cards(cards, row, for_table_cards)


def _thresholds(*families: tuple[int, int]) -> list[float]:
    """Takes each family's number of tests and weight, and returns its tests' significance level."""
    total = sum(weight for size, weight in families if size)
    return [FALSE_ALARM_RATE * weight / total / size if size else 0 for size, weight in families]


def _return_pools(samples: Samples) -> list[ReturnSample]:
    """The pools in which chance has a part, without those that only repeat another sample."""

    def repeats_a_table(pool: ReturnSample) -> bool:
        only_table = samples.table_returns[min(pool.tables)]
        return len(pool.tables) == 1 and only_table.tally.rounds == pool.tally.rounds

    pools = [
        each for _, each in sorted(samples.pool_returns.items()) if each.tally.distribution.expected
    ]
    tested = [pool for pool in pools if not repeats_a_table(pool)]
    for currency, whole in sorted(samples.currency_returns.items()):
        parts = [pool for pool in pools if pool.about["currency"] == currency]
        tables = {table for pool in parts for table in pool.tables}
        if len(parts) > 1 and len(tables) > 1 and whole.tally.has_bands:
            tested.append(whole)
    return tested


def _card_pools(samples: Samples) -> list[CardSample]:
    def repeats_a_table(pool: CardSample) -> bool:
        only_table = samples.table_cards[min(pool.tables)]
        return len(pool.tables) == 1 and only_table.cards.count == pool.cards.count

    pools = (each for _, each in sorted(samples.pool_cards.items()))
    return [pool for pool in pools if pool.tables and not repeats_a_table(pool)]


def _card_tests(samples: Sequence[CardSample]) -> list[tuple[CardSample, Row]]:
    return [(sample, row) for sample in samples for row in sample.rows if "p_value" in row]


def _test_return(sample: ReturnSample, threshold: float | None) -> Iterator[Alarm]:
    """Yields an alarm if the return is less likely than the threshold.

    With no threshold, chance has no part in the return, and it must be exactly as expected.
    """
    row = sample.row
    row |= {"threshold": threshold and _rounded(threshold), "finding": False}
    if row.get("outside") != 99:  # the band that decides is at least as wide
        return
    low = high = row["low_99"]
    if threshold:
        low, high = sample.tally.quantiles((threshold / 2, 1 - threshold / 2))
    if low <= row["returned"] <= high:
        return
    row["finding"] = True
    detail = (
        f"{sample.name} returned {row['rtp']:.2%} of the stakes over {row['rounds']:,} rounds. "
    )
    if threshold:
        band = f"{low / row['staked']:.2%} and {high / row['staked']:.2%}"
        detail += f"All but 1 in {1 / threshold:,.0f} honest results lie between {band}."
    else:
        detail += f"Its terms give exactly {row['expected_rtp']:.2%}."
    yield Alarm("return_too_low" if row["returned"] < low else "return_too_high", detail, row)


def _test_cards(sample: CardSample, row: Row, threshold: float) -> Iterator[Alarm]:
    row |= {"threshold": _rounded(threshold), "finding": row["p_value"] < threshold}
    if row["finding"]:
        detail = (
            f"The {row['cards']:,} cards of {sample.name} are uneven by {row['by']} "
            f"(p = {row['p_value']}). The furthest out is {row['furthest']}."
        )
        yield Alarm("cards_uneven", detail, row)


def _rounded(chance: float) -> float:
    return float(f"{chance:.3g}")
