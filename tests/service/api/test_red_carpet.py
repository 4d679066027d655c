"""Red Carpet over HTTP."""

import json
import random
from pathlib import Path

import msgspec
import pytest

from casino.games import GAMES
from casino.shuffle import commitment
from casino.table.actions import PlaceBet
from service.demo.bots import choose
from tests.casino.kit import PureTable

VECTORS = json.loads((Path(__file__).parents[2] / "vectors" / "red_carpet.json").read_text())
SCORE, ACTIONS = "/v1/games/red_carpet/score", "/v1/tables/main/rounds/1/actions"


def start(casino, count=2, **settings):
    casino.table(game="red_carpet", **settings)
    players = [casino.seated(id) for id in ("ann", "bob", "cat", "dan")[:count]]
    for player in players:
        player.act("bet", amount=100, client_seed=player.id)
    return players


def offered(player, type, **values):
    decision = player.view()["you"]["actions"][0]["decision"]
    return {"type": type, "decision": decision, **values}


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_whole_match_plays_again_from_its_seed_to_the_same_result(casino, count):
    players, moves, rng = start(casino, count), [], random.Random(count)
    table = players[0].view()
    committed = table["round"]["commitment"]
    while not (record := table["last_round"]):
        undecided = (each["seat"] for each in table["round"]["players"] if not each["selected"])
        player = players[(table["round"]["turn"] or next(undecided)) - 1]
        moves.append((player.id, choose(player.view(), rng)))
        table = player.post(ACTIONS, moves[-1][1])["table"]

    seed, game = bytes.fromhex(record["server_seed"]), GAMES["red_carpet"]
    again = PureTable(game, stacks={player.id: 1000 for player in players}, server_seed=seed)
    kinds = {kind.__struct_config__.tag: kind for kind in game.actions} | {"bet": PlaceBet}
    bets = [(p.id, {"type": "bet", "amount": 100, "client_seed": p.id}) for p in players]
    for id, action in bets + moves:
        decision = again.view(id)["you"]["actions"][0]["decision"]
        again.play(id, msgspec.convert(action | {"decision": decision}, kinds[action["type"]]))

    assert commitment(seed) == committed
    for part in ("hands", "scores", "results"):
        assert again.view()["last_round"][part] == record[part]
    winner = max(record["scores"], key=lambda each: each["score"])
    assert winner["score"] >= 250
    assert [player.view()["you"]["stack"] for player in players] == [
        900 + 100 * count * (seat == winner["seat"]) for seat in range(1, count + 1)
    ]


@pytest.mark.parametrize("example", VECTORS["worked_examples"], ids=lambda each: each["cards"])
def test_anyone_can_score_a_hand(casino, example):
    scored = casino.anyone.post(SCORE, {"cards": example["cards"].split()})
    assert (scored["combination"], scored["points"]) == (example["combination"], example["points"])


def test_the_best_four_of_eight_are_scored_however_they_are_spelled(casino):
    scored = casino.anyone.post(SCORE, {"cards": ["ah", "10c", "AD", "7h", "Ks", "7D", "8c", "9s"]})
    assert (sorted(scored["cards"]), scored["points"]) == (["7d", "7h", "Ad", "Ah"], 100)


@pytest.mark.parametrize(
    "cards", ["Ah Ad 7h", "Ah Ad 7h ah", "Ah Ad 7h 2c", "Ah Ad 7h Xx", "7c 8c 9c Tc Jc Qc Kc Ac As"]
)
def test_a_hand_that_cannot_be_held_is_not_scored(casino, cards):
    answer = casino.anyone.send("POST", SCORE, {"cards": cards.split()})
    assert (answer.status_code, answer.json["errors"][0]["pointer"][:6]) == (422, "/cards")


def test_each_illegal_bid_has_its_own_code_and_changes_nothing(casino):
    ann, bob = start(casino, first_dealer=1)
    ann.post(ACTIONS, offered(ann, "bid", points=5))
    bid, position = offered(bob, "bid", points=6), casino.house.log.position()
    assert [
        ann.refused("POST", ACTIONS, bid),
        bob.refused("POST", ACTIONS, bid | {"points": 5}),
        bob.refused("POST", ACTIONS, bid | {"points": 21}),
        bob.refused("POST", ACTIONS, bid | {"decision": bid["decision"] - 1}),
        bob.refused("POST", ACTIONS, {"type": "bid", "points": 6}),
        bob.refused("POST", ACTIONS, {"type": "stand"}),
    ] == [
        (409, "not_your_turn"),
        (409, "bid_too_low"),
        (409, "insufficient_points"),
        (409, "stale_decision"),
        (422, "invalid_value"),
        (422, "invalid_value"),
    ]
    assert casino.house.log.position() == position


def test_each_illegal_selection_has_its_own_code_and_changes_nothing(casino):
    ann, bob = players = start(casino)
    while (round := ann.view()["round"])["phase"] == "bidding":
        player = players[round["turn"] - 1]
        player.post(ACTIONS, offered(player, "pass"))
    mine, other = ann.view()["you"]["cards"], bob.view()["you"]["cards"][0]
    select, position = offered(ann, "select", cards=mine[:4]), casino.house.log.position()
    assert [
        ann.refused("POST", ACTIONS, select | {"cards": [*mine[:3], extra]})[1]
        for extra in (other, mine[0], "joker")
    ] == ["card_not_held", "duplicate_card", "invalid_value"]
    assert casino.house.log.position() == position
    ann.post(ACTIONS, select)
    assert ann.refused("POST", ACTIONS, select) == (409, "already_selected")


def test_a_pass_meant_for_one_lot_does_not_land_on_the_next(casino):
    ann, bob = players = start(casino, first_dealer=1)
    delayed, lot = offered(ann, "pass"), ann.view()["round"]["lot"]["cards"]
    while (round := ann.view()["round"])["lot"]["cards"] == lot or round["turn"] != 1:
        player = players[round["turn"] - 1]
        player.post(ACTIONS, offered(player, "pass"))
    assert ann.refused("POST", ACTIONS, delayed) == (409, "stale_decision")
    assert bob.view()["round"]["players"][0]["passed"] is False


def test_a_lone_bet_is_returned_and_never_drawn_into_a_later_match(casino):
    (ann,) = start(casino, 1)
    casino.wait(120_000)
    for player in [casino.seated("bob"), casino.seated("cat")]:
        player.act("bet", amount=100)
    casino.wait(15_000)
    view = ann.view()
    assert (view["you"]["stack"], [p["seat"] for p in view["round"]["players"]]) == (1000, [2, 3])


def test_the_rake_is_rounded_down_and_the_winner_takes_the_rest(casino):
    casino.table(game="red_carpet", stake=10_100, rake_bps=333, target_score=1)
    players = [casino.player(id, 10_100) for id in ("ann", "bob", "cat")]
    for player in players:
        player.buy_in(10_100)
    record = casino.play(players)
    assert (record["pot"], record["rake"]) == (30_300, 1008)
    assert sorted(player.wallet()["on_tables"] for player in players) == [0, 0, 29_292]
    assert casino.auditor.items("/v1/tables/main/ledger")[-1]["house"] == 1008
