"""Writes signed evidence for one finished round, or for a period."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from casino.refusals import Reason, Refusal
from casino.table.events import TableCreated
from casino.times import optional_timestamp, timestamp
from events.commit import Entry, header, unreadable
from events.log import Log
from events.progress import Progress
from service.audit.evidence_file import (
    EVIDENCE,
    FORMAT,
    MAX_WRITTEN_BYTES,
    Digest,
    EvidenceCommit,
    EvidenceRound,
    Statement,
    records_digest,
)
from service.audit.round_audit import commits_between, with_previous
from service.audit.round_records import RoundRecords
from service.audit.rules import chains, wallets
from service.audit.rules import stored as e
from service.audit.rules.findings import Scope
from service.audit.span import Span
from service.commands.aggregate_types import TABLES
from service.commands.handler import CommandHandler
from service.queries.history import FoundRound
from service.signing import jws
from service.signing.keyring import Keyring

EVIDENCE_TOO_LARGE = Reason(
    "evidence_too_large",
    f"Evidence is at most {MAX_WRITTEN_BYTES >> 20} MiB. Ask for a shorter period, or one table.",
)

Write = Callable[[bytes], object]


def write_round_evidence(
    handler: CommandHandler,
    keyring: Keyring,
    found: FoundRound,
    records: RoundRecords,
    write: Write,
) -> Statement:
    """Writes the evidence of a round that has ended and shown its seed."""
    assert not found.is_secret
    table, number = found.table.id, found.round.number
    round = _round(handler.log, table, number, found.round.first_version, found.last_version)
    writer = _Writer(handler, keyring, write)
    writer.write_lists([round], records.movements)
    writer.write_records(records)
    return writer.sign(Scope(table=table, position=handler.log.position()), found)


def write_evidence(
    handler: CommandHandler,
    keyring: Keyring,
    scope: Scope,
    write: Write,
    progress: Progress = lambda done, total: None,
    span: Span | None = None,
) -> Statement:
    """Writes a period's finished rounds and wallet movements, one round in memory at a time.

    The file is the same whichever close the `span` starts from. By default that is the nearest.
    """
    log, writer = handler.log, _Writer(handler, keyring, write)
    end = log.position() if scope.position is None else min(scope.position, log.position())
    span = span or Span(log, keyring, scope.start, scope.end, end)
    length = span.until - span.after

    def scan(prefix: str, done: int) -> Iterator[Entry]:
        for entry in log.scan(span.after, span.until):
            if entry.position % 1000 == 0:
                progress(done + entry.position - span.after, 2 * length)
            if entry.stream.startswith(prefix):
                yield entry

    # Writing the rounds finds every copy of the table, which the movements then need.
    tables = _TableAndCopies(scope.table, span.state.copies)
    picked = tables.pick(scan("table/", 0))
    commits = (each for entry in picked for each in (*span.lead_in(entry.stream), entry))
    rounds = _finished(log, commits, scope, writer.withhold)
    writer.write_lists(rounds, _movements(scan("player/", length), span, scope, tables))
    progress(2 * length, 2 * length)
    return writer.sign(msgspec.structs.replace(scope, position=end), None)


class _TableAndCopies:
    """A table and its copies, or with no table, all of them."""

    def __init__(self, table: str | None, originals: Mapping[str, str]) -> None:
        self._table = table
        self._ids = {table, *(copy for copy, original in originals.items() if original == table)}

    def __contains__(self, id: str | None) -> bool:
        return self._table is None or id in self._ids

    def pick(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Yields the commits of these tables, and learns of each copy as it is created."""
        for entry in entries:
            id = entry.stream.removeprefix("table/")
            if id not in self and b'"copy_of":' in entry.body:
                commit, _ = chains.read(entry)
                for event in commit.events if commit else ():
                    if isinstance(event, e.TableCreated) and event.copy_of == self._table:
                        self._ids.add(id)
            if id in self:
                yield entry


def _round(log: Log, table: str, number: int, first: int, last: int) -> EvidenceRound:
    """Returns a round's commits.

    The last one also opens the next round, so it holds that round's commitment and nonce. Neither
    reveals a card without the master key, and bets and deals have commits of their own.
    """
    commits = with_previous(*commits_between(log, f"table/{table}", first, last))
    return EvidenceRound(table, number, [EvidenceCommit.of(*each) for each in commits])


