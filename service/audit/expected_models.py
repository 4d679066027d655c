"""Works out from the log what the read models must hold.

A row list is kept as a count and a running hash, so no row stays in memory.
"""

import hashlib
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from casino.times import timestamp
from events.commit import Entry
from service.audit.rules import disputes, transfers, wallets
from service.audit.rules import stored as e
from service.audit.rules.round import Round
from service.audit.rules.table import Table
from service.audit.rules.walk import NONSENSE
from service.audit.states import States, bets_of, details_of, table_summary
from service.projections.adjustments import MAX_SHOWN
from service.projections.states import STATE_EVERY
from service.projections.transfers import EVENTS_PER_COMMIT

ADJUSTMENTS = "adjustments/"
SORTED_SETS = _PENDING, _PARKED = "transfers/pending", "transfers/parked"

_LISTED_AFTER = {
    transfers.REQUESTED: _PENDING,
    transfers.RETRIED: _PENDING,
    transfers.PARKED: _PARKED,
}
# Takes a row's time and content, as a pair.
encode_row = msgspec.json.Encoder(order="deterministic").encode
# Which of wallet, chips on tables and house an account belongs to.
_COLUMN = {"wallet": 0, "stack": 1, "stake": 1, "house": 2}


class RowList:
    """`digest` covers the rows after the first `start`."""

    __slots__ = ("_hash", "count", "start")

    def __init__(self, start: int) -> None:
        self.start, self.count, self._hash = start, start, hashlib.sha256()

    @property
    def digest(self) -> bytes:
        return self._hash.digest()

    def add(self, row: bytes) -> None:
        """`row` is from `encode_row`."""
        self.count += 1
        self._hash.update(row)


_Ledger = tuple[list[int], RowList]  # its two running totals, and its rows


class SavedModels(Struct):
    """What a close keeps of the read models, to work out their later rows and documents."""

    row_counts: dict[str, int] = {}
    documents: dict[str, Any] = {}
    sorted_sets: dict[str, dict[str, int]] = {}


