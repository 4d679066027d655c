"""An update: what one commit added, as one viewer may see it."""

import hashlib
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from casino.event import Viewer, name_of, show
from casino.games import GAMES
from casino.table import view
from casino.table.events import BetWithdrawn, CashedOut, CashOutBy, SeatLeaving, TableEvent
from casino.table.shapes import TableView, You
from casino.times import Stamp, Timestamp, timestamp
from events.commit import Commit
from service.commands.aggregate_types import AnyTable

# That someone has set a limit or excluded themselves is no business of the rest of the table.
_PRIVATE_INTENTS = ("exclude", "set_limits")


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
    return view.view(GAMES[table.game], table, viewer, at)


def you(table: AnyTable, viewer: Viewer) -> You | None:
    """Returns the one part of the table's view that differs from player to player."""
    seat = table.seat_of(viewer.player)
    return view.you(GAMES[table.game], table, seat) if seat else None


def events_update(commit: Commit[TableEvent], viewer: Viewer) -> EventsUpdate:
    if commit.intent in _PRIVATE_INTENTS and not viewer.staff:
        commit = _as_ordinary_cash_out(commit)
    time = timestamp(commit.time)
    events = [ShownEvent(name_of(type(e)), time, e.round, show(e, viewer)) for e in commit.events]
    return EventsUpdate(commit.version, time, _cause(commit, viewer), events)


def update(commit: Commit[TableEvent], table: AnyTable, viewer: Viewer) -> Update:
    after = table_view(table, viewer, Stamp(commit.version, commit.time))
    return with_view(events_update(commit, viewer), after)


def with_view(shown: EventsUpdate, table: TableView) -> Update:
    return Update(shown.version, shown.server_time, shown.cause, shown.events, table)


def unchanged(table: AnyTable, viewer: Viewer, at: Stamp) -> Update:
    return Update(at.version, timestamp(at.time), None, [], table_view(table, viewer, at))


def _as_ordinary_cash_out(commit: Commit[TableEvent]) -> Commit[TableEvent]:
    """Returns the commit as it would be had its sender asked for a cash-out."""
    by: CashOutBy = "player" if commit.actor.role == "player" else "operator"
    events = list(commit.events)
    for index, event in enumerate(events):
        if isinstance(event, BetWithdrawn) and by == "player":
            events[index] = replace(event, by=by)
        elif isinstance(event, CashedOut | SeatLeaving):
            events[index] = replace(event, by=by)
            break  # what follows is the round going on, as after any cash-out
    # No ordinary request leaves two tables, so each table is shown an id of its own.
    request_id = hashlib.sha256(commit.salt.encode()).hexdigest()[: len(commit.command)]
    return replace(commit, command=request_id, intent="cash_out", events=tuple(events))


def _cause(commit: Commit[TableEvent], viewer: Viewer) -> Cause:
    actor = commit.actor
    if not viewer.staff:
        return Cause(commit.command, commit.intent, actor.role)
    return Cause(commit.command, commit.intent, actor.role, actor.id, actor.session or UNSET)
