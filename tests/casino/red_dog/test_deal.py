"""The rules of the game, which hold whether the cards are shuffled or come from a croupier."""

from functools import partial

import pytest

from casino.postings import Posting
from casino.red_dog.moves import BetStood, CardsDealt
from casino.table.events import PayoutMade
from tests.casino.kit import START, names, refusal
from tests.casino.red_dog import kit
from tests.casino.red_dog.kit import Bet, LetStand, Raise, Stand, Withdraw


@pytest.fixture(params=["shuffled", "croupier"])
def dealing(request):
    return request.param


@pytest.fixture
def red_dog(dealing):
    return partial(kit.red_dog, dealing=dealing)


@pytest.fixture
def raising(dealing):
    return partial(kit.raising, dealing=dealing)


def ending(table):
    record = table.view()["last_round"]
    return " ".join(record["cards"]), record["results"][0]["outcome"]


@pytest.mark.parametrize("cards", ["5c 6d", "6d 5c", "Kh As"])
def test_consecutive_cards_push_with_no_raise_and_no_third_card(red_dog, cards):
    table = red_dog(cards=cards, stacks={"ann": 100})
    table.play("ann", Bet(100))
    assert (table.stack("ann"), ending(table)) == (100, (cards, "push"))


@pytest.mark.parametrize(
    ("cards", "outcome", "stack"),
    [("8c 8d 8s", "win", 2100), ("8c 8c 8c", "win", 2100), ("8c 8d 9s", "push", 1000)],
)
def test_a_pair_wins_eleven_to_one_on_three_of_a_kind_or_pushes(red_dog, cards, outcome, stack):
    table = red_dog(cards=cards, stacks={"ann": 1000})
    table.play("ann", Bet(100))
    assert (table.stack("ann"), ending(table)) == (stack, (cards, outcome))


@pytest.mark.parametrize(
    ("cards", "spread", "odds"),
    [
        ("4h 6s 5c", 1, 5),
        ("7h 4s 6c", 2, 4),
        ("4h 8s 5c", 3, 2),
        ("4h 9s 8c", 4, 1),
        ("Ah 2s Kc", 11, 1),
    ],
)
def test_a_third_card_between_pays_bet_and_raise_by_the_spread(red_dog, cards, spread, odds):
    table = red_dog(cards=cards, stacks={"ann": 1000})
    table.play("ann", Bet(100))
    round = table.view()["round"]
    assert (round["spread"], round["pays"]) == (spread, odds)
    table.play("ann", Raise(50))
    assert (table.stack("ann"), table.house) == (1000 + 150 * odds, -150 * odds)


@pytest.mark.parametrize("third", ["Qd", "4d", "3c", "Ac"])
def test_a_third_card_on_or_outside_the_end_cards_loses_bet_and_raise(red_dog, third):
    table = red_dog(cards=f"4h Qs {third}", stacks={"ann": 1000})
    table.play("ann", Bet(100), Raise(50))
    assert (table.stack("ann"), table.house) == (850, 150)


@pytest.mark.parametrize(
    ("cards", "moves"),
    [
        (
            "4h 6s 5c",
            [("stake:main:ann", "stack:main:ann", 10), ("house:main", "stack:main:ann", 50)],
        ),
        ("4h 6s 7c", [("stake:main:ann", "house:main", 10)]),
        ("4h 5s", [("stake:main:ann", "stack:main:ann", 10)]),
    ],
)
def test_the_house_funds_a_win_takes_a_loss_and_stays_out_of_a_push(red_dog, cards, moves):
    table = red_dog(cards=cards, stacks={"ann": 10})
    table.play("ann", Bet(10))
    [payout] = table.events(PayoutMade)
    assert payout.postings == tuple(Posting(*move, "EUR") for move in moves)


def test_a_table_pays_by_its_own_pay_table(red_dog):
    table = red_dog(cards="4h 4s 4c", pay_table={"three_of_a_kind": 9})
    table.play("ann", Bet(100))
    assert table.stack("ann") == 1900


@pytest.mark.parametrize(
    ("stack", "amount", "code"),
    [
        (1000, 101, "raise_out_of_range"),
        (1000, 0, "raise_out_of_range"),
        (130, 31, "insufficient_funds"),
    ],
)
def test_a_raise_is_from_one_up_to_the_bet_and_the_stack(red_dog, stack, amount, code):
    table = red_dog(cards="4h Qs 9c", stacks={"ann": stack})
    table.play("ann", Bet(100))
    assert refusal(table.play, "ann", Raise(amount)) == code


def test_a_raise_is_not_bound_by_the_limits_on_a_bet(raising):
    table = raising(min_bet=100, max_bet=100)
    table.play("ann", Raise(1))
    table.play("bob", Raise(100))
    assert (table.stack("ann"), table.stack("bob")) == (1101, 1200)


