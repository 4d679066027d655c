"""An update: what one commit added, as one viewer may see it."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from casino.event import Viewer, name_of, show
from casino.games import GAMES
from casino.table.events import TableEvent
from casino.table.shapes import TableView
from casino.table.view import view
from casino.times import Stamp, Timestamp, timestamp
from events.commit import Commit
from service.commands.kinds import AnyTable

# That someone has set a limit or excluded themselves is no business of the rest of the table.
_PUBLIC_INTENTS = {"exclude": "cash_out", "set_limits": "cash_out"}


class ShownEvent(Struct, frozen=True):
    type: str
    time: Timestamp
    round: int | None
    data: dict[str, Any]


class Cause(Struct, frozen=True):
    """The request that appended the events. Staff also see who sent it, and by which credential."""

    request_id: str
    intent: str
    role: str
    actor: str | UnsetType = UNSET
    session: str | UnsetType = UNSET


class EventsUpdate(Struct, frozen=True):
    """`cause` is null, and `events` empty, where nothing was appended."""

    version: int
    server_time: Timestamp
    cause: Cause | None
    events: list[ShownEvent]


class Update(EventsUpdate, frozen=True):
    """What a command added, and the table after it."""

    table: TableView


def table_view(table: AnyTable, viewer: Viewer, at: Stamp) -> TableView:
    return view(GAMES[table.game], table, viewer, at)


def events_update(commit: Commit[TableEvent], viewer: Viewer) -> EventsUpdate:
    time = timestamp(commit.time)
    return EventsUpdate(
        commit.version, time, _cause(commit, viewer), _shown(commit.events, time, viewer)
    )


def update(commit: Commit[TableEvent], table: AnyTable, viewer: Viewer) -> Update:
    time = timestamp(commit.time)
    return Update(
        commit.version,
        time,
        _cause(commit, viewer),
        _shown(commit.events, time, viewer),
        table_view(table, viewer, Stamp(commit.version, commit.time)),
    )


def unchanged(table: AnyTable, viewer: Viewer, at: Stamp) -> Update:
    return Update(at.version, timestamp(at.time), None, [], table_view(table, viewer, at))


def _shown(events: Sequence[TableEvent], time: Timestamp, viewer: Viewer) -> list[ShownEvent]:
    return [ShownEvent(name_of(type(e)), time, e.round, show(e, viewer)) for e in events]


def _cause(commit: Commit[TableEvent], viewer: Viewer) -> Cause:
    actor = commit.actor
    if not viewer.staff:
        return Cause(commit.command, _PUBLIC_INTENTS.get(commit.intent, commit.intent), actor.role)
    return Cause(commit.command, commit.intent, actor.role, actor.id, actor.session or UNSET)
