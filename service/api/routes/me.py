"""Who the caller is, and a player's own session."""

from typing import Literal, cast

from msgspec import Struct

from casino.refusals import Refusal
from casino.times import Timestamp, timestamp
from service.access import sessions
from service.access.credentials import UNAUTHORIZED
from service.access.roles import ALL_ROLES, PLAYER
from service.access.tables import table_filter
from service.api.route import Call, route
from service.queries.sessions import SessionResult

Role = Literal["operator", "auditor", "support", "croupier", "player"]


class Identity(Struct, frozen=True, omit_defaults=True):
    """`id` is a player's id or a key's name. A launched session has its `table`."""

    role: Role
    id: str
    table: str | None = None


@route(
    "GET", "/v1/me", ALL_ROLES, response=Identity, response_example=Identity("support", "desk-1")
)
def get_me(call: Call) -> Identity:
    """The credential's role and id, so that a page can offer only what it may do."""
    table = call.house.credentials.launched_table(call.caller)
    return Identity(cast(Role, call.caller.role), call.caller.id, table)


class SessionView(Struct, frozen=True):
    """`results` is by currency, for those in which a round has been settled."""

    id: str
    started_at: Timestamp
    expires_at: Timestamp
    server_time: Timestamp
    results: dict[str, SessionResult]


@route(
    "GET",
    "/v1/me/session",
    PLAYER,
    response=SessionView,
    long_read=True,
    response_example=SessionView(
        "5f0c2a91d4e87b36",
        "2026-01-05T20:15:03.120Z",
        "2026-01-06T08:15:03.120Z",
        "2026-01-05T20:41:10.004Z",
        {"EUR": SessionResult(12, 1500, 1300, -200)},
    ),
)
def get_session(call: Call) -> SessionView:
    """When this session began, and the player's result from the rounds settled since.

    It counts rounds that were played in their other sessions too. For a launched session it counts
    only its table and that table's copies.
    """
    house, caller = call.house, call.caller
    expires_at = int(house.credentials.expires_at(caller))
    reaches, models = table_filter(house.credentials, caller), house.projector.caught_up()
    totals = house.session_results.totals(models, caller.id, caller.credential, reaches)
    if totals is None:
        raise Refusal(UNAUTHORIZED)
    return SessionView(
        id=caller.credential,
        started_at=timestamp(totals.started_at),
        expires_at=timestamp(expires_at),
        server_time=timestamp(house.clock()),
        results=totals.results,
    )


@route("DELETE", "/v1/me/session", PLAYER, statuses={204: "Ended."})
def end_session(call: Call) -> None:
    """End this session, within a second. The player's other sessions and seats stay."""
    sessions.end_session(call.house.handler, call.request, call.caller.id, call.caller.credential)
    call.house.credentials.recheck()
