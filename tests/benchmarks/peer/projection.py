"""The peer's read models: tables, round history, and ledgers with running balances.

Each page of the log is one transaction, with the position reached. Run as a program, it follows.
"""

import time

from eventsourcing.persistence import InfrastructureFactory, Tracking
from eventsourcing.utils import Environment

from tests.benchmarks.peer import events as e
from tests.benchmarks.peer.application import MessagePack, RedDog
from tests.benchmarks.peer.players import Wallet
from tests.benchmarks.peer.table import Table

POLL_S = 0.05
SCHEMA = {
    "states": "name TEXT PRIMARY KEY, state BYTEA",
    "rounds": "name TEXT, number BIGINT, record BYTEA, PRIMARY KEY (name, number)",
    "player_rounds": "player TEXT, position BIGINT, name TEXT, number BIGINT, "
    "PRIMARY KEY (player, position)",
    "ledger": "line BIGINT, time BIGINT, type TEXT, player TEXT, name TEXT, round BIGINT, "
    "source TEXT, target TEXT, amount BIGINT, currency TEXT, available BIGINT, on_tables BIGINT, "
    "on_table BIGINT, house BIGINT, PRIMARY KEY (player, line)",
}


class Projection:
    """Making one empties the read models."""

    def __init__(self, game):
        self.game, self.position, self._line = game, 0, 0
        self._aggregates, self._balances = {}, {}
        env = Environment("views", game.env)
        self._mark = "%s"
        if "SQLITE_DBNAME" in env:  # a file of its own, so that it never makes a command wait
            env["SQLITE_DBNAME"], self._mark = env["SQLITE_DBNAME"] + ".views", "?"
        self._factory = InfrastructureFactory.construct(env)
        self.recorder = self._factory.tracking_recorder()
        self._name = f"views-{time.time_ns()}"
        with self.recorder.datastore.transaction(commit=True) as cursor:
            for table, columns in SCHEMA.items():
                cursor.execute(f"DROP TABLE IF EXISTS {table}")
                cursor.execute(f"CREATE TABLE {table} ({columns})")
            cursor.execute("CREATE INDEX table_ledger ON ledger (name, line)")

    def catch_up(self):
        for page in self.game.pages(self.position):
            rows, changed = {table: [] for table in SCHEMA}, {}
            for position, event in page:
                id = event.originator_id
                changed[id] = self._aggregates[id] = event.mutate(self._aggregates.get(id))
                self._project(rows, position, event, changed[id])
            tables = (table for table in changed.values() if isinstance(table, Table))
            rows["states"] = [
                (table.name, MessagePack.encode(Table.Snapshot.take(table).state))
                for table in tables
            ]
            self._save(rows, page[-1][0])

    def close(self):
        self._factory.close()

    def _project(self, rows, position, event, of):
        if isinstance(event, e.Movement):
            facts = (event.time, event.type, event.player, of.name, event.round)
            rows["ledger"] += [self._entry(facts, *move, of.currency) for move in event.postings]
            if isinstance(event, e.PayoutMade):
                rows["player_rounds"].append((event.player, position, of.name, event.round))
        elif isinstance(event, e.RoundSettled):
            rows["rounds"].append((of.name, event.round, MessagePack.encode(of.last_round)))
        elif isinstance(event, Wallet.Deposited):
            facts = (event.time, "wallet.deposited", of.player, None, None)
            posting = ("outside", f"wallet:{of.player}", event.amount, event.currency)
            rows["ledger"].append(self._entry(facts, *posting))

    def _entry(self, facts, source, target, amount, currency):
        _, _, player, table, _ = facts
        mine = self._balances.setdefault((player, currency), [0, 0])
        tables = self._balances.setdefault(table, [0, 0])
        for account, gain in ((source, -amount), (target, amount)):
            if account.startswith("sta"):  # a stack or a stake
                mine[1] += gain
                tables[0] += gain
            elif account.startswith("wallet"):
                mine[0] += gain
            elif account.startswith("house"):
                tables[1] += gain
        self._line += 1
        return (self._line, *facts, source, target, amount, currency, *mine, *tables)

    def _save(self, rows, position):
        with self.recorder.datastore.transaction(commit=True) as cursor:
            self.recorder._insert_tracking(cursor, Tracking(self._name, position))
            for table, new in rows.items():
                if new:
                    self._insert(cursor, table, new)
        self.position = position

    def _insert(self, cursor, table, rows):
        insert = f"INSERT INTO {table} VALUES ({', '.join([self._mark] * len(rows[0]))})"
        if table == "states":
            upsert = " ON CONFLICT (name) DO UPDATE SET state = excluded.state"
            cursor.executemany(insert + upsert, rows)
        elif hasattr(cursor, "copy"):
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(insert, rows)


if __name__ == "__main__":
    projection = Projection(RedDog({}))
    while True:
        projection.catch_up()
        time.sleep(POLL_S)