def _finished(
    log: Log, entries: Iterable[Entry], scope: Scope, withhold: Callable[[], None]
) -> Iterator[EvidenceRound]:
    opened: dict[str, tuple[e.RoundOpened, int]] = {}
    for entry in entries:
        table = entry.stream.removeprefix("table/")
        if b'"type":"round.' not in entry.body:
            continue
        commit, whole = chains.read(entry)
        if commit is None or not whole:
            raise unreadable(entry, ValueError("run `redfelt audit`"))
        paid = [x.player for x in commit.events if isinstance(x, e.PayoutMade | e.BetRefunded)]
        wanted = scope.holds(entry.position, commit.time) and scope.player in (None, *paid)
        for event in commit.events:
            if isinstance(event, e.RoundOpened):
                opened[table] = event, commit.version
            elif isinstance(event, e.RoundSettled | e.RoundVoided) and wanted:
                opening, first = opened.pop(table, (None, 0))
                if opening is None or opening.round != event.round:
                    raise unreadable(entry, ValueError("it ends a round that never opened"))
                if opening.commitment and not event.server_seed:
                    withhold()
                else:
                    yield _round(log, table, event.round or 0, first, commit.version)


def _movements(
    entries: Iterable[Entry], span: Span, scope: Scope, tables: _TableAndCopies
) -> Iterator[EvidenceCommit]:
    hashes: dict[str, str] = {}
    for entry in entries:
        if scope.player not in (None, entry.stream.removeprefix("player/")):
            continue
        previous = hashes.get(entry.stream) or span.head(entry.stream).hash
        hashes[entry.stream] = entry.hash
        if scope.holds(entry.position, header(entry).time) and any(
            event.table in tables for event in wallets.only_money(entry)
        ):
            yield EvidenceCommit.of(previous, entry)


def _creation(log: Log, table: str) -> TableCreated:
    """Reads the table's first event, since a forged round can make its state impossible to load."""
    entry = next(log.scan_stream(TABLES.stream(table), 0, 1))
    match TABLES.decode(entry).events:
        case [TableCreated() as created, *_]:
            return created
    raise unreadable(entry, ValueError("it does not create the table"))


class _Writer:
    """Writes ASCII only, which comes through any editor's choice of encoding."""

    def __init__(self, handler: CommandHandler, keyring: Keyring, write: Write) -> None:
        self._handler, self._keyring = handler, keyring
        self._write, self._digest = write, Digest()
        self._size = self._rounds = self._movements = self._withheld = 0
        self._tables: set[str] = set()
        self._records_digest: str | None = None

    def withhold(self) -> None:
        self._withheld += 1

    def write_lists(
        self, rounds: Iterable[EvidenceRound], movements: Iterable[EvidenceCommit]
    ) -> None:
        self._put(f'{{"format": "{FORMAT}",\n"rounds": [')
        for round in rounds:
            self._digest.add_round(round)
            self._tables.add(round.table)
            self._item(round, self._rounds)
            self._rounds += 1
        self._put('],\n"movements": [')
        for commit in movements:
            self._digest.add_commit("movement", commit)
            self._item(commit, self._movements)
            self._movements += 1

    def write_records(self, records: RoundRecords) -> None:
        """An empty list is left out, so that Redfelt 1.0.0 can verify a file that has neither."""
        self._records_digest = records_digest(records.disputes, records.refusals)
        for name, items in (("disputes", records.disputes), ("refusals", records.refusals)):
            if items:
                self._put(f'],\n"{name}": [')
            for before, item in enumerate(items):
                self._item(item, before)

    def sign(self, scope: Scope, found: FoundRound | None) -> Statement:
        tables = [_creation(self._handler.log, id) for id in sorted(self._tables)]
        statement = Statement(
            casino=self._handler.store.namespace,
            signed_at=timestamp(self._handler.clock()),
            position=scope.position or 0,
            start=optional_timestamp(scope.start),
            end=optional_timestamp(scope.end),
            table=scope.table,
            player=scope.player,
            round=f"{found.table.id}/{found.round.number}" if found else None,
            rounds=self._rounds,
            withheld=self._withheld,
            movements=self._movements,
            decimals={table.currency: table.decimals for table in tables},
            digest=self._digest.hex(),
            records_digest=self._records_digest,
        )
        self._put(f'],\n"jws": "{jws.sign(self._keyring, EVIDENCE, statement)}"}}\n')
        return statement

    def _item(self, item: object, before: int) -> None:
        self._put((",\n" if before else "\n") + json.dumps(msgspec.to_builtins(item)))

    def _put(self, text: str) -> None:
        self._size += len(text)
        if self._size > MAX_WRITTEN_BYTES:
            raise Refusal(EVIDENCE_TOO_LARGE)
        self._write(text.encode())
