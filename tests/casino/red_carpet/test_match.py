import pytest

from casino.games import GAMES
from casino.red_carpet.events import CardsSelected, HandStarted
from casino.red_carpet.settings import RedCarpetSettings
from casino.refusals import Refusal
from casino.table.actions import PlaceBet
from casino.table.commands import EnterCard
from tests.casino.kit import refusal
from tests.casino.red_carpet.kit import CarpetTable, match

ACES = "Ac Ad Ah As 7c 8d Qc Qd"  # 80
KINGS = "Kc Kd Kh Ks 7d 8c Jc Jd"  # 60
QUEENS = "Qc Qd Qh Qs 7h 8h 9c 9d"  # 60


def outcomes(table):
    results = table.view()["last_round"]["results"]
    return [(result["outcome"], result["returned"]) for result in results]


def selecting(**settings):
    table = match(hands=[ACES, KINGS], **settings)
    table.pass_out()
    return table


@pytest.mark.parametrize("amount", [49, 51])
def test_every_player_bets_exactly_the_stake(amount):
    assert refusal(CarpetTable(stake=50).play, "ann", PlaceBet(amount)) == "bet_out_of_range"


def test_a_lone_bet_is_returned_and_never_drawn_into_a_later_match():
    table = CarpetTable((1, 2, 3))
    table.bet(1)
    table.wait(120_000)
    assert table.stack("ann") == 1000
    table.bet(2, 3)
    table.expire()
    assert [player["seat"] for player in table.view()["round"]["players"]] == [2, 3]
    assert table.view("ann")["you"] == {
        "seat": 1,
        "stack": 1000,
        "leaving": False,
        "actions": [],
        "cards": [],
        "selection": None,
    }


def test_the_first_dealer_is_drawn_by_lot_when_the_chosen_seat_does_not_play():
    table = CarpetTable((1, 2, 4), first_dealer=3)
    table.rig_lot(2)
    table.bet()
    assert table.view()["round"]["dealer"] == 4


def test_the_deal_moves_clockwise_and_bidding_points_are_fresh_every_hand():
    table = match((1, 2, 4), first_dealer=2, bidding_points=7, target_score=1000)
    for _ in range(3):
        table.bids(f"{table.turn}:7")
        table.finish_hand()
    assert [hand.dealer for hand in table.events(HandStarted)] == [2, 4, 1, 2]
    assert [table.player(seat)["points"] for seat in (1, 2, 4)] == [7, 7, 7]


def test_selections_stay_secret_until_all_are_shown_together_and_scored():
    table = selecting()
    offered = table.offers("bob")
    table.select(1, "Qd Qc 7c Ac")
    assert table.view("ann")["you"]["selection"] == ["Qd", "Qc", "7c", "Ac"]
    assert (table.player(1)["selected"], table.player(1)["score"]) == (True, 0)
    assert table.offers("bob") == offered
    assert offered["select"]["count"] == 4
    table.select(2)
    assert table.view()["round"]["last_hand"]["shown"] == [
        {"seat": 1, "cards": ["Qd", "Qc", "7c", "Ac"], "combination": "pair", "points": 18},
        {
            "seat": 2,
            "cards": ["Kc", "Kd", "Kh", "Ks"],
            "combination": "four_of_a_kind",
            "points": 60,
        },
    ]
    assert [table.player(seat)["score"] for seat in (1, 2)] == [18, 60]


def test_a_timeout_selects_the_best_four():
    table = selecting()
    table.select(2)
    table.expire()
    selected = table.events(CardsSelected)[-1]
    assert (selected.cards, selected.by) == (("Ac", "Ad", "Ah", "As"), "timeout")


@pytest.mark.parametrize(
    ("cards", "code"),
    [
        ("Ac Ad Ah Kc", "card_not_held"),
        ("Ac Ad Ah 2c", "card_not_held"),
        ("Ac Ad Ah Ac", "duplicate_card"),
        ("Ac Ad Ah", "invalid_value"),
        ("Ac Ad Ah As Qc", "invalid_value"),
    ],
)
def test_an_illegal_selection_has_its_own_code(cards, code):
    assert refusal(selecting().select, 1, cards) == code


def test_a_selection_of_the_wrong_size_is_told_the_right_one():
    with pytest.raises(Refusal) as refused:
        selecting().select(1, "Ac Ad Ah")
    assert (refused.value.detail, refused.value.pointer) == ("Must be 4 cards.", "/cards")


def test_a_selection_is_final():
    table = selecting()
    table.select(1)
    assert refusal(table.select, 1) == "already_selected"


