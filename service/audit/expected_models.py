"""Works out what the read models must hold, and compares.

A history is kept as a count and a running hash, so no row stays in memory.
"""

import hashlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import msgspec
from redis import ResponseError

from casino.times import timestamp
from events.commit import Entry
from events.errors import ReadModelsDamaged
from events.read_models import Extent, ReadModels
from service.audit.rules import stored as e
from service.audit.rules import wallets
from service.audit.rules.findings import MAX_FINDINGS
from service.audit.rules.round import Round
from service.audit.rules.table import Table
from service.audit.rules.walk import NONSENSE, Walk
from service.audit.stored_models import READERS
from service.projections.states import STATE_EVERY

ROWS = 500

_encode = msgspec.json.Encoder(order="deterministic").encode
_DAMAGE = (*NONSENSE, AttributeError, ReadModelsDamaged, ResponseError)
# Which of wallet, chips on tables and house an account belongs to.
_COLUMN = {"wallet": 0, "stack": 1, "stake": 1, "house": 2}


class _History:
    __slots__ = ("count", "digest")

    def __init__(self) -> None:
        self.count, self.digest = 0, b""

    def add(self, time: int, row: Any) -> None:
        self.count += 1
        self.digest = hashlib.sha256(self.digest + _encode((time, row))).digest()


class ExpectedModels:
    def __init__(self, models: ReadModels) -> None:
        self._models = models
        self._histories: dict[str, _History] = {}
        self._balances: dict[str, list[int]] = {}
        self._compared = False
        self.differences: list[str] = []
        try:
            self.position = models.position()
        except _DAMAGE:
            self.position, self._compared = 0, True
            self.differences.append("The read models' position cannot be read.")

    def reach(self, position: int, walk: Walk) -> None:
        """Call before each commit: the comparison is made where the read models stand."""
        if position > self.position and not self._compared:
            self._compared = True
            try:
                for name in islice(self._different(walk), MAX_FINDINGS):
                    self.differences.append(f"{name.removeprefix('#')} differs from the log.")
            except _DAMAGE:
                self.differences.append("The read models cannot be read.")

    def finish(self, end: int, walk: Walk) -> None:
        if self.position > end:
            self.differences.append(f"The read models reach {self.position}, and the log {end}.")
        self.reach(end + 1, walk)

    def note(self, entry: Entry, commit: e.Commit[Any] | None, walk: Walk) -> None:
        if self._compared or commit is None:
            return
        kind, _, id = entry.stream.partition("/")
        if commit.version == 1:
            self._add(f"#streams/{kind}", commit.time, id)
        try:
            if kind == "table":
                self._note_table(entry, commit, walk.tables[id])
            elif kind == "player":
                for event in wallets.movements(commit):
                    about = event.table, event.round, event.reference
                    self._post(entry, commit.time, event.type.partition("/")[0], event, about, None)
        except NONSENSE:
            pass  # the walk has reported the commit

    def _note_table(self, entry: Entry, commit: e.Commit[e.Event], table: Table) -> None:
        time, round = commit.time, table.last_round
        for event in commit.events:
            if isinstance(event, e.Movement):
                about = table.id, event.round, None
                self._post(entry, time, e.NAMES[type(event)], event, about, table.id)
        if commit.version % STATE_EVERY == 0:
            self._add(f"#states/{table.id}", time, _table_state(table, commit.version, entry.hash))
        if round and round.last_version == commit.version:
            self._add(f"#rounds/table/{table.id}", time, _record(table.id, round, time))
            for seat, bet in sorted(round.bets.items()):
                self._add(
                    f"#rounds/player/{bet.player}", time, (table.id, round.opened.round, seat)
                )

    def _post(
        self,
        entry: Entry,
        time: int,
        name: str,
        event: e.Movement | e.WalletEvent,
        about: tuple[Any, ...],
        table: str | None,
    ) -> None:
        facts = entry.position, timestamp(time), name, event.player, *about
        for posting in event.postings:
            gains = [0, 0, 0, 0]
            gains[_COLUMN.get(posting.source.partition(":")[0], 3)] -= posting.amount
            gains[_COLUMN.get(posting.target.partition(":")[0], 3)] += posting.amount
            wallet, chips, house, _ = gains
            row = *facts, posting.source, posting.target, posting.amount, posting.currency
            mine = self._move(f"balance/player/{event.player}/{posting.currency}", wallet, chips)
            after = wallet + chips, sum(mine), *mine
            self._add(f"#ledger/player/{event.player}", time, row + after)
            if table:
                totals = self._move(f"balance/table/{table}", chips, house)
                self._add(f"#ledger/table/{table}", time, (*row, *totals))

    def _move(self, name: str, first: int, second: int) -> list[int]:
        pair = self._balances.setdefault(name, [0, 0])
        pair[0] += first
        pair[1] += second
        return pair

    def _add(self, name: str, time: int, row: Any) -> None:
        history = self._histories.get(name) or self._histories.setdefault(name, _History())
        history.add(time, row)

    def _different(self, walk: Walk) -> Iterator[str]:
        states = (name for name in walk.heads if name.startswith(("table/", "player/")))
        unseen = {*self._histories, *self._balances, *states}
        for name, stored in self._models.everything():
            read = next((READERS[start] for start in READERS if name.startswith(start)), None)
            if read:
                unseen.discard(name)
                try:
                    same = self._same(name, stored, read, walk)
                except _DAMAGE:
                    same = False
                if not same:
                    yield name
        yield from sorted(unseen)

    def _same(self, name: str, stored: str, read: Callable[[bytes], Any], walk: Walk) -> bool:
        if name.startswith("#"):
            found, due = _History(), self._histories[name]
            if Extent.parse(stored).count != due.count:
                return False
            for first in range(1, due.count + 1, ROWS):
                for row in self._models.rows(name[1:], first, min(first + ROWS - 1, due.count)):
                    found.add(row.time, read(row.content))
            return found.digest == due.digest
        kind, _, id = name.partition("/")
        if kind == "balance":
            return bool(read(stored.encode()) == self._balances[name])
        head = walk.heads[name]
        if kind == "table":
            state = _table_state(walk.tables[id], head.version, head.hash)
        else:
            state = head.version, head.hash, walk.wallets.balances.get(id, {})
        return bool(read(stored.encode()) == state)


def _bets(round: Round[Any] | None) -> list[tuple[int, str, int, int]]:
    bets = sorted(round.bets.items()) if round else []
    return [(seat, bet.player, bet.amount, bet.raised) for seat, bet in bets]


def _table_state(table: Table, version: int, hash: str) -> Any:
    return (version, hash, table.status, table.terms), table.stacks(), _bets(table.round)


def _record(table: str, round: Round[Any], time: int) -> Any:
    opened, ending = round.opened, round.ending
    assert ending is not None
    return (
        (table, opened.game, opened.currency, opened.round, opened.rules_version),
        (opened.settings, round.opened_at, round.first_version, opened.commitment),
        (time, round.last_version, ending.server_seed, round.client_seeds),
        (ending.reason, ending.author) if isinstance(ending, e.RoundVoided) else None,
        _bets(round),
        [(seat, *paid) for seat, paid in sorted(round.paid.items())],
        round.shown(),
    )
