"""Checks what commands trust without reading the log: snapshots, references and due times."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from redis import ResponseError

from events import batch_reads
from events.aggregate import AggregateType
from events.append import DEADLINES, OUTBOX, DueIndex
from events.commit import Entry
from events.errors import StoreError
from events.unit_of_work import claimant
from service.audit.auditor import Auditor
from service.audit.rules import stored as e
from service.audit.rules.findings import Code, Finding, Findings
from service.audit.states import FOLDED, UNFOLDABLE
from service.audit.store_checks import batches, is_wrong_type
from service.clock.sources import MAX_AHEAD_MS
from service.commands.aggregate_types import PLAYERS, TABLES
from service.commands.handler import CommandHandler
from service.commands.wallets import reference_claim

CLAIMS_AT_ONCE = 1000

_AGGREGATE_TYPES: dict[str, AggregateType[Any, Any]] = {TABLES.prefix: TABLES, **FOLDED}


class DerivedStateChecks:
    """Create it before reading the log's position, so that no snapshot is newer than that.

    From a close, it reads only the snapshots of the streams that have commits since.
    """

    def __init__(self, handler: CommandHandler, auditor: Auditor, findings: Findings) -> None:
        self._handler, self._log, self._findings = handler, handler.log, findings
        self._auditor, self._walk = auditor, auditor.walk
        self._snapshots: dict[tuple[str, str], bytes] = {}  # by stream and hash
        self._claims: list[tuple[str, str, int]] = []
        self._unexplained, self._claims_readable = 0, False
        self._fetches_snapshots = bool(self._walk.start)
        with self._reading("wrong_snapshot", "snapshots"):
            for stream, snapshot in () if self._fetches_snapshots else self._log.snapshots():
                self._keep(stream, snapshot)
        with self._reading("wrong_claim", "claims"):
            self._unexplained = self._log.count_claims() - auditor.claims
            self._claims_readable = True

    def prepare(self, page: list[Entry]) -> None:
        """Call it before the auditor reads each page."""
        if self._fetches_snapshots:
            self._fetches_snapshots = False  # unless they can be read
            streams = sorted({x.stream for x in page if x.stream not in self._walk.touched})
            with self._reading("wrong_snapshot", "snapshots"):
                snapshots = batch_reads.snapshots_of(self._log, streams)
                for stream, snapshot in zip(streams, snapshots, strict=True):
                    self._keep(stream, snapshot)
                self._fetches_snapshots = True

    def step(self, entry: Entry, commit: e.Commit[Any] | None) -> None:
        snapshot = self._snapshots.pop((entry.stream, entry.hash), None)
        if snapshot and not self._auditor.states.matches(entry.stream, snapshot):
            self._wrong_snapshot(entry.stream)
        if commit is None or not self._claims_readable:
            return
        if commit.claim:
            holder = claimant(commit.stream, commit.version)
            self._claims.append((commit.claim, holder, entry.position))
            if len(self._claims) == CLAIMS_AT_ONCE:
                self._check_claims()
        if self._walk.start and (player := PLAYERS.id_of(entry.stream)):
            self._check_references(player, entry.position, commit)

    def stop(self) -> None:
        """Ends an audit that has not read to the log's end."""
        self._check_claims()
        # Had a repeated reference taken the first one's place in the index, only this would tell.
        is_from_close = self._walk.start and self._claims_readable
        if is_from_close and (lacking := self._auditor.claims - self._log.count_claims()) > 0:
            detail = f"References that moved money twice, or are not marked as used: {lacking}."
            self._findings.note("wrong_claim", detail)

    def finish(self) -> None:
        """A snapshot whose hash is not in the log is left alone, since no command can use it."""
        self.stop()
        if self._unexplained > 0:
            detail = f"References marked as used that moved no money: {self._unexplained}."
            self._findings.note("wrong_claim", detail)
        timed = self._auditor.timed()
        with self._reading("wrong_due_time", DEADLINES):
            for table in self._late(TABLES, DEADLINES, timed):
                detail = f"No timer is set for {TABLES.stream(table)}'s next deadline."
                self._findings.note("wrong_due_time", detail)
        with self._reading("wrong_due_time", OUTBOX):
            for player in self._late(PLAYERS, OUTBOX, timed):
                detail = f"The outbox would not send the pending transfers of {player}."
                self._findings.note("wrong_due_time", detail)

    def _check_references(self, player: str, position: int, commit: e.Commit[Any]) -> None:
        """A close has no old references, so one that this commit does not claim is looked up."""
        for event in commit.events:
            reference = event.get("reference")
            if reference and (name := reference_claim(player, reference)) != commit.claim:
                (holder,) = self._log.claim_holders([name])
                version = (holder or b"").partition(b":")[0]
                if version.isdigit() and int(version) <= self._walk.touched[PLAYERS.stream(player)]:
                    detail = f"{player}'s reference {reference} was used before."
                    self._findings.add(
                        Finding("duplicate_reference", detail, position=position, player=player)
                    )

    def _late(
        self, aggregate_type: AggregateType[Any, Any], index: DueIndex, timed: list[str]
    ) -> Iterator[str]:
        """Yields the ids whose due time is late. An idle stream need only have one."""
        streams = [stream for stream in timed if aggregate_type.id_of(stream)]
        for batch in batches(streams):
            scheduled = batch_reads.have_due_times(self._log, index, batch)
            for stream, is_scheduled in zip(batch, scheduled, strict=True):
                id = stream.partition("/")[2]
                is_suspect = stream in self._walk.touched or not is_scheduled
                if is_suspect and self._is_late(aggregate_type, id):
                    yield id

    def _keep(self, stream: str, snapshot: bytes) -> None:
        aggregate_type = _AGGREGATE_TYPES.get(stream.partition("/")[0])
        try:
            aggregate = aggregate_type.from_snapshot(snapshot) if aggregate_type else None
        except UNFOLDABLE:
            self._wrong_snapshot(stream)
            return
        if aggregate and aggregate.state is not None:
            if aggregate.version < 1:
                self._wrong_snapshot(stream)
            else:
                self._snapshots[stream, aggregate.hash] = snapshot

    def _wrong_snapshot(self, stream: str) -> None:
        self._findings.note("wrong_snapshot", f"The snapshot of {stream} differs from the log.")

    def _check_claims(self) -> None:
        batch, self._claims = self._claims, []
        names = [name for name, _, _ in batch]
        stored = self._log.claim_holders(names)
        for (name, holder, position), found in zip(batch, stored, strict=True):
            self._unexplained -= found is not None
            if found != holder.encode():
                detail = f"{name} is not marked as used by the commit that used it."
                self._findings.note("wrong_claim", detail, position)

    def _is_late(self, aggregate_type: AggregateType[Any, Any], id: str) -> bool:
        """Whether a due time is missing or late. Its worker corrects one that is early."""
        try:
            aggregate = self._handler.current(aggregate_type, id)
            due = aggregate.state and aggregate_type.due(aggregate.state)
        except (*UNFOLDABLE, StoreError):
            return False  # the audit of the log has reported the stream
        stream, index = aggregate_type.stream(id), aggregate_type.due_index
        if not (due and index):
            return False
        stored = self._log.due_time(stream, index)
        if index == OUTBOX:  # it puts off the next attempt while the wallet does not respond
            due = max(due, self._handler.clock()) + MAX_AHEAD_MS
        late = stored is None or stored > due
        return late and self._log.head(stream) == aggregate.expected_version

    @contextmanager
    def _reading(self, code: Code, name: str) -> Iterator[None]:
        try:
            yield
        except ResponseError as error:
            if not is_wrong_type(error):
                raise
            self._findings.note(code, f"The store's key `{name}` has the wrong type.")
