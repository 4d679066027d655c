"""Making reports without a worker, and simulating tables without a store."""

import csv
import io
import random
import threading

import pytest

from casino.cards import pack
from casino.games import GAMES
from casino.red_dog.odds import odds_by_spread
from casino.red_dog.payouts import PayTable, payout, spread
from casino.red_dog.settings import RedDogSettings
from casino.table.events import PayoutMade
from casino.times import DAY_MS
from service.reports.generation import make
from service.reports.returns.samples import Samples
from service.reports.returns.significance import find_alarms
from service.reports.returns.tally import Tally
from service.reports.rounds import PlayedRound

SHOE = pack(6)
RAISES = {"never": 99, "optimal": 7, "always": 1}  # the least spread that is raised on


@pytest.fixture
def ann(casino):
    casino.table(dealing="croupier", idle_ms=DAY_MS, decision_ms=DAY_MS)
    return casino.seated("ann", 5000)


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def ask(casino, kind, **body):
    """A statement is Ann's, unless the body names a player."""
    if kind == "player_statement":
        body = {"player": "ann"} | body
    return casino.auditor.post("/v1/reports", {"kind": kind, **body})["id"]


def made(casino, kind, **body):
    id = ask(casino, kind, **body)
    make(casino.house.handler, casino.house.projector, casino.house.keyring, id, threading.Event())
    return casino.auditor.get(f"/v1/reports/{id}")


def result(casino, kind, **body):
    report = made(casino, kind, **body)
    assert report["status"] == "done", report
    return report["result"]


def download(casino, id, format):
    response = casino.auditor.send("GET", f"/v1/reports/{id}?format={format}")
    assert response.status_code == 200, response.text
    return response


def listed(casino, id, name):
    """The rows of one list's own CSV."""
    response = casino.auditor.send("GET", f"/v1/reports/{id}/lists/{name}")
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig")), strict=True))


def hand(casino, player, cards, bet=100, raised=0):
    """One round at a croupier's table."""
    player.act("bet", amount=bet)
    casino.deal(cards[:5])
    if player.view()["round"]["phase"] == "raising":
        player.act("raise", amount=raised) if raised else player.act("stand")
    if cards[5:]:
        casino.deal(cards[5:])


def void(casino, reason="A card fell."):
    number = casino.operator.view()["round"]["number"]
    casino.operator.post(f"/v1/tables/main/rounds/{number}/void", {"reason": reason})


def simulate(
    rng: random.Random, rounds, seats=1, play="optimal", bets=(100,), shoe=SHOE, redeal=None
):
    """The `rtp` row of a table whose seats share three cards."""
    tally, pay_table = Tally(), PayTable()
    odds = odds_by_spread(6, pay_table)
    for _ in range(rounds):
        cards, bet = deal(rng, shoe, redeal), sum(rng.choices(bets, k=seats))
        raised = bet if (spread(cards) or 0) >= RAISES[play] else 0
        tally.count(bet, bet + raised, payout(cards, bet + raised, pay_table).returned)
        tally.distribution.add_round(odds[spread(cards)], bet, raised)
    return tally.row()


def simulate_casino(rng: random.Random, tables, rounds, bets=(100,), shoe=SHOE, redeal=None):
    """The alarms of an `rtp` report on Red Dog tables, each with one player who raises well."""
    samples, game, settings = Samples(), GAMES["red_dog"], RedDogSettings()
    for table in map(str, range(tables)):
        for _ in range(rounds):
            cards, bet = deal(rng, shoe, redeal), rng.choice(bets)
            between = spread(cards)
            raised = bet if (between or 0) >= RAISES["optimal"] else 0
            paid = payout(cards, bet + raised, settings.pay_table)
            played = PlayedRound(
                table, game, settings, "EUR", draws=[cards[: 2 if between == 0 else 3]]
            )
            played.raises["ann"] = raised
            played.payouts.append(
                PayoutMade(1, 1, "ann", (), paid.outcome, bet + raised, paid.returned)
            )
            samples.add_cards(table, played)
            samples.add_return(table, played, Tally.of(played))
    return list(find_alarms(samples))


def deal(rng: random.Random, shoe, redeal=None):
    """Three cards. A crooked dealer deals again after one in five of the `redeal` outcomes."""
    cards = rng.sample(shoe, 3)
    if redeal and payout(cards, 1, PayTable()).outcome == redeal and rng.random() < 0.2:
        return rng.sample(shoe, 3)
    return cards
