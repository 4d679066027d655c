"""What holds in every match. Each case is reproduced by its seed."""

import random

import msgspec
import pytest

from casino.event import SPECTATOR, STAFF
from casino.red_carpet import events as e
from casino.red_carpet.moves import Bid, Pass, Resume, Select
from casino.red_carpet.scoring import PACK
from casino.refusals import Refusal
from casino.shuffle import Draws
from casino.table.actions import PlaceBet, Withdraw
from casino.table.commands import Act
from casino.table.decide import decide
from casino.times import Stamp
from tests.casino.red_carpet.kit import MOST_EVENTS, PLAYERS, CarpetTable, match

MOST_COMMANDS = 5000


def random_table(rng):
    return CarpetTable(
        sorted(rng.sample(list(PLAYERS), rng.randint(2, 4))),
        seed=rng.random(),
        target_score=rng.randint(1, 70),
        bidding_points=rng.choice([1, 3, 20, 100]),
        bidding=rng.choice(["dealer_first", "dealer_last"]),
        opening_bid=rng.choice([1, 2, 30]),
        red_carpet=rng.choice(["red_aces_and_sevens", "any_red_two_pair"]),
        first_dealer=rng.choice([None, *PLAYERS]),
        rake_bps=rng.randint(0, 1000),
    )


def random_action(offer, held, rng):
    decision = offer["decision"]
    match offer["type"]:
        case "bid":
            most = rng.choice([offer["min"], offer["max"]])
            return Bid(points=rng.randint(offer["min"], most), decision=decision)
        case "select":
            return Select(cards=tuple(rng.sample(held, 4)), decision=decision)
        case "pass":
            return Pass(decision=decision)
    return Resume(decision=decision)


def random_match(seed):
    """Gives the table after each command. Players dither, leave and come back."""
    rng = random.Random(seed)
    table, dithering = random_table(rng), rng.choice([0, 0.1, 0.6])
    table.bet()
    for _ in range(MOST_COMMANDS):
        yield table
        if table.number > 1:
            return
        player = rng.choice(list(table.round.bets.values())).player
        you = table.view(player)["you"]
        if table.is_due or rng.random() < dithering / 2:
            table.expire()
        elif rng.random() < 0.002:
            table.cash_out(player)
        elif you["actions"]:
            table.play(player, random_action(rng.choice(you["actions"]), you["cards"], rng))
    raise AssertionError("the match did not end")


def assert_settled_in_bounded_commits(table):
    assert table.state.last_round.status == "settled"
    assert table.house == table.view()["last_round"]["rake"]
    for commit in table.commits:
        assert len(commit.events) <= MOST_EVENTS
        assert sum(isinstance(event, e.HandShown) for event in commit.events) <= 1


@pytest.mark.parametrize("seed", range(60))
def test_every_match_ends_in_bounded_commits(seed):
    *_, table = random_match(seed)
    assert_settled_in_bounded_commits(table)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_match_ends_when_everyone_always_passes(players):
    table = match(range(1, players + 1), seed=players)
    for _ in range(30):
        if table.number == 1:
            table.finish_hand()
    assert_settled_in_bounded_commits(table)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_longest_match_ends_when_everyone_is_away(players):
    table = match(range(1, players + 1), seed=players, target_score=1000)
    table.wait(2 * players * 15_000)
    assert len(table.events(e.SeatAway)) == players
    assert_settled_in_bounded_commits(table)


@pytest.mark.parametrize("seed", range(100, 130))
def test_all_32_cards_are_always_accounted_for(seed):
    for table in random_match(seed):
        round = table.round if table.number == 1 else table.state.last_round
        draws = Draws(table.entropy.open(round.sealed_seed), "main/1", round.play.hand, ())
        shuffled = draws.shuffle(PACK, 32)
        deck = [shuffled[position] for position in round.play.deck]
        held = [card for player in round.play.players.values() for card in player.cards]
        assert sorted(deck + held) == sorted(PACK)
        assert round.play.lot is None or list(round.play.lot.cards) == deck[:2]


def attempts(you, decision):
    """Actions of every kind, with whether their values suit the offer of that kind."""
    bid = next((offer for offer in you["actions"] if offer["type"] == "bid"), {"min": 1, "max": 1})
    least, most = bid["min"], bid["max"]
    for points in (least - 1, least, most, most + 1):
        yield Bid(points=points, decision=decision), least <= points <= most
    held = tuple(you["cards"])
    other = next(card for card in PACK if card not in held)
    yield Select(cards=held[-4:], decision=decision), True
    yield Select(cards=(*held[:3], other), decision=decision), False
    yield Select(cards=(*held[:3], held[0]), decision=decision), False
    for action in (Pass, Resume, Withdraw):
        yield action(decision=decision), True
    yield PlaceBet(100, decision=decision), True