class ExpectedModels:
    """`row_lists` and `documents` hold only those that have changed since `saved`."""

    def __init__(self, states: States, saved: SavedModels) -> None:
        self._states, self._saved = states, saved
        self.row_lists: dict[str, RowList] = {}
        self.documents: dict[str, Any] = {}
        self.sorted_sets = {name: saved.sorted_sets.get(name, {}) for name in SORTED_SETS}
        # These are in `documents` and `row_lists` too, but their names take long to build.
        self._player_ledgers: dict[tuple[str, str], _Ledger] = {}  # by player and currency
        self._table_ledgers: dict[str, _Ledger] = {}

    def save(self) -> SavedModels:
        grown = {name: rows.count for name, rows in self.row_lists.items()}
        counts = self._saved.row_counts | grown
        documents = self._saved.documents | self.documents
        # There is a list of adjustments for each adjusted round, so they would pile up.
        names = sorted(name for name in documents if not name.startswith(ADJUSTMENTS))
        kept = {name: documents[name] for name in names}
        return SavedModels(dict(sorted(counts.items())), kept, self.sorted_sets)

    def note(self, entry: Entry, commit: e.Commit[Any] | None) -> None:
        if commit is None:
            return
        prefix, _, id = entry.stream.partition("/")
        if commit.version == 1:
            original = self._states.walk.tables[id].copy_of if prefix == "table" else None
            kind = prefix if original is None else f"copies/{original}"
            self._add(f"#streams/{kind}", commit.time, id)
        try:
            if prefix == "table":
                self._note_table(entry, commit, self._states.walk.tables.loaded[id])
            elif prefix == "player":
                for event in wallets.movements(commit):
                    about = event.table, event.round, event.reference
                    self._post(entry, commit.time, event.type.partition("/")[0], event, about, None)
                    if event.type == wallets.ADJUSTED and event.table is not None:
                        self._note_adjustment(commit.time, event)
                self._note_transfers(id, entry.position, commit)
            elif prefix == "dispute":
                for change in disputes.status_changes(commit):
                    self._note_dispute(commit.time, change)
        except NONSENSE:
            pass  # the walk has reported the commit

    def _note_adjustment(self, time: int, event: e.WalletEvent) -> None:
        made = self.documents.setdefault(f"{ADJUSTMENTS}{event.table}/{event.round}", [])
        money = event.player, event.reference, event.amount, event.currency
        made.append([*money, event.reason, event.dispute, timestamp(time)])
        del made[:-MAX_SHOWN]

    def _note_transfers(self, player: str, position: int, commit: e.Commit[Any]) -> None:
        for index, event in enumerate(commit.events):
            if event.get("type") in transfers.EVENT_TYPES:
                member = f"{player}/{event['transfer']['id']}"
                for members in self.sorted_sets.values():
                    members.pop(member, None)
                if name := _LISTED_AFTER.get(event["type"]):
                    self.sorted_sets[name][member] = position * EVENTS_PER_COMMIT + index

    def _note_dispute(self, time: int, event: e.DisputeEvent) -> None:
        name, opened = f"disputes/open/{event.player}", event.type == disputes.OPENED
        before = self.documents.get(name, self._saved.documents.get(name, 0))
        self.documents[name] = before + (1 if opened else -1)
        if opened:
            self._add(f"#disputes/player/{event.player}", time, event.dispute)

    def _note_table(self, entry: Entry, commit: e.Commit[Any], table: Table) -> None:
        time, round = commit.time, table.last_round
        for event in commit.events:
            if hasattr(event, "postings"):
                kind: type[e.Event] = type(event)
                about = table.id, event.round, None
                self._post(entry, time, e.name_of(kind), event, about, table.id)
        if commit.version % STATE_EVERY == 0:
            summary = table_summary(table, commit.version, entry.hash, time)
            self._add(f"#states/{table.id}", time, summary)
        if round and round.last_version == commit.version:
            self._add(f"#rounds/table/{table.id}", time, _record(table, round, time))
            for seat, bet in sorted(round.bets.items()):
                played = table.id, round.opened.round, seat
                self._add(f"#rounds/player/{bet.player}", time, played)

    def _post(
        self,
        entry: Entry,
        time: int,
        name: str,
        event: e.Movement | e.WalletEvent,
        about: tuple[Any, ...],
        table: str | None,
    ) -> None:
        player = event.player
        for posting in event.postings:
            source, target, amount = posting.source, posting.target, posting.amount
            wallet, chips, house = _gains(source, target)
            holder = player, posting.currency
            mine, my_rows = self._player_ledgers.get(holder) or self._open_player(*holder)
            totals, table_rows = [0, 0], None
            if table:
                totals, table_rows = self._table_ledgers.get(table) or self._open_table(table)
            mine[0] += wallet * amount
            mine[1] += chips * amount
            totals[0] += chips * amount
            totals[1] += house * amount
            moved = source, target, amount, posting.currency
            row = encode_row((time, (entry.position, name, player, about, moved, mine, totals)))
            my_rows.add(row)
            if table_rows:
                table_rows.add(row)

    def _open_player(self, player: str, currency: str) -> _Ledger:
        totals = self._totals(f"balance/player/{player}/{currency}")
        self._player_ledgers[player, currency] = totals, self._rows(f"#ledger/player/{player}")
        return self._player_ledgers[player, currency]

    def _open_table(self, table: str) -> _Ledger:
        totals = self._totals(f"balance/table/{table}")
        self._table_ledgers[table] = totals, self._rows(f"#ledger/table/{table}")
        return self._table_ledgers[table]

    def _totals(self, name: str) -> list[int]:
        pair: list[int] = self.documents.setdefault(name, self._saved.documents.get(name, [0, 0]))
        return pair

    def _rows(self, name: str) -> RowList:
        if name not in self.row_lists:
            self.row_lists[name] = RowList(self._saved.row_counts.get(name, 0))
        return self.row_lists[name]

    def _add(self, name: str, time: int, row: Any) -> None:
        self._rows(name).add(encode_row((time, row)))


@lru_cache(maxsize=16_384)  # enough for those who play at one time
def _gains(source: str, target: str) -> tuple[int, int, int]:
    """What one chip adds to the wallet, the chips on tables and the house, as it moves."""
    gains = [0, 0, 0, 0]
    gains[_COLUMN.get(source.partition(":")[0], 3)] -= 1
    gains[_COLUMN.get(target.partition(":")[0], 3)] += 1
    return gains[0], gains[1], gains[2]


def _record(table: Table, round: Round[Any], time: int) -> Any:
    opened, ending = round.opened, round.ending
    assert ending is not None
    return (
        (table.id, opened.game, opened.currency, opened.round, opened.rules_version),
        details_of(table),
        (opened.settings, round.opened_at, round.first_version, opened.commitment),
        (time, round.last_version, ending.server_seed, round.client_seeds),
        (ending.reason, ending.author) if isinstance(ending, e.RoundVoided) else None,
        bets_of(round),
        [(seat, *paid) for seat, paid in sorted(round.paid.items())],
        round.shown(),
    )
