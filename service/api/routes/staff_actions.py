"""What the staff have done, and who did it."""

from typing import Any

from msgspec import Struct

from casino.dispute.events import Author
from casino.times import Timestamp
from events.log import Log
from events.pacing import paced
from service.access.roles import STAFF
from service.api import fields
from service.api.event_feed import feed_commit
from service.api.pagination import Page, PageQuery, page_of, window
from service.api.route import Call, route
from service.commands.aggregate_types import TABLES
from service.projections.staff_actions import is_staff
from service.queries.staff_actions import staff_appends

_FILTERS = ("player", "table", "author")  # the narrowest first


class StaffActionsQuery(PageQuery):
    author = fields.text(64, metadata={"description": "A key's name."})
    player = fields.player_id()
    table = fields.identifier()


class ActionEvent(Struct, frozen=True):
    """An event as the event feed shows it, with its commit's stream and version."""

    stream: str
    version: int
    type: str
    round: int | None
    data: dict[str, Any]


class StaffAction(Struct, frozen=True):
    """One request that changed something. `author.id` is the name of the key whose id is `key`.

    `player` and `table` are set where it concerned just one. The command line has no `key`.
    """

    position: int
    time: Timestamp
    request_id: str
    intent: str
    author: Author
    key: str | None
    player: str | None
    table: str | None
    events: list[ActionEvent]


_EXAMPLE = StaffAction(
    position=7,
    time="2026-01-05T20:15:03.120Z",
    request_id="9d1b6c0e4f2a7d385b6e1c04",
    intent="exclude",
    author=Author("operator", "duty"),
    key="0b7e3d5a19c2f468",
    player="ann",
    table=None,
    events=[
        ActionEvent("player/ann", 3, "player.excluded", None, {"player": "ann", "until": None})
    ],
)


@route(
    "GET",
    "/v1/staff-actions",
    STAFF,
    query=StaffActionsQuery(),
    response=Page[StaffAction],
    response_example=Page([_EXAMPLE], None),
)
def list_staff_actions(call: Call) -> Page[StaffAction]:
    """What was changed with a staff key or from the command line, newest first.

    Deposits, withdrawals, sessions, launches and a croupier's cards are left out: the event feed
    has those, with their authors too. With several filters, a page may be empty although more
    follow. Actions from before an upgrade from 1.0.0 are listed once `redfelt rebuild` has run.
    """
    filters = {name: call.query[name] for name in _FILTERS if name in call.query}
    appends, next_cursor = staff_appends(
        call.house.projector.caught_up(), window(call.query), filters
    )
    actions = [_action(call.house.log, first, last) for first, last in paced(appends)]
    return page_of(actions, next_cursor)


def _action(log: Log, first: int, last: int) -> StaffAction:
    """Shows the commits from one log position to another, which are of one append."""
    commits = [feed_commit(entry) for entry in log.read(first - 1, last - first + 1, last)]
    events = [
        ActionEvent(commit.stream, commit.version, event.type, event.round, event.data)
        for commit in commits
        if is_staff(commit.cause.role, commit.cause.actor)  # an overdue deadline is not their doing
        for event in commit.events
    ]
    cause = commits[0].cause
    return StaffAction(
        position=first,
        time=commits[0].time,
        request_id=cause.request_id,
        intent=cause.intent,
        author=Author(cause.role, cause.actor or ""),
        key=cause.session or None,
        player=_only({event.data.get("player") for event in events}),
        table=_only({TABLES.id_of(event.stream) or event.data.get("table") for event in events}),
        events=events,
    )


def _only(values: set[str | None]) -> str | None:
    """Returns the value if there is exactly one besides None."""
    values.discard(None)
    return values.pop() if len(values) == 1 else None
