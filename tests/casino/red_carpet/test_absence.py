from casino.red_carpet.events import HandShown, TurnStarted
from casino.red_carpet.moves import Resume
from casino.table import commands
from tests.casino.kit import names, refusal
from tests.casino.red_carpet.kit import MOST_EVENTS, PLAYERS, match


def with_ann_away(**settings):
    table = match(**settings)
    table.expire()
    table.bids("2:pass")
    table.expire()
    return table


def with_everyone_away():
    table = match(target_score=1000)
    for _ in range(4):
        table.expire()
    return table


def test_after_two_timeouts_in_a_row_a_player_takes_the_defaults_at_once():
    table = with_ann_away()
    assert table.player(1)["away"]
    assert list(table.offers("ann")) == ["resume"]
    events = table.bids("2:pass")
    assert names(events) == ["bid.passed", "lot.unsold", "lot.shown", "bid.passed", "turn.started"]
    assert (events[3].seat, events[3].by) == (1, "rule")
    table.pass_out()
    assert table.player(1)["selected"]


def test_a_players_own_action_resets_the_count():
    table = match()
    for own in ("1:pass 2:pass", "1:1 2:pass", ""):
        table.expire()
        table.bids(f"2:pass {own}")
    assert not table.player(1)["away"]


def test_a_forced_pass_does_not_reset_the_count():
    table = match(first_dealer=2)
    table.bids("2:pass")
    table.expire()
    table.bids("2:20")
    table.expire()
    assert table.player(1)["away"]


def test_timeouts_count_across_phases_and_hands():
    table = match()
    table.pass_out()
    table.select(2)
    table.expire()
    table.bids("2:pass")
    assert not table.player(1)["away"]
    table.expire()
    assert table.player(1)["away"]


def test_a_player_who_resumes_is_asked_again_with_a_fresh_count():
    table = with_ann_away()
    bobs_choice = table.offers("bob"), table.due
    table.wait(10)
    assert names(table.resume(1)) == ["seat.resumed"]
    assert (table.offers("bob"), table.due) == bobs_choice
    table.bids("2:pass")
    assert table.turn == 1
    table.expire()
    assert not table.player(1)["away"]


def test_a_resume_stays_good_while_others_play_but_not_for_a_later_absence():
    table = with_ann_away()
    resume = Resume(decision=table.offers("ann")["resume"]["decision"])
    table.finish_hand()
    table.play("ann", resume)
    assert refusal(table.play, "ann", resume) == "not_away"
    for _ in range(2):
        table.bids("2:pass")
        table.expire()
    assert refusal(table.play, "ann", resume) == "stale_decision"


def test_being_away_ends_with_the_match():
    table = with_ann_away(target_score=1)
    while table.number == 1:
        table.finish_hand()
    table.bet(1)
    assert refusal(table.resume, 1) == "not_away"
    table.bet(2)
    assert (table.turn, table.player(1)["away"]) == (1, False)


def test_the_time_to_look_at_a_showdown_goes_to_the_first_player_who_is_asked():
    table = with_ann_away(target_score=1000)
    table.finish_hand()
    table.finish_hand()
    assert (table.round.play.dealer, table.turn) == (1, 2)
    assert table.due == table.now + 20_000


def test_with_nobody_to_ask_each_tick_plays_one_hand_and_is_due_again_at_once():
    table = with_everyone_away()
    for hands in (1, 2, 3):
        assert (len(table.events(HandShown)), table.due) == (hands, table.now)
        assert names(table.tick())[-2:] == ["hand.shown", "hand.scheduled"]


def test_a_resume_while_the_table_is_still_due_deals_the_next_hand_and_asks():
    table = with_everyone_away()
    events = table.resume(2)
    assert names(events)[:2] == ["seat.resumed", "hand.started"]
    assert (table.round.play.hand, table.turn) == (3, 2)
    assert table.due == table.now + 20_000


def test_other_commands_while_the_table_is_still_due_play_no_hand():
    table = with_everyone_away()
    assert refusal(table.bids, "1:pass") == "not_your_turn"
    assert refusal(table.select, 1) == "already_selected"
    assert names(table.cash_out("ann")) == ["seat.leaving"]
    assert names(table.send(commands.BuyIn("cy", 100))) == ["seat.taken", "seat.bought_in"]
    assert table.is_due
    assert "round.voided" in names(table.void())


def test_the_largest_commit_is_a_last_hand_for_four_who_all_leave():
    table = match((1, 2, 3, 4))
    table.change(stake=5)
    for player in PLAYERS.values():
        table.cash_out(player)
    table.wait(0)
    assert len(table.commits[-1].events) == MOST_EVENTS
    assert sorted(table.wallet(player) for player in PLAYERS.values()) == [-100, -100, -100, 300]


def test_a_leaving_player_passes_at_once_is_never_asked_again_and_cannot_resume():
    table = match()
    assert names(table.cash_out("ann")) == ["seat.leaving", "bid.passed", "turn.started"]
    assert table.offers("ann") == {}
    assert refusal(table.resume, 1) == "seat_leaving"
    table.finish_hand()
    assert [turn.seat for turn in table.events(TurnStarted)].count(1) == 1


def test_a_leaving_players_standing_bid_holds():
    table = match()
    table.bids("1:4")
    table.cash_out("ann")
    table.bids("2:pass")
    assert (table.player(1)["points"], table.player(1)["card_count"]) == (16, 4)


def test_a_leaving_player_shows_the_best_four_and_can_still_win():
    table = match(hands=["Ac Ad Ah As 7c 8d Qc Qd", "Kc Kd Kh Ks 7d 8c Jc Jd"], target_score=70)
    table.pass_out()
    table.select(2)
    table.cash_out("ann")
    assert (table.wallet("ann"), table.view("ann")["you"]) == (100, None)
