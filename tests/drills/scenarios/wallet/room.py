"""Rooms with tables on the operator's wallet, where bots sit down in place of buying in."""

import math

from msgspec.structs import replace

from events.append import OUTBOX
from tests.drills import orders, staff
from tests.drills.journal import Pause
from tests.drills.players import Regular
from tests.drills.room import PATIENCE_MS, TABLES, Room
from tests.drills.scenarios.wallet.statement import Transfers, check_statement

PRETENDED_STACK = 20_000  # the bots size their bets by their stack, and here they have none
RETRIED_SHARE = 0.7  # of the parked wins; the rest stay parked


class WalletRegular(Regular):
    """It has money in each kind of wallet that the room uses, and visits tables of both."""

    def _needs_chips(self, you):
        if self.home in self.room.operator_tables:
            return you is None
        return super()._needs_chips(you)

    def _choose(self, view):
        if view["id"] in self.room.operator_tables and view["you"]:
            view = view | {"you": view["you"] | {"stack": PRETENDED_STACK}}
        return super()._choose(view)

    def _buy_in(self, table):
        if table in self.room.operator_tables:
            return self._send(orders.sit(self.token, table, self.id))
        return super()._buy_in(table)

    def _deposit(self):
        self.room.wallet.ledger.move(self.id, self.rng.randint(2000, 9000))
        if self.room.has_own_wallets:
            yield from super()._deposit()

    def _withdraw(self):
        self.room.wallet.ledger.move(self.id, -self.rng.randint(1, 9000))
        if self.room.has_own_wallets:
            yield from super()._withdraw()


def _on_the_operators_wallet(*ids):
    return {f"operator-{id}": replace(TABLES[id], wallet="operator") for id in ids}


class WalletRoom(Room):
    regular, unit = WalletRegular, "wallet calls"
    layout = _on_the_operators_wallet(*TABLES)
    chores = (staff.void, staff.pause)

    def __init__(self, house, seed, wallet):
        super().__init__(house, seed)
        self.wallet, self._log = wallet, house.log
        self.operator_tables = [id for id in self.tables if self.layout[id].wallet == "operator"]
        self.has_own_wallets = self.operator_tables != self.tables

    def progress(self):
        return self.wallet.counts.total()

    def bots(self):
        yield from super().bots()
        yield self._retrying()

    def closing(self):
        """The outbox alone must then deliver all that is owed."""
        yield from super().closing()
        while self._log.due_between(OUTBOX, 0, math.inf, 1):
            yield Pause(PATIENCE_MS)
        self.wallet.await_late_calls()

    def wallets(self):
        """What each player has in Redfelt's wallet, and is shown of the operator's."""
        own, shown = (yield from super().wallets()), {}
        for id in self.players:
            token = yield from self.sign_in(id, self.rng(id))
            path = f"/v1/tables/{self.operator_tables[0]}/balance"
            while "balance" not in (answer := (yield from self.journal.read(token, path))):
                yield Pause(PATIENCE_MS)
            shown[id] = answer["balance"]
        return own, shown

    def check(self, log, wallets, may_recover):
        """A player's results are their balances, with what is parked, less what they paid in."""
        own, shown = wallets or ({}, {})  # none if the drill stopped early
        transfers = Transfers(log, self.operator_tables)
        # Nothing tells Redfelt that these were paid in the end. They are not owed a second time.
        paid = self.wallet.paid_while_parked(transfers.parked, transfers.times_parked)
        for id in paid:
            del transfers.parked[id]
        results = {id: own[id] + shown[id] - self.wallet.ledger.cashier[id] for id in shown}
        for player, transfer in transfers.parked.values():
            results[player] = results.get(player, 0) + transfer["amount"]
        findings, totals = super().check(log, results, may_recover)
        more, counted = check_statement(self.wallet, transfers, self.journal, shown)
        counted["wins paid while parked"] = len(paid)
        counted["commands at the operator's tables"] = len(transfers.commands_in(self.journal))
        return findings + more, totals + counted

    def _retrying(self):
        """An operator, who sends most of the refused wins again."""
        rng, refused = self.rng("retrying"), self.wallet.ledger.refused_wins
        while self.is_open:
            players_and_ids = [refused.popleft() for _ in range(len(refused))]
            yield Pause(500)
            for player, id in players_and_ids:
                if rng.random() < RETRIED_SHARE:
                    yield from self.journal.send(orders.retry(self.operator, player, id), rng)


class MixedRoom(WalletRoom):
    """A bot alone at a table never waits for another, so these keep the machine busy."""

    unit, progress, chores = Room.unit, Room.progress, Room.chores
    layout = (
        TABLES
        | {f"dog-solo-{number}": TABLES["dog-solo-1"] for number in range(3, 11)}
        | _on_the_operators_wallet("dog", "dog-solo-1", "dog-solo-2", "dog-dealt", "carpet-duel")
    )
