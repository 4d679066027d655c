import msgspec
import pytest

from casino.postings import Posting
from casino.red_dog.game import RedDog
from casino.refusals import Refusal
from casino.table.actions import Action, Offer
from casino.table.events import BettingClosed
from casino.table.reasons import BET_OUT_OF_RANGE
from tests.casino.kit import START, PureTable, names, refusal
from tests.casino.red_dog.kit import Bet, Withdraw, raising, red_dog

TWO = {"ann": 1000, "bob": 1000}


class NeedsTwo(RedDog):
    min_players = 2


class Foreign(Action, frozen=True, tag="foreign"):
    pass


def test_a_stake_leaves_the_stack_in_the_commit_that_records_it():
    table = red_dog(stacks=TWO)
    placed = table.play("ann", Bet(100))[0]
    assert placed.postings == (Posting("stack:main:ann", "stake:main:ann", 100, "EUR"),)
    assert (table.stack("ann"), table.state.chips_of("ann")) == (900, 1000)


@pytest.mark.parametrize("second", [1, 600, 1000])
def test_a_second_bet_replaces_the_first_and_may_use_its_chips(second):
    table = red_dog(stacks=TWO)
    table.play("ann", Bet(600), Bet(second))
    assert (table.stack("ann"), table.round.bets[1].amount) == (1000 - second, second)


def test_a_withdrawn_bet_is_back_in_the_stack():
    table = red_dog(stacks=TWO)
    table.play("ann", Bet(100), Withdraw())
    assert table.stack("ann") == 1000
    assert refusal(table.play, "ann", Withdraw()) == "no_bet"


@pytest.mark.parametrize(
    ("stack", "amount", "code"),
    [
        (1000, 9, "bet_out_of_range"),
        (1000, 101, "bet_out_of_range"),
        (50, 101, "bet_out_of_range"),
        (50, 51, "insufficient_funds"),
        (9, 10, "insufficient_funds"),
    ],
)
def test_a_bet_must_fit_the_limits_and_the_stack(stack, amount, code):
    table = red_dog(stacks={"ann": stack}, min_bet=10, max_bet=100)
    assert refusal(table.play, "ann", Bet(amount)) == code


@pytest.mark.parametrize(
    "amount", [0, -1, 1.5, 5.6e-14, "100", True, None, 10**12 + 1, pytest.param(10**400, id="huge")]
)
def test_an_amount_is_a_whole_number_in_range(amount):
    with pytest.raises(msgspec.ValidationError, match="amount"):
        msgspec.convert({"type": "bet", "amount": amount}, Bet)


@pytest.mark.parametrize("seed", ["", "a" * 65, "a,b", "a:b", "a b", "é", 7])
def test_a_client_seed_cannot_hold_a_separator(seed):
    with pytest.raises(msgspec.ValidationError, match="client_seed"):
        msgspec.convert({"type": "bet", "amount": 1, "client_seed": seed}, Bet)


def test_the_window_starts_with_the_first_bet_and_later_ones_do_not_extend_it():
    table = red_dog("4h Qs 9c", TWO | {"cy": 1000})
    table.wait(1000)
    assert table.view()["round"]["deadline"] is None
    table.play("ann", Bet(100))
    table.wait(14_999)
    table.play("bob", Bet(100), Bet(200))
    assert table.view()["round"]["deadline"] == "2026-01-01T00:00:16.000Z"
    assert table.wait(1)[0] == BettingClosed(1, (), "timeout")
    assert table.stack("cy") == 1000


def test_the_window_stops_when_the_last_bet_is_withdrawn():
    table = red_dog(stacks=TWO)
    table.play("ann", Bet(100), Withdraw())
    assert table.wait(60_000) == []
    table.play("ann", Bet(100))
    assert table.due == table.now + 15_000


def test_a_late_bet_is_refused_even_when_no_timer_has_fired():
    table = red_dog("4h Qs 9c", TWO)
    table.play("ann", Bet(100))
    table.now += 15_000
    assert refusal(table.play, "bob", Bet(100)) == "betting_closed"
    assert refusal(table.play, "ann", Withdraw()) == "betting_closed"


def test_an_outage_costs_one_deadline_and_not_the_next():
    table = red_dog("4h Qs 9c", TWO)
    table.play("ann", Bet(100))
    table.now += 10**8
    table.tick()
    assert (table.round.phase, table.due) == ("raising", table.now + 15_000)


def test_the_deal_starts_at_once_when_every_seated_player_has_bet():
    assert raising().events(BettingClosed) == [BettingClosed(1, (), "rule")]


def test_a_table_may_always_run_the_whole_window():
    table = raising(deal_when_all_bet=False)
    assert (table.round.phase, table.due) == ("betting", START + 15_000)


def test_the_deal_starts_when_the_only_player_yet_to_bet_leaves():
    table = red_dog("4h Qs 9c", TWO)
    table.play("ann", Bet(100))
    table.cash_out("bob")
    assert table.round.phase == "raising"


def test_a_bet_that_finds_no_opponent_is_returned_and_never_played():
    table = PureTable(NeedsTwo(), stacks=TWO)
    table.play("ann", Bet(100))
    assert (table.round.deadline, table.round.waiting_until) == (None, START + 120_000)
    assert table.wait(120_000)[0].by == "timeout"
    table.play("bob", Bet(100))
    assert (table.stack("ann"), list(table.round.bets)) == (1000, [2])


def test_the_window_runs_only_while_there_are_enough_bets():
    table = PureTable(NeedsTwo(), stacks=TWO | {"cy": 5})
    table.play("ann", Bet(100))
    table.wait(1000)
    table.play("bob", Bet(100))
    assert (table.round.deadline, table.round.waiting_until) == (START + 16_000, None)
    table.play("bob", Withdraw())
    assert (table.round.deadline, table.round.waiting_until) == (None, START + 121_000)


def test_an_action_needs_a_seat_the_live_round_and_the_right_game():
    table = red_dog(stacks=TWO)
    table.void()
    assert refusal(table.play, "cy", Bet(1)) == "not_seated"
    assert refusal(table.play, "ann", Bet(1), round=1) == "round_over"
    assert refusal(table.play, "ann", Bet(1), round=0) == "round_not_found"
    assert refusal(table.play, "ann", Bet(1), round=3) == "round_not_found"
    assert refusal(table.play, "ann", Foreign()) == "wrong_game"


def test_an_action_meant_for_an_earlier_choice_is_refused():
    table = red_dog(stacks=TWO)
    earlier = table.offers("ann")["bet"]["decision"]
    table.void()
    current = table.offers("ann")["bet"]["decision"]
    table.play("bob", Bet(5), Withdraw())
    assert refusal(table.play, "ann", Bet(1, decision=earlier)) == "stale_decision"
    assert names(table.play("ann", Bet(1, decision=current)))[0] == "bet.placed"


@pytest.mark.parametrize(
    ("most", "told"), [(50, "It must be from 10 to 50."), (10, "It must be 10.")]
)
def test_a_number_out_of_range_is_told_what_is_allowed(most, told):
    with pytest.raises(Refusal) as refused:
        Offer("bet", 1, 10, most).require(9, BET_OUT_OF_RANGE, BET_OUT_OF_RANGE)
    assert refused.value.detail == f"{BET_OUT_OF_RANGE.text} {told}"
