import random
from collections import Counter
from functools import reduce
from operator import or_

import msgspec
import pytest

from casino.red_carpet.events import BidPlaced, HandShown, SeatResumed
from casino.red_carpet.scoring import best_four
from casino.table.actions import PlaceBet
from casino.table.events import BetPlaced
from casino.table.offers import TABLE_ACTIONS
from service.demo.bots import choose
from tests.casino.kit import PureTable
from tests.casino.red_carpet.kit import PLAYERS, CarpetTable, match

ANY_RED = "any_red_two_pair"


def move(table, player, rng):
    """Whether the bot did anything. An action that is refused fails the test."""
    action = choose(table.view(player), rng)
    if action:
        assert "decision" in action
        kinds = reduce(or_, TABLE_ACTIONS + table.game.actions)
        table.play(player, msgspec.json.decode(msgspec.json.encode(action), type=kinds))
    return action is not None


def play_rounds(table, rounds, rng):
    while table.number <= rounds:
        moved = [move(table, seat.player, rng) for seat in table.state.seats.values()]
        assert any(moved), "bots never wait for a timeout"


def answer(cards, **settings):
    table = PureTable("red_dog", stacks={"ann": 1000}, **settings)
    table.rig(cards)
    table.play("ann", PlaceBet(100))
    action = choose(table.view("ann"), random.Random(0))
    return action["type"], action.get("amount")


def test_red_dog_raises_in_full_from_a_spread_of_seven():
    answers = [answer(f"2c {high}d") for high in "456789TJQKA"]
    assert answers == [("stand", None)] * 6 + [("raise", 100)] * 5


def test_red_dog_follows_the_tables_own_pay_table():
    assert answer("2c 6d", pay_table={"spread_1": 4, "spread_3": 4, "three_of_a_kind": 1}) == (
        "raise",
        100,
    )


def test_red_dog_bets_within_the_limits_with_a_fresh_seed_each_time():
    table = PureTable("red_dog", stacks={"ann": 9000, "bob": 400}, min_bet=10, max_bet=50)
    play_rounds(table, 20, random.Random(1))
    seeds = [bet.client_seed for bet in table.events(BetPlaced)]
    assert len(set(seeds)) == len(seeds) >= 40


def test_a_bot_waits_when_it_has_bet_has_no_seat_or_has_no_chips():
    table, rng = CarpetTable((1, 2)), random.Random(0)
    table.buy_in("cy", 99)
    assert move(table, "ann", rng)
    assert [move(table, player, rng) for player in ("ann", "cy", "stranger")] == [False] * 3


@pytest.mark.parametrize("players", [2, 3, 4])
def test_red_carpet_bots_finish_a_match_by_bidding(players):
    table = CarpetTable(range(1, players + 1), target_score=80, opening_bid=players - 1)
    play_rounds(table, 1, random.Random(players))
    assert table.state.last_round.status == "settled"
    assert {bid.seat for bid in table.events(BidPlaced)} == set(range(1, players + 1))


def test_red_carpet_selects_the_best_four_under_the_tables_settings():
    table = match(hands=["Kh Kd 9h 9d Ac As 7c 8s", "7d 7h 7s 8c 8d 8h Tc Td"], red_carpet=ANY_RED)
    table.pass_out()
    action = choose(table.view("ann"), random.Random(0))
    assert action["cards"] == list(best_four(["Kh", "Kd", "9h", "9d"], ANY_RED).cards)


def test_red_carpet_resumes_when_it_is_away():
    table = match()
    for _ in range(2):
        table.expire()
        table.bids("2:pass")
    assert move(table, "ann", random.Random(0))
    assert len(table.events(SeatResumed)) == 1


def test_red_carpet_outscores_a_player_who_never_bids():
    table, rng = match(target_score=600), random.Random(0)
    while table.number == 1:
        if not move(table, PLAYERS[1], rng):
            table.bids("2:pass") if table.turn else table.select(2)
    points = Counter()
    for hand in table.events(HandShown):
        points.update({shown.seat: shown.points for shown in hand.shown})
    assert points[1] > 1.25 * points[2]