@pytest.mark.parametrize(
    ("carpet", "best"), [("red_aces_and_sevens", 39), ("any_red_two_pair", 100)]
)
def test_the_table_says_what_a_red_carpet_is(carpet, best):
    table = match(hands=["Kh Kd Qh Qd Js As 7c 8s", "7d 7h 7s 8c 8d 8h Tc Td"], red_carpet=carpet)
    table.pass_out()
    table.expire()
    assert table.player(1)["score"] == best


@pytest.mark.parametrize("result_ms", [0, 700])
def test_only_the_first_deadline_after_a_showdown_is_longer(result_ms):
    table = match(decision_ms=1000, result_ms=result_ms)
    assert table.due == table.now + 1000
    table.finish_hand()
    assert table.due == table.now + 1000 + result_ms
    table.bids("2:pass")
    assert table.due == table.now + 1000


@pytest.mark.parametrize(("target", "rounds"), [(81, 1), (80, 2)])
def test_a_match_ends_when_a_hand_leaves_someone_at_the_target(target, rounds):
    table = selecting(target_score=target)
    table.finish_hand()
    assert table.number == rounds


def test_the_highest_total_takes_the_pot_when_several_pass_the_target():
    table = match(hands=[KINGS, ACES], target_score=50)
    table.finish_hand()
    assert outcomes(table) == [("loss", 0), ("win", 200)]
    assert (table.stack("ann"), table.stack("bob"), table.house) == (900, 1100, 0)


def test_a_tie_for_the_lead_plays_another_hand_with_everyone():
    weak = "7c 7s 8d 8s 9h 9s Ac Jh"
    table = match((1, 2, 3), hands=[KINGS, QUEENS, weak], target_score=60)
    table.rig_hands(QUEENS, "Ac Ad Ah As 7c 7s 8d 8s", KINGS, hand=2)
    table.finish_hand()
    assert [table.player(seat)["score"] for seat in (1, 2, 3)] == [60, 60, 16]
    table.pass_out()
    table.select(1, "Kc 7d 8c Jc")
    table.select(2, "Qc 7h 8h 9c")
    table.select(3)
    assert outcomes(table) == [("loss", 0), ("loss", 0), ("win", 300)]


def test_the_rake_is_rounded_down():
    table = match((1, 2, 3), stack=10_100, stake=10_100, rake_bps=333, target_score=1)
    while table.number == 1:
        table.finish_hand()
    record = table.view()["last_round"]
    assert (record["pot"], record["rake"], table.house) == (30_300, 1008, 1008)
    assert sorted(outcomes(table)) == [("loss", 0), ("loss", 0), ("win", 29_292)]


def test_players_get_back_all_but_the_rake_on_average():
    settings = RedCarpetSettings(seats=3, stake=10, rake_bps=450)
    returns = GAMES["red_carpet"].return_to_player(settings)
    assert [(each.strategy, each.exact) for each in returns] == [
        ("average_of_2_players", "1"),
        ("average_of_3_players", "29/30"),
    ]


def test_a_void_returns_every_stake_takes_no_rake_and_keeps_the_finished_hands():
    table = match(rake_bps=1000)
    table.finish_hand()
    table.cash_out("bob")
    table.void()
    record = table.view()["last_round"]
    assert outcomes(table) == [("void", 100), ("void", 100)]
    assert (len(record["hands"]), record["rake"]) == (1, 0)
    assert (table.stack("ann"), table.wallet("bob"), table.held(1)) == (1000, 0, [])


def test_new_settings_wait_for_the_end_of_the_match():
    table = selecting(target_score=80)
    table.change(target_score=1000, rake_bps=1000)
    table.finish_hand()
    assert outcomes(table) == [("win", 200), ("loss", 0)]
    assert table.view()["settings"]["rake_bps"] == 1000


def test_there_is_no_croupier():
    assert refusal(match().send, EnterCard(1, 1, "As")) == "no_croupier"


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("seats", 2, 4),
        ("stake", 1, 10**12),
        ("rake_bps", 0, 1000),
        ("target_score", 1, 1000),
        ("bidding_points", 1, 100),
        ("opening_bid", 1, 100),
        ("first_dealer", 1, 4),
        ("result_ms", 0, 86_400_000),
    ],
)
def test_every_setting_has_limits(name, least, most):
    for value in (least, most):
        assert CarpetTable(**{name: value}).view()["settings"][name] == value
    for value in (least - 1, most + 1):
        assert refusal(CarpetTable, **{name: value}) == "invalid_value"


def test_the_first_dealer_is_a_seat_that_the_table_has():
    assert refusal(CarpetTable, seats=2, first_dealer=3) == "invalid_value"
