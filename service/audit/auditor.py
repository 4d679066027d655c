"""All that an audit works out from the log, which a close saves and a later audit loads."""

import hashlib
from collections.abc import Iterable
from typing import Any, Self

import msgspec
from msgspec import Struct

from events.commit import GENESIS, Entry
from events.errors import LogDamaged
from events.log import Log
from service.audit.closes.reading import Closes
from service.audit.closes.records import Close
from service.audit.closes.times import Times
from service.audit.expected_models import ExpectedModels, SavedModels
from service.audit.rules import chains, clock, saved
from service.audit.rules import stored as e
from service.audit.rules.findings import Findings, Scope
from service.audit.rules.walk import Walk
from service.audit.states import FOLDED, States
from service.clock.sources import MAX_AHEAD_MS
from service.projections.projector import SCHEMA_VERSION

# Raise the first number with any change to `Derived`, or to what goes into it.
_VERSIONS = (1, SCHEMA_VERSION, *(each.schema_version for each in FOLDED.values()))
DERIVED_SCHEMA = ".".join(map(str, _VERSIONS))
_LEFT_OUT = ("dispute/", "report/")  # of a close, once they have ended


class Derived(Struct):
    """What the store's snapshots, read models and indexes should hold at a close.

    It has the players' sessions, so it is a file apart from the state.
    """

    snapshots: dict[str, bytes] = {}
    models: SavedModels = msgspec.field(default_factory=SavedModels)
    claims: int = 0
    timed: list[str] = []  # the streams that may have a due time


class Auditor:
    """Follows the log from its start or from a close. With `now`, it notes commits dated later."""

    def __init__(
        self,
        log: Log,
        scope: Scope | None = None,
        now: int | None = None,
        start: tuple[Close, saved.State, Derived] | None = None,
    ) -> None:
        self.close: Close | None
        self.close, state, derived = start or (None, None, Derived())
        self._log = log
        self.findings = Findings(scope)  # only what the commits themselves show
        self.walk = Walk(self.findings, now, state)
        self.states = States(self.walk, derived.snapshots)
        self.expected = ExpectedModels(self.states, derived.models)
        self._hash = bytes.fromhex(self.close.hash if self.close else GENESIS)
        self.times = Times(self.close.times if self.close else [])
        self.claims, self._timed = derived.claims, set(derived.timed)
        self.last_hash = self.close.commit_hash if self.close else ""

    @property
    def hash(self) -> str:
        """The hash of the whole log so far, as a checkpoint signs it."""
        return self._hash.hex()

    @classmethod
    def at(
        cls,
        log: Log,
        closes: Closes,
        close: Close,
        scope: Scope | None = None,
        now: int | None = None,
    ) -> Self | None:
        """Loads a close, or returns None if it cannot be used. `closes` notes any damage."""
        state = closes.state(close) if close.derived_schema == DERIVED_SCHEMA else None
        # Commits from the future are counted as they are read, so an audit must start before them.
        if state is None or (now is not None and state.latest > now + MAX_AHEAD_MS):
            return None
        content = closes.content(close, close.derived)
        if content is None:
            return None
        return cls(log, scope, now, (close, state, msgspec.msgpack.decode(content, type=Derived)))

    @classmethod
    def nearest(
        cls,
        log: Log,
        closes: Closes,
        candidates: Iterable[Close],
        scope: Scope | None = None,
        now: int | None = None,
    ) -> Self:
        """Loads the first of the candidates that can be used, or begins at the log's start."""
        loaded = (cls.at(log, closes, close, scope, now) for close in candidates)
        return next(filter(None, loaded), None) or cls(log, scope, now)

    def step(self, entry: Entry) -> e.Commit[Any] | None:
        stream = entry.stream
        if self.close and stream not in self.walk.heads and stream.startswith(_LEFT_OUT):
            self._read_back(stream)
        self._hash, self.last_hash = hashlib.sha256(self._hash + entry.body).digest(), entry.hash
        commit = self.walk.step(entry)
        self.states.step(entry)
        self.expected.note(entry, commit)
        if commit:
            self.times.add(commit.time)
            if commit.claim:
                self.claims += 1
        return commit

    def timed(self) -> list[str]:
        """The tables that have a player, and the players who have an open transfer."""
        walk = self.walk
        tables = walk.tables.loaded.items()
        due = {f"table/{id}": bool(table.seats) or not table.known for id, table in tables}
        for stream in walk.touched:
            if stream.startswith("player/"):
                transfers = walk.transfers.get(stream.removeprefix("player/"))
                due[stream] = bool(transfers and transfers.open)
        return sorted(name for name in self._timed | due.keys() if due.get(name, True))

    def save(self) -> tuple[bytes, bytes]:
        """Returns the two files of a close at this position, which must end an append."""
        derived = Derived(self.states.save(), self.expected.save(), self.claims, self.timed())
        return saved.encode(self.walk.save()), msgspec.msgpack.encode(derived)

    def _read_back(self, stream: str) -> None:
        """Reads any commits that a stream had before the close. Such a stream is short."""
        try:
            entries = self._log.read_stream(stream, 0)
        except (LogDamaged, ValueError, IndexError):
            return  # the check of its index reports that
        heads = self.walk.heads
        for entry in entries:
            if entry.position <= self.walk.start:
                chains.advance(
                    heads.setdefault(stream, chains.Head()), entry, chains.read(entry)[0]
                )
                self.states.step(entry)
        if stream in heads and clock.STREAM in heads:
            clock.apply_last_correction(heads[stream], heads[clock.STREAM])
