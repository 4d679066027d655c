"""The comparison is fair only while the peer plays the same game and gives the same answers."""

import random

import pytest

from casino.shuffle import SealedSeed, commitment
from tests.benchmarks.peer import application, stores, web
from tests.benchmarks.peer.projection import Projection

PLAYERS = {"ann": 5000, "bo": 5000, "cy": 5000}
ROUNDS = 12
LEDGER = ("type", "table", "round", "from", "to", "amount", "available", "on_tables")


class SameSeeds:
    """The seed of the round that Redfelt has open."""

    def __init__(self, casino):
        keyring, self.casino = casino.house.keyring, casino
        seeds = [keyring.open(SealedSeed(keyring.current_id, f"{n:032x}")) for n in range(200)]
        self.open = {commitment(seed): seed for seed in seeds}.get

    def seal(self):
        return self.casino.operator.view()["round"]["commitment"]


class Pair:
    """Sends each command to both. The peer is two processes, with one encoder each."""

    def __init__(self, casino, env):
        self.casino, self.players, self.tokens, self.seen = casino, {}, {}, set()
        self.games = [application.RedDog(env, SameSeeds(casino), casino.clock) for _ in range(2)]
        self.apps = list(map(web.create_app, self.games, web.ENCODERS))
        casino.table()
        self.games[0].create_table("main", "EUR", {})

    def seat(self, id, stack):
        self.players[id] = self.casino.player(id)
        self.games[0].deposit(id, id, "EUR", 10_000)
        self.tokens[id] = self.games[0].open_session(id, id.title())
        return self.send(id, "/v1/tables/main/buy-ins", {"amount": stack}, key=id)

    def send(self, id, path, body, **options):
        self.casino.clock.now += 7
        ours = self.players[id].post(path, body, **options)
        client = self.apps[ours["version"] // 3 % 2].test_client()
        theirs = client.post(
            path, json=body, headers={"Authorization": f"Bearer {self.tokens[id]}"}
        ).json
        theirs["cause"]["request_id"] = ours["cause"]["request_id"]
        assert theirs == ours
        self.seen |= {event["type"] for event in ours["events"]}
        self.seen |= {event["data"].get("outcome") for event in ours["events"]}
        return ours["table"]

    def play(self, id, rng):
        view = self.players[id].view()
        if offers := view["you"]["actions"]:
            offer = rng.choice(offers + offers[:1] * 3)
            action = {"type": offer["type"]}
            if "max" in offer:
                action["amount"] = rng.randint(1, min(offer["max"], 100))
            if offer["type"] == "bet" and rng.random() < 0.7:
                action["client_seed"] = rng.randbytes(4).hex()
            path = f"/v1/tables/main/rounds/{view['round']['number']}/actions"
            view = self.send(id, path, action)
        return view["round"]["number"]


@pytest.fixture
def pair(casino, tmp_path, monkeypatch):
    monkeypatch.setattr(application, "SNAPSHOT_STEPS", 10)
    with stores.sqlite(tmp_path) as env:
        pair = Pair(casino, env)
        yield pair
        for game in pair.games:
            game.close()


def test_the_peer_gives_the_same_answers_and_ledgers_as_redfelt(pair):
    for id, stack in PLAYERS.items():
        pair.seat(id, stack)
    rng = random.Random(1)
    while pair.play(rng.choice(list(PLAYERS)), rng) <= ROUNDS:
        pass
    assert pair.seen >= {"win", "loss", "push", "bet.raised", "bet.stood", "bet.withdrawn"}

    game = pair.games[0]
    game.repository.cache = None
    restored = game.repository.get(application.table_id("main"))
    view = pair.casino.operator.view()
    assert [s["stack"] for s in restored.seats.values()] == [s["stack"] for s in view["seats"]]

    projection = Projection(game)
    projection.catch_up()
    with projection.recorder.datastore.transaction(commit=False) as cursor:
        cursor.execute(
            "SELECT type, name, round, source, target, amount, available, on_tables FROM ledger "
            "WHERE player = 'ann' ORDER BY line"
        )
        rows = [tuple(row) for row in cursor.fetchall()]
    projection.close()
    ledger = pair.players["ann"].items("/v1/players/ann/ledger")
    assert rows == [tuple(entry[name] for name in LEDGER) for entry in ledger]
