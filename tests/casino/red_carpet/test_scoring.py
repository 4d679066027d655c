from collections import Counter
from itertools import combinations, permutations

import pytest

from casino.red_carpet.scoring import PACK, Score, best_four, score, score_hand
from casino.refusals import Refusal
from tests.casino.red_carpet.kit import vectors

VECTORS = vectors("red_carpet")
USUAL, ANY_RED = "red_aces_and_sevens", "any_red_two_pair"


@pytest.mark.parametrize("example", VECTORS["worked_examples"], ids=lambda each: each["cards"])
def test_a_worked_example_scores_the_same_in_any_order(example):
    for cards in permutations(example["cards"].split()):
        assert score(cards, USUAL) == Score(cards, example["combination"], example["points"])


def test_all_hands_add_up_to_the_known_totals():
    scores = [score(four, USUAL) for four in combinations(PACK, 4)]
    assert VECTORS["all_hands"] == {
        "count": len(scores),
        "points_total": sum(each.points for each in scores),
        "by_combination": Counter(each.combination for each in scores),
    }


@pytest.mark.parametrize(
    ("cards", "carpet", "combination", "points"),
    [
        ("7h 9h Jh Ah", USUAL, "high_card", 11),  # a flush is nothing
        ("Ac 7d 8h 9s", USUAL, "high_card", 10),  # the ace is never low
        ("7c 7d 9h Ts", USUAL, "pair", 12),  # spans four ranks, but is no straight
        ("Ah As 7h 7d", USUAL, "two_pair", 24),
        ("Kh Kd 9h 9d", USUAL, "two_pair", 20),
        ("Kh Kd 9h 9d", ANY_RED, "red_carpet", 100),
        ("Kh Kd 9h 9s", ANY_RED, "two_pair", 20),
        ("Kh Kd 9h 8d", ANY_RED, "pair", 16),
    ],
)
def test_near_misses_score_as_what_they_are(cards, carpet, combination, points):
    four = tuple(cards.split())
    assert score(four, carpet) == Score(four, combination, points)


def test_among_equal_fours_the_first_in_pack_order_is_best():
    held = ["Ts", "9s", "8h", "7h", "Tc", "9d", "8d", "7s"]
    assert best_four(held, USUAL) == Score(("Tc", "8d", "9d", "7h"), "straight", 24)


def test_a_hand_of_four_to_eight_cards_scores_its_best_four():
    carpet = Score(("7d", "Ad", "7h", "Ah"), "red_carpet", 100)
    cards = ["Ah", "Ad", "7h", "7d", "As", "Ac", "Kd", "Kh"]
    assert [score_hand(cards[:size]) for size in range(4, 9)] == [carpet] * 5


@pytest.mark.parametrize(
    ("cards", "code", "pointer"),
    [
        ("Ah Ad 7h", "invalid_value", "/cards"),
        (" ".join(PACK[:9]), "invalid_value", "/cards"),
        ("Ah Ad 6h 7d", "invalid_value", "/cards/2"),
        ("Ah Ad 7h 7d Ad", "duplicate_card", "/cards/4"),
    ],
)
def test_what_is_no_hand_is_refused_with_a_pointer(cards, code, pointer):
    with pytest.raises(Refusal) as refused:
        score_hand(cards.split())
    assert (refused.value.code, refused.value.pointer) == (code, pointer)


def test_a_hand_is_scored_under_the_carpet_that_is_asked_for():
    cards = ["Kh", "Kd", "9h", "9d"]
    assert (score_hand(cards).points, score_hand(cards, ANY_RED).points) == (20, 100)


@pytest.mark.parametrize(
    ("cards", "detail"),
    [("Ah Ad 7h", "Must be 4 to 8 cards."), ("Ah Ad 6h 7d", "Red Carpet's cards are 7 to ace.")],
)
def test_what_is_no_hand_is_told_what_a_hand_is(cards, detail):
    with pytest.raises(Refusal) as refused:
        score_hand(cards.split())
    assert refused.value.detail == detail