def test_a_top_up_can_pay_for_a_raise(red_dog):
    table = red_dog(cards="4h Qs 9c", stacks={"ann": 101})
    table.play("ann", Bet(100))
    table.buy_in("ann", 99)
    table.play("ann", Raise(100))
    assert table.stack("ann") == 400


@pytest.mark.parametrize("first", [Raise(1), Stand()], ids=["raise", "stand"])
def test_a_bettor_answers_once_and_the_third_card_waits_for_all(raising, first):
    table = raising()
    table.play("ann", first)
    assert refusal(table.play, "ann", Raise(1)) == "already_answered"
    assert refusal(table.play, "ann", Stand()) == "already_answered"
    assert table.view()["round"]["cards"] == ["4h", "Qs"]


def test_only_a_bettor_answers_and_only_after_two_cards(red_dog):
    table = red_dog(cards="4h Qs 9c", stacks={"ann": 1000, "bob": 1000})
    table.play("ann", Bet(100))
    assert refusal(table.play, "ann", Raise(1)) == "not_your_turn"
    table.expire()
    assert refusal(table.play, "bob", Stand()) == "no_bet"


def test_an_empty_stack_is_charged_once_and_never_asked_to_raise(red_dog):
    table = red_dog(cards="4h Qs 2c", stacks={"ann": 100})
    table.play("ann", Bet(100))
    assert table.events(BetStood) == [BetStood(1, 1, "ann", "rule")]
    assert (table.stack("ann"), table.house, table.offers("ann")) == (0, 100, {})


def test_a_late_raise_is_refused_and_the_seat_stands_by_timeout(raising):
    table = raising()
    table.now = START + 14_999
    table.play("ann", Raise(100))
    table.now = START + 15_001
    assert refusal(table.play, "bob", Raise(100)) == "round_over"
    assert table.events(BetStood) == [BetStood(1, 2, "bob", "timeout")]
    assert (table.stack("ann"), table.stack("bob")) == (1200, 1100)


def test_a_deadline_fired_twice_deals_one_third_card_and_pays_once(red_dog):
    table = red_dog(cards="4h Qs 9c")
    table.play("ann", Bet(10))
    table.expire()
    assert table.tick() == []
    assert refusal(table.play, "ann", Stand(), round=1) == "round_over"
    assert [card for dealt in table.events(CardsDealt) for card in dealt.cards] == [
        "4h",
        "Qs",
        "9c",
    ]
    assert (len(table.events(PayoutMade)), table.stack("ann")) == (1, 1010)


def test_every_bettor_gets_a_payout_event_and_the_same_commit_opens_the_next_round(raising):
    table = raising("4h Qs 2c")
    table.expire()
    last = names(table.commits[-1].events)[-4:]
    assert last == ["payout.made", "payout.made", "round.settled", "round.opened"]


@pytest.mark.parametrize("cards", ["5c 6d", "5c 5d 9h"])
def test_after_a_push_the_bet_may_stand_but_only_by_the_players_own_action(red_dog, cards):
    table = red_dog(cards=cards, deal_when_all_bet=False)
    table.play("ann", Bet(100, "old"))
    table.expire()
    assert (table.stack("ann"), table.round.bets) == (1000, {})
    assert table.offers("ann")["let_stand"]["amount"] == 100
    [placed, _] = table.play("ann", LetStand("new"))
    assert (placed.amount, placed.client_seed, table.stack("ann")) == (100, "new", 900)


def test_a_bet_stands_only_in_the_next_round_and_in_place_of_another_bet(red_dog):
    table = red_dog(cards="5c 6d", stacks={"ann": 1000, "bob": 1000})
    table.play("ann", Bet(100))
    table.expire()
    assert refusal(table.play, "bob", LetStand()) == "no_push"
    assert refusal(table.play, "ann", Bet(5), LetStand()) == "no_push"
    table.play("ann", Withdraw(), LetStand())
    table.void()
    assert refusal(table.play, "ann", LetStand()) == "no_push"


@pytest.mark.parametrize("cards", ["4h Qs 9c", "4h Qs 2c"])
def test_a_won_or_lost_bet_cannot_stand(red_dog, cards):
    table = red_dog(cards=cards)
    table.play("ann", Bet(100), Stand())
    assert refusal(table.play, "ann", LetStand()) == "no_push"


def test_a_bet_cannot_stand_on_a_smaller_stack(red_dog):
    table = red_dog(cards="5c 6d")
    table.play("ann", Bet(100))
    table.cash_out("ann")
    table.buy_in("ann", 99)
    assert refusal(table.play, "ann", LetStand()) == "insufficient_funds"
