import math
import random
from fractions import Fraction
from statistics import NormalDist

import pytest

from casino.cards import pack
from casino.red_dog.odds import odds_by_spread
from casino.red_dog.payouts import PayTable
from service.reports.returns.distribution import ReturnDistribution
from service.reports.returns.frequencies import Frequencies, chi_square_tail
from tests.service.reports.kit import SHOE, simulate

ODDS = odds_by_spread(6, PayTable())
BET = ODDS[None].bet


def test_never_raising_is_expected_to_cost_the_published_edge():
    row = simulate(random.Random(1), 100, play="never")
    assert row["expected_rtp"] == round(float(1 - Fraction(3841, 48205)), 6) == 0.920319


def test_optimal_raises_are_expected_to_cost_the_published_edge():
    chance, deals = ReturnDistribution(), 0
    for first in range(13):
        for second in range(13):
            ways, between = 24 - (first == second), abs(first - second) - 1
            chance.add_round(ODDS[between if between >= 0 else None], ways, ways * (between >= 7))
            deals += ways
            chance.expected -= ways * (between >= 7)
    assert 1 - chance.expected / deals == pytest.approx(17533 / 626665)


@pytest.mark.parametrize("seats", [1, 7])
def test_honest_tables_fall_outside_the_bands_as_often_as_they_should(seats):
    rng = random.Random(seats)
    outside = [simulate(rng, 80, seats).get("outside") for _ in range(600)]
    assert 2 <= outside.count(99) <= 12
    assert 18 <= outside.count(99) + outside.count(95) <= 43


def test_one_huge_stake_among_small_ones_does_not_narrow_the_band():
    chance = ReturnDistribution()
    for bet in (10_000, *[10] * 99):
        chance.add_round(ODDS[5], bet, 0)
    # The lower edge is where the huge one is lost, and the small ones do badly too.
    lost = min(BET.outcomes, key=lambda outcome: outcome[1])[0]
    small = NormalDist(990 * BET.mean, 10 * math.sqrt(99 * BET.variance))
    assert chance.quantiles([0.005]) == pytest.approx([small.inv_cdf(0.005 / lost)], rel=0.02)


@pytest.mark.parametrize("rounds", [1, 20, 150])
def test_a_band_agrees_with_the_exact_distribution(rounds):
    law = {round(off + BET.mean): chance for chance, off in BET.outcomes}
    exact = {0: 1.0}
    for _ in range(rounds):
        before, exact = exact, {}
        for total, p in before.items():
            for returned, q in law.items():
                exact[total + returned] = exact.get(total + returned, 0) + p * q
    row = simulate(random.Random(0), rounds, play="never", bets=(100,))
    below = sum(p for total, p in exact.items() if total * 100 < row["low_99"])
    above = sum(p for total, p in exact.items() if total * 100 > row["high_99"])
    assert max(below, above) < 0.006
    assert rounds == 1 or min(below, above) > 0.002


def test_seven_seats_on_the_same_cards_have_the_band_of_one_seat_with_all_their_chips():
    seven = simulate(random.Random(0), 200, seats=7, play="never")
    one = simulate(random.Random(0), 200, seats=1, play="never")
    assert seven["high_99"] == pytest.approx(7 * one["high_99"], abs=7)


def test_a_shoe_without_its_twos_and_aces_is_caught():
    shoe = [card for card in SHOE if card[0] not in "2A"]
    assert simulate(random.Random(2), 8000, shoe=shoe)["outside"] == 99


@pytest.mark.parametrize("redeal", ["win", "loss"])
def test_crooked_dealing_is_caught_in_either_direction(redeal):
    row = simulate(random.Random(2), 5000, redeal=redeal)
    assert row["outside"] == 99
    assert (row["returned"] < row["expected"]) == (redeal == "win")


def test_stakes_from_one_chip_to_the_greatest_give_an_ordered_band():
    rng = random.Random(3)
    for rounds in (1, 2, 61, 70, 300):
        row = simulate(rng, rounds, play="always", bets=(1, 1000, 10**12))
        assert 0 <= row["low_99"] <= row["low_95"] <= row["high_95"] <= row["high_99"]


def p_values(shoe):
    rng, cards = random.Random(4), Frequencies(pack())
    for _ in range(3000):
        cards.add(rng.sample(shoe, 3), 6)
    assert math.fsum(row["expected_count"] for row in cards.rows()) == pytest.approx(9000, abs=1)
    return {row["by"]: row["p_value"] for row in cards.tests()}


def test_card_frequencies_pass_an_honest_shoe_and_catch_one_short_of_eights():
    assert min(p_values(SHOE).values()) > 0.01
    assert p_values([card for card in SHOE if card != "8h"])["rank"] < 0.001


@pytest.mark.parametrize(("statistic", "freedom"), [(11.345, 3), (26.217, 12), (77.386, 51)])
def test_chi_square_tails_match_the_printed_tables(statistic, freedom):
    assert chi_square_tail(statistic, freedom) == pytest.approx(0.01, abs=1e-5)
