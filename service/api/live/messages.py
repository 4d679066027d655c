"""The messages of a live stream, as server-sent events."""

import random

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, replace

from casino.event import SPECTATOR, Viewer, owner_of
from casino.table.events import TableEvent
from casino.table.shapes import TableView
from casino.times import Stamp
from events.commit import Commit
from service.commands.aggregate_types import AnyTable
from service.queries import updates
from service.queries.history import TableAt
from service.queries.updates import Update

HEARTBEAT = b":\n\n"
PING = b"event: ping\ndata: {}\n\n"  # a heartbeat that a browser's EventSource passes on

_PLACEHOLDER = b"\0"  # JSON never holds this byte, since a string escapes it

_encode = msgspec.json.Encoder().encode


class StreamUpdate(Update, frozen=True):
    """An update on a stream. `reset` means that it does not follow on from the last one."""

    reset: bool | UnsetType = UNSET


class CommitMessage:
    """A commit and the table after it.

    Players are shown the same table but for `you`, so the rest of it is encoded only once.
    """

    __slots__ = ("_commit", "_owners", "_shared", "_table", "_views", "version")

    def __init__(self, commit: Commit[TableEvent], table: AnyTable) -> None:
        self.version = commit.version
        self._commit, self._table = commit, table
        self._owners = {owner_of(event) for event in commit.events}
        self._views: dict[bool, TableView] = {}  # for staff, and for everyone else
        self._shared: dict[Viewer, list[bytes]] = {}  # the message before `you`, and after it

    def render(self, viewer: Viewer) -> bytes:
        sees_own_fields = viewer.player is not None and viewer.player in self._owners
        audience = viewer if viewer.staff or sees_own_fields else SPECTATOR
        if audience not in self._shared:
            self._shared[audience] = self._encode_around_you(audience)
        return _encode(updates.you(self._table, viewer)).join(self._shared[audience])

    def _encode_around_you(self, viewer: Viewer) -> list[bytes]:
        commit, staff = self._commit, viewer.staff
        if staff not in self._views:
            at = Stamp(commit.version, commit.time)
            view = updates.table_view(self._table, Viewer(staff=staff), at)
            self._views[staff] = replace(view, you=msgspec.Raw(_PLACEHOLDER))
        update = updates.with_view(updates.events_update(commit, viewer), self._views[staff])
        return _message(update).split(_PLACEHOLDER)


class SnapshotMessage(Struct, frozen=True):
    """The table as it stands, with no events."""

    at: TableAt
    now: int
    reset: bool

    @property
    def version(self) -> int:
        return self.at.version

    def render(self, viewer: Viewer) -> bytes:
        stamp = Stamp(self.version, max(self.now, self.at.time))
        update = updates.unchanged(self.at.table, viewer, stamp)
        if self.reset:
            update = StreamUpdate(**asdict(update), reset=True)
        return _message(update)


Message = CommitMessage | SnapshotMessage


def retry(least_ms: int) -> bytes:
    """A `retry:` line with jitter, so that clients do not all reconnect at once after a restart."""
    return b"retry: %d\n" % random.randint(least_ms, 2 * least_ms)


def _message(update: Update) -> bytes:
    return b"id: %d\ndata: %b\n\n" % (update.version, _encode(update))
