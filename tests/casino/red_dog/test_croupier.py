import pytest

from tests.casino.kit import names, refusal
from tests.casino.red_dog.kit import Bet, LetStand, Raise, Stand, raising, red_dog


def dealing(**settings):
    table = red_dog(dealing="croupier", **settings)
    table.play("ann", Bet(100))
    return table


def test_a_round_waits_for_each_card_and_for_the_players_between():
    table = dealing()
    table.enter("4h")
    round = table.view()["round"]
    assert (round["phase"], round["cards"], round["spread"]) == ("dealing", ["4h"], None)
    assert table.offers("ann") == {}
    table.enter("Qs")
    assert table.round.phase == "raising"
    table.play("ann", Raise(100))
    assert table.round.phase == "dealing"
    table.enter("9c")
    assert table.stack("ann") == 1200


def test_a_croupiers_round_has_no_commitment_and_no_seed():
    table = dealing()
    table.enter("5c 6d")
    record = table.view()["last_round"]
    assert (record["commitment"], record["server_seed"]) == (None, None)


def test_no_card_is_taken_while_the_players_bet_or_raise():
    table = red_dog(dealing="croupier")
    assert refusal(table.enter, "4h") == "card_not_due"
    table.play("ann", Bet(100))
    table.enter("4h Qs")
    assert refusal(table.enter, "9c") == "card_not_due"


@pytest.mark.parametrize("position", [1, 3])
def test_a_repeated_or_early_card_is_refused(position):
    table = dealing()
    table.enter("4h")
    assert refusal(table.enter, "Qs", position) == "card_not_due"


@pytest.mark.parametrize(("decks", "dealt"), [(1, "4h"), (2, "4h 4h")])
def test_a_card_cannot_appear_more_often_than_the_shoe_holds_it(decks, dealt):
    table = dealing(decks=decks)
    table.enter(dealt)
    assert refusal(table.enter, "4h") == "card_not_in_shoe"


def test_a_shuffled_table_takes_no_cards():
    assert refusal(raising().enter, "9c") == "no_croupier"


def test_nobody_raises_on_a_pair():
    table = dealing()
    table.enter("4h 4s")
    assert refusal(table.play, "ann", Raise(1)) == "not_your_turn"
    assert (table.view()["round"]["spread"], table.view()["round"]["pays"]) == (None, 11)


def test_a_round_with_no_card_for_too_long_is_voided_and_each_card_restarts_the_clock():
    table = dealing()
    table.wait(299_999)
    table.enter("4h Qs")
    table.play("ann", Raise(50))
    assert table.wait(299_999) == []
    assert names(table.wait(1)) == ["bet.refunded", "round.voided", "round.opened"]
    assert (table.stack("ann"), table.view()["last_round"]["void"]["author"]) == (1000, "timeout")


def test_a_player_who_leaves_before_the_cards_is_not_asked_to_raise():
    table = dealing()
    assert names(table.cash_out("ann")) == ["seat.leaving"]
    table.enter("4h Qs 9c")
    assert table.wallet("ann") == 100


def test_a_pushed_bet_cannot_stand_above_a_new_limit():
    table = dealing()
    table.change(max_bet=50)
    table.enter("5c 6d")
    assert refusal(table.play, "ann", LetStand()) == "bet_out_of_range"


def test_a_table_changes_its_way_of_dealing_between_rounds():
    table = dealing()
    table.change(dealing="shuffled")
    table.enter("4h Qs")
    table.play("ann", Stand())
    table.enter("9c")
    assert len(table.round.commitment) == 64
