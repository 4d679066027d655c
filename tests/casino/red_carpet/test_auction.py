import pytest

from casino.red_carpet.events import CardsReceived, LotShown, LotSold, TurnStarted
from casino.red_carpet.moves import Bid, Pass
from casino.red_carpet.scoring import PACK
from tests.casino.kit import names, refusal
from tests.casino.red_carpet.kit import match


def asked(table):
    return [turn.seat for turn in table.events(TurnStarted)]


def limits(table, player):
    offer = table.offers(player)["bid"]
    return offer["min"], offer["max"]


def test_each_player_takes_two_cards_from_the_dealer_on_and_the_next_two_are_the_lot():
    table = match((1, 2, 4), cards="As Ah Ks Kh Qs Qh Js Jh", first_dealer=2)
    assert [table.held(seat) for seat in (2, 4, 1)] == [["As", "Ah"], ["Ks", "Kh"], ["Qs", "Qh"]]
    assert table.lot == {"cards": ["Js", "Jh"], "high_bid": None, "high_bidder": None}


@pytest.mark.parametrize(
    ("bidding", "order"), [("dealer_first", [2, 3, 4, 1]), ("dealer_last", [1, 4, 3, 2])]
)
def test_every_lot_of_a_hand_is_bid_for_in_the_same_order(bidding, order):
    table = match((1, 2, 3, 4), first_dealer=2, bidding=bidding)
    for move in ["pass", "pass", "1", "pass"] * 2:
        table.bids(f"{table.turn}:{move}")
    assert asked(table)[:8] == order * 2


def test_turns_go_round_until_the_highest_bidder_is_left_who_alone_pays():
    table = match((1, 2, 3), cards=PACK)
    table.bids("1:1 2:pass 3:2 1:5 3:6")
    assert table.lot == {"cards": ["Kc", "Ac"], "high_bid": 6, "high_bidder": 3}
    assert table.player(2)["passed"]
    table.bids("1:pass")
    assert [table.player(seat)["points"] for seat in (1, 2, 3)] == [20, 20, 14]
    assert table.held(3) == ["Jc", "Qc", "Kc", "Ac"]
    assert table.player(3)["bought"] == ["Kc", "Ac"]
    assert not table.player(2)["passed"]


def test_a_player_who_cannot_outbid_is_passed_at_once():
    table = match((1, 2, 3))
    table.bids("1:pass 2:pass 3:15")
    events = table.bids("1:5")
    assert names(events) == ["bid.placed", "bid.passed", "turn.started"]
    assert (events[1].seat, events[1].by) == (3, "rule")


def test_a_player_with_eight_cards_or_no_points_is_not_asked():
    table = match((1, 2, 3))
    table.bids("1:1 2:pass 3:pass " * 3 + "2:20 3:pass 3:pass")
    assert asked(table)[-4:] == [2, 3, 3, 3]


def test_the_opening_bid_is_the_least_unless_it_is_all_the_points_left():
    table = match(opening_bid=3, bidding_points=10)
    assert limits(table, "ann") == (3, 10)
    table.bids("1:8")
    assert limits(table, "bob") == (9, 10)
    table.bids("2:pass")
    assert limits(table, "ann") == (2, 2)


def test_an_unsold_lot_goes_under_the_deck_in_the_same_order():
    table = match(cards=PACK)
    table.bids("1:pass 2:pass 1:1 2:pass" + " 1:pass 2:pass" * 12)
    lots = [lot.cards for lot in table.events(LotShown)]
    assert lots[0] == lots[14] == ("Jc", "Qc")


def test_the_auction_ends_when_every_lot_has_gone_unsold_since_the_last_sale():
    table = match()
    table.bids("1:pass 2:pass " * 13 + "1:1 2:pass" + " 1:pass 2:pass" * 12 + " 1:pass")
    assert table.round.phase == "bidding"
    table.bids("2:pass")
    assert table.round.phase == "selecting"


def test_when_no_points_are_left_short_hands_are_filled_round_and_round_from_the_dealer():
    table = match((1, 2, 3), cards=PACK, first_dealer=2, bidding="dealer_last", bidding_points=2)
    table.bids("1:1 3:pass 2:pass 1:1 3:pass 2:pass 3:2 2:2")
    fills = [(e.seat, e.cards) for e in table.events(CardsReceived) if e.source == "fill"]
    assert fills == [
        (2, ("Kd", "Ad")),
        (3, ("7h", "8h")),
        (1, ("9h", "Th")),
        (2, ("Jh", "Qh")),
        (3, ("Kh", "Ah")),
    ]


def test_four_players_can_buy_the_whole_deck():
    table = match((1, 2, 3, 4))
    while table.turn:
        table.bids(f"{table.turn}:{'pass' if table.lot['high_bid'] else 1}")
    assert len(table.events(LotSold)) == 12
    assert sorted(card for seat in (1, 2, 3, 4) for card in table.held(seat)) == sorted(PACK)


@pytest.mark.parametrize(
    ("move", "code"),
    [
        ("1:9", "not_your_turn"),
        ("3:pass", "not_your_turn"),
        ("2:5", "bid_too_low"),
        ("2:21", "insufficient_points"),
        ("4:6", "no_bet"),
    ],
)
def test_an_illegal_bid_has_its_own_code(move, code):
    table = match((1, 2, 3))
    table.buy_in("dee", 100)
    table.bids("1:5")
    assert refusal(table.bids, move) == code


def test_a_pass_meant_for_one_lot_cannot_land_on_the_next():
    table = match()
    late = Pass(decision=table.offers("ann")["pass"]["decision"])
    table.expire()
    table.bids("2:pass")
    assert refusal(table.play, "ann", late) == "stale_decision"
    assert (table.turn, table.player(1)["passed"]) == (1, False)


def test_a_bid_sent_twice_cannot_land_on_the_next_lot_of_a_lone_bidder():
    table = match()
    table.bids("1:20")
    bid = Bid(points=1, decision=table.offers("bob")["bid"]["decision"])
    table.play("bob", bid)
    assert refusal(table.play, "bob", bid) == "stale_decision"


def test_a_turn_keeps_its_decision_and_deadline_while_others_come_and_go():
    table = match((1, 2, 3))
    before = table.offers("ann"), table.round.deadline
    table.wait(1000)
    table.buy_in("dee", 100)
    table.cash_out("cy")
    assert (table.offers("ann"), table.round.deadline) == before


def test_a_bid_at_the_deadline_is_too_late_even_with_no_timer_running():
    table = match(decision_ms=2000)
    table.now += 2000
    assert refusal(table.bids, "1:3") == "not_your_turn"
    assert table.shown()[-2]["data"] == {"seat": 1, "by": "timeout"}
    assert table.round.deadline == table.now + 2000
