"""The log's origins and their keys, which follow from the log alone.

A loss makes the log reuse positions, and a witness would take that for a fork for ever. So every
recovery begins an origin, and so does a change of key. Each is named after the commit that began
it, which lets every process agree on them with nothing kept that a loss could take.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from casino.event import Event, Staff
from events.aggregate import AggregateType
from events.append import version_of
from events.batch_reads import heads_in_redis
from events.commit import Commit, Entry, header
from service.commands.handler import CommandHandler
from service.commands.request import Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.signing.keyring import Keyring
from service.tlog.note import Signer
from service.tlog.statements import Cause, origin_name


class KeyReplaced(Event, frozen=True, tag="tlog.key_replaced/1"):
    """From this commit on, the log's key is derived from that master key."""

    key_id: Staff[str]


class LogKeys(AggregateType[KeyReplaced, KeyReplaced]):
    prefix = "tlog"
    state_type = KeyReplaced

    def fold(
        self, state: KeyReplaced | None, events: Sequence[KeyReplaced], version: int, time: int
    ) -> KeyReplaced:
        return events[-1]


LOG_KEYS = LogKeys([KeyReplaced])
KEY = "key"


class Origin(Struct, frozen=True):
    """A name under which checkpoints are signed, from one commit on.

    `position` and `time` are those of the commit that began it. `recovery` is the epoch of the
    latest recovery up to that commit, or 0.
    """

    name: str
    position: int
    time: int
    cause: Cause
    key_id: str
    recovery: int


class Origins:
    """Reads the origins from the log, and derives their signing keys.

    `recoveries` is the type of aggregate whose stream `all` records each recovery.
    """

    def __init__(
        self, handler: CommandHandler, keyring: Keyring, recoveries: AggregateType[Any, Any]
    ) -> None:
        self._handler, self._log, self._keyring = handler, handler.log, keyring
        self._streams = {recoveries.stream("all"): recoveries, LOG_KEYS.stream(KEY): LOG_KEYS}
        self._cached: tuple[list[str], list[Origin]] = [], []

    def all(self) -> list[Origin]:
        """Returns every origin, oldest first. An empty log has none."""
        heads = heads_in_redis(self._log, list(self._streams))
        cached_heads, origins = self._cached
        if heads != cached_heads or not origins:
            origins = self._read([version_of(head) for head in heads])
            self._cached = heads, origins
        return origins

    def signer(self, origin: Origin) -> Signer:
        return Signer(origin.name, self._keyring.derive(origin.key_id, f"tlog:{origin.name}"))

    def replace_key(self, request: Request) -> bool:
        """Moves the log to the current master key. Returns False if it uses that one already."""

        def decide(work: UnitOfWork) -> Outcome:
            pinned, key_id = work.state(LOG_KEYS, KEY), self._keyring.signing_id
            if key_id != (pinned.key_id if pinned else self._first_key_id):
                work.emit(LOG_KEYS, KEY, [KeyReplaced(key_id)])
            return work.outcome(LOG_KEYS, KEY)

        done = self._handler.run(request, "replace_log_key", LOG_KEYS.stream(KEY), decide)
        return done.outcome.changed

    @property
    def _first_key_id(self) -> str:
        return self._keyring.ids[0]

    def _read(self, versions: list[int]) -> list[Origin]:
        if not (first := self._log.read(0, 1)):
            return []
        cause: Cause = "first"
        key_id, recovery = self._first_key_id, 0
        time = header(first[0]).time
        origins = {1: Origin(origin_name(first[0].hash), 1, time, cause, key_id, recovery)}
        for entry, commit in sorted(
            self._commits_that_begin_origins(versions), key=lambda each: each[0].position
        ):
            event = commit.events[-1]
            if isinstance(event, KeyReplaced):
                key_id, cause = event.key_id, "key_replaced"
            else:
                recovery, cause = event.epoch, event.cause
            if entry.position == 1:  # the loss took every commit
                cause = "first"
            name, position = origin_name(entry.hash), entry.position
            origins[position] = Origin(name, position, commit.time, cause, key_id, recovery)
        return list(origins.values())

    def _commits_that_begin_origins(
        self, versions: list[int]
    ) -> Iterator[tuple[Entry, Commit[Any]]]:
        for (stream, aggregate_type), version in zip(self._streams.items(), versions, strict=True):
            for entry in self._log.scan_stream(stream, 0, version):
                yield entry, aggregate_type.decode(entry)
