"""The tables and the bots at them, from opening to closing."""

import random

from msgspec import Struct

from service.access.keys import create_key
from service.commands.request import SYSTEM, Request
from tests.drills import orders, staff
from tests.drills.checker import check
from tests.drills.journal import Journal, Pause
from tests.drills.players import Regular

_QUICK = {"betting_ms": 400, "betting_wait_ms": 1500, "decision_ms": 800, "idle_ms": 5000}
_MATCH = _QUICK | {"target_score": 20, "result_ms": 0}


class Table(Struct, frozen=True):
    game: str
    settings: dict
    regulars: int  # the bots that call it their own
    wallet: str = "internal"


TABLES = {
    "dog": Table("red_dog", _QUICK, 4),
    "dog-small": Table("red_dog", _QUICK | {"seats": 3, "decks": 1}, 2),
    "dog-timed": Table("red_dog", _QUICK | {"deal_when_all_bet": False}, 2),
    "dog-solo-1": Table("red_dog", _QUICK | {"seats": 1}, 1),
    "dog-solo-2": Table("red_dog", _QUICK | {"seats": 1}, 1),
    "dog-dealt": Table("red_dog", _QUICK | {"dealing": "croupier", "dealing_ms": 1500}, 2),
    "carpet": Table("red_carpet", _MATCH | {"rake_bps": 250}, 3),
    "carpet-duel": Table("red_carpet", _MATCH | {"seats": 2, "target_score": 1}, 2),
}
LOOK_AGAIN_MS = 10
PATIENCE_MS = 300


class Room:
    """`mischief` scales how often the bots do something other than play."""

    regular, layout = Regular, TABLES
    unit = "commands"  # of `progress`
    chores = (staff.adjust, staff.adjust, staff.void, staff.pause)  # the operators'

    def __init__(self, house, seed, mischief=1):
        self.seed, self.mischief = seed, mischief
        self.journal, self.tables = Journal(), list(self.layout)
        self.operator, self.croupier = (
            create_key(house.handler, Request(SYSTEM), role, role)
            for role in ("operator", "croupier")
        )
        self.players = []
        self.is_open = True
        self._newest = {}  # each table's view, whoever saw it

    def rng(self, name):
        return random.Random(f"{self.seed}/{name}")

    def progress(self):
        return len(self.journal.commands)

    def opening(self):
        for id, table in self.layout.items():
            command = orders.new_table(self.operator, id, table.game, table.settings, table.wallet)
            yield from self.journal.insist(lambda command=command: command, self.rng(id))

    def bots(self):
        """Each plays until the room is no longer open."""
        for id, table in self.layout.items():
            yield from (self.regular(self, id, f"{id}-{n}").play() for n in range(table.regulars))
            if table.settings.get("dealing") == "croupier":
                yield staff.croupier(self, id)
        yield from (staff.operator(self, f"operator-{n}") for n in range(2))

    def sign_in(self, player, rng):
        """Gives the token of a new session."""
        opened = yield from self.journal.insist(lambda: orders.session(self.operator, player), rng)
        return opened["token"]

    def view(self, token, table):
        return self.seen((yield from self.journal.read(token, f"/v1/tables/{table}")))

    def seen(self, view):
        if view["version"] >= self._newest.get(view["id"], view)["version"]:
            self._newest[view["id"]] = view
        return view

    def next_view(self, token, view):
        """Bots look again when it may be their move, which keeps the load on commands."""
        for _ in range(PATIENCE_MS // LOOK_AGAIN_MS):
            if _may_be_a_move(view, self._newest[view["id"]]):
                break
            yield Pause(LOOK_AGAIN_MS)
        return (yield from self.view(token, view["id"]))

    def draining(self):
        """Nobody plays any more, so the timers alone must end every round that holds a stake."""
        for table in self.tables:
            while (round := (yield from self.view(self.operator, table))["round"]) and round[
                "bets"
            ]:
                yield Pause(PATIENCE_MS)

    def closing(self):
        for id in self.tables:
            yield from self.journal.insist(
                lambda id=id: orders.status(self.operator, id, "closed"), self.rng(id)
            )

    def wallets(self):
        """What the API says that each player has."""
        found = {}
        for id in self.players:
            player = yield from self.journal.read(self.operator, f"/v1/players/{id}")
            found[id] = sum(player.get("wallets", {}).get(orders.CURRENCY, {}).values())
        return found

    def check(self, log, wallets, may_recover):
        return check(self.journal, log, wallets, may_recover)


def _may_be_a_move(mine, newest):
    if newest["version"] <= mine["version"]:
        return False
    before, now = mine["round"] or {}, newest["round"] or {}
    if now.get("turn"):
        return now["turn"] == (mine["you"] or {}).get("seat")
    return any(before.get(name) != now.get(name) for name in ("number", "phase", "hand"))
