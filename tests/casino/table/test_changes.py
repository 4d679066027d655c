"""Pausing, closing, voiding and changing settings."""

import pytest

from tests.casino.kit import names, refusal
from tests.casino.red_dog.kit import Bet, Raise, raising, red_dog

THREE = {"ann": 1000, "bob": 1000, "cy": 1000}
CHANGES = [{"status": "paused"}, {"status": "closed"}, {"max_bet": 50}]


def terms(view):
    return {"status": view["status"], **view["settings"]}


def test_a_new_table_opens_its_first_round():
    assert names(red_dog(stacks={}).events()) == ["table.created", "round.opened"]


def test_a_void_returns_every_stake_in_one_commit_and_opens_the_next_round():
    table = red_dog("4h Qs 9c", THREE)
    for player in THREE:
        table.play(player, Bet(100))
    table.play("ann", Raise(50))
    assert names(table.void()) == ["bet.refunded"] * 3 + ["round.voided", "round.opened"]
    assert ([table.stack(player) for player in THREE], table.house) == ([1000] * 3, 0)
    results = table.view()["last_round"]["results"]
    assert [(r["outcome"], r["returned"]) for r in results] == [
        ("void", n) for n in (150, 100, 100)
    ]


def test_a_void_names_its_reason_and_author_and_reveals_the_seed():
    table = raising()
    seed = table.entropy.open(table.round.sealed_seed).hex()
    table.void("Wrong shoe.")
    record = table.view()["last_round"]
    assert (record["status"], record["server_seed"]) == ("voided", seed)
    assert record["void"] == {"reason": "Wrong shoe.", "author": "pit-boss"}


def test_a_void_can_keep_a_seed_that_may_be_live_elsewhere():
    table = raising()
    table.void(reveal=False)
    assert table.view()["last_round"]["server_seed"] is None


def test_a_round_is_paid_or_refunded_never_both():
    paid, refunded = raising(), raising()
    paid.now += 15_000
    assert refusal(paid.void, round=1) == "round_over"
    refunded.void()
    assert refusal(refunded.void, round=1) == "round_over"
    assert refunded.wait(15_000) == []
    assert (paid.stack("ann"), refunded.stack("ann")) == (1100, 1000)


def test_a_void_lets_leavers_go_and_applies_waiting_terms():
    table = raising()
    table.cash_out("ann")
    table.change(decks=1)
    table.void()
    assert (table.wallet("ann"), table.round.settings.decks) == (0, 1)


@pytest.mark.parametrize("change", CHANGES, ids=str)
@pytest.mark.parametrize("bets", [(), (Bet(100),)], ids=["empty", "with a bet"])
def test_a_change_during_betting_voids_the_round(change, bets):
    table = red_dog(stacks=THREE)
    table.play("ann", *bets)
    table.change(**change)
    view = table.view()
    assert (view["last_round"]["status"], view["pending"]) == ("voided", None)
    assert change.items() <= terms(view).items()
    assert table.state.chips_of("ann") + table.wallet("ann") == 0


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_a_change_after_betting_waits_for_the_rounds_end(change):
    table = raising()
    before = terms(table.view())
    assert names(table.change(**change)) == ["table.change_scheduled"]
    assert (terms(table.view()), terms(table.view()["pending"])) == (before, before | change)
    table.play("ann", Raise(100))
    table.expire()
    assert (terms(table.view()), table.view()["pending"]) == (before | change, None)
    assert table.house == -300


def test_a_round_is_paid_by_the_terms_that_its_bets_saw():
    table = raising("4h 6s 5c")
    table.change(pay_table={"spread_1": 4})
    table.expire()
    assert table.stack("ann") == 1500
    assert table.view()["last_round"]["settings"]["pay_table"]["spread_1"] == 5


def test_waiting_changes_add_up_and_can_be_taken_back():
    table = raising()
    table.change("paused")
    table.change(decks=2)
    assert (table.state.pending.status, table.state.pending.settings.decks) == ("paused", 2)
    table.change("open", decks=6)
    assert table.state.pending is None
    assert "table.changed" not in names(table.expire())


def test_a_change_to_the_same_terms_voids_nothing():
    table = red_dog(stacks=THREE)
    table.play("ann", Bet(100))
    assert table.change("open", decks=6) == []


def test_a_paused_table_takes_no_bets_but_lets_players_come_and_go():
    table = red_dog()
    table.change("paused")
    assert (table.view()["round"], table.offers("ann")) == (None, {})
    assert refusal(table.play, "ann", Bet(1)) == "table_paused"
    table.buy_in("bob", 5)
    table.cash_out("ann")
    assert names(table.change(decks=1)) == ["table.changed"]
    table.change("open")
    assert (table.number, list(table.offers("bob"))) == (2, ["bet"])


def test_closing_cashes_everyone_out():
    table = red_dog(stacks=THREE)
    table.change("closed")
    assert ([table.wallet(player) for player in THREE], table.due) == ([0, 0, 0], None)
    assert refusal(table.buy_in, "ann", 5) == "table_closed"
    assert refusal(table.play, "ann", Bet(1)) == "table_closed"


def test_a_table_about_to_close_takes_no_buy_in():
    table = raising()
    table.change("closed")
    assert refusal(table.buy_in, "cy", 5) == "table_closed"


def test_a_reopened_table_goes_on_counting_its_rounds():
    table = red_dog()
    table.change("closed")
    table.change("open")
    assert table.round.number == 2


def test_an_occupied_seat_cannot_be_removed():
    table = red_dog(stacks=THREE)
    table.cash_out("ann")
    assert refusal(table.change, seats=2) == "seats_occupied"


def test_a_seat_about_to_be_removed_is_not_given_out():
    table = raising()
    table.change(seats=2)
    assert refusal(table.buy_in, "cy", 5) == "table_full"


@pytest.mark.parametrize(
    ("change", "reason"),
    list(zip(CHANGES, ["Table paused.", "Table closed.", "The settings changed."], strict=True)),
    ids=str,
)
def test_a_change_that_voids_a_round_says_why_and_reveals_the_seed(change, reason):
    table = red_dog(stacks=THREE)
    seed = table.entropy.open(table.round.sealed_seed).hex()
    table.change(**change)
    record = table.view()["last_round"]
    assert (record["void"], record["server_seed"]) == (
        {"reason": reason, "author": "pit-boss"},
        seed,
    )


def test_occupied_seats_can_be_removed_from_a_table_that_closes():
    table = red_dog(stacks=THREE)
    table.change("closed", seats=1)
    assert (table.state.seats, table.state.settings.seats) == ({}, 1)