def answer(table, player, action):
    """The refusal, or None. The table is left as it was."""
    at = Stamp(table.version + 1, table.now)
    try:
        assert decide(table.game, table.state, Act(player, 1, action), at, table.entropy).events
    except Refusal as refused:
        return refused.code, refused.detail, refused.pointer
    return None


@pytest.mark.parametrize("seed", range(200, 215))
def test_every_listed_action_is_accepted_and_every_other_refused(seed):
    for table in random_match(seed):
        for seat in table.state.seats.values() if table.number == 1 else ():
            you = table.view(seat.player)["you"]
            listed = {(offer["type"], offer["decision"]) for offer in you["actions"]}
            for decision in {table.round.decision - 1, table.version, *(d for _, d in listed)}:
                for action, suits in attempts(you, decision):
                    legal = suits and (action.__struct_config__.tag, decision) in listed
                    assert (answer(table, seat.player, action) is None) == legal, action


@pytest.mark.parametrize("seed", range(300, 315))
def test_no_two_choices_of_a_seat_share_a_decision(seed):
    *_, table = random_match(seed)
    for commit in table.commits:
        turns = [event for event in commit.events if isinstance(event, e.TurnStarted)]
        assert len(turns) <= 1
        assert all(commit.table.round.decision == commit.at.version for _ in turns)


def twin_tables(rng):
    """Ann and the lots get the same cards at both tables, and the other players do not."""
    seats = range(1, rng.randint(2, 4) + 1)
    deck = rng.sample(PACK, 32)
    # A lot for each player is sold for their only point. The rest of the deck is never shown.
    ann, lots = deck[:2], deck[2 * len(seats) : 4 * len(seats)]
    fills = [4 * len(seats) + visit * 2 * len(seats) + card for visit in (0, 1) for card in (0, 1)]
    known = {*ann, *lots, *(deck[position] for position in fills)}
    hidden = [card for card in deck if card not in known]
    swap = dict(zip(hidden, hidden[1:] + hidden[:1], strict=True))
    decks = deck, [swap.get(card, card) for card in deck]
    return [match(seats, cards=cards, bidding_points=1) for cards in decks]


def outside_views(table):
    probes = [Select(cards=PACK[i : i + 4], decision=table.round.decision) for i in range(29)]
    seen = [(table.view(viewer), table.shown(viewer)) for viewer in ("ann", SPECTATOR, STAFF)]
    return seen, [answer(table, "ann", probe) for probe in probes]


@pytest.mark.parametrize("seed", range(400, 430))
def test_matches_that_differ_only_in_hidden_cards_look_the_same_to_everyone_else(seed):
    rng = random.Random(seed)
    one, other = twins = twin_tables(rng)
    while one.turn:
        assert outside_views(one) == outside_views(other)
        for table in twins:
            table.bids(f"{table.turn}:1")
    for seat in list(one.round.bets)[1:]:
        assert one.held(seat) != other.held(seat)
        leaves = rng.random() < 0.5
        for table in twins:
            if leaves:
                table.cash_out(PLAYERS[seat])
            else:
                table.select(seat, " ".join(rng.sample(table.held(seat), 4)))
        assert outside_views(one) == outside_views(other)


def cards_in(value):
    text = msgspec.json.encode(value).decode()
    return {card for card in PACK if f'"{card}"' in text}


@pytest.mark.parametrize("seed", range(500, 515))
def test_nobody_sees_a_card_that_is_not_theirs_or_shown_and_none_is_stored_early(seed):
    *_, table = random_match(seed)
    for commit in table.commits:
        face_up = set()
        for event in commit.events:
            if isinstance(event, e.LotShown | e.LotSold | e.LotUnsold | e.HandShown):
                face_up |= cards_in(event)
        assert cards_in(table.shown(STAFF, commit.events)) == face_up
        for player in PLAYERS.values():
            own = cards_in([x for x in commit.events if getattr(x, "player", None) == player])
            assert cards_in(table.shown(player, commit.events)) == face_up | own
        if (round := commit.table.round) and round.play.hand:
            dealt = [player.cards for player in round.play.players.values()]
            assert cards_in(round) == cards_in([dealt, round.play.lot, round.play.showdowns])


@pytest.mark.parametrize("seed", range(600, 605))
def test_the_seed_is_in_no_answer_until_the_match_ends(seed):
    for table in random_match(seed):
        round = table.round if table.number == 1 else table.state.last_round
        secret = table.entropy.open(round.sealed_seed).hex()
        for viewer in ("ann", STAFF):
            answers = str([table.view(viewer), table.shown(viewer, table.commits[-1].events)])
            assert (secret in answers) == (table.number > 1)
