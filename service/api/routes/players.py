"""Players and their sessions."""

from marshmallow import Schema
from msgspec import Struct

from casino.player.views import CurrencyLimits, ExclusionView, exclusion_view, limits_view
from casino.player.wallet import PLAYER_NOT_FOUND
from casino.times import Timestamp, timestamp
from service.access import sessions
from service.access.roles import OPERATOR, PLAYER, STAFF
from service.access.tables import table_filter
from service.api import fields
from service.api.pagination import Page, PageQuery, page_of, window
from service.api.route import Call, route
from service.commands.players import existing_player, player_time
from service.commands.unit_of_work import UnitOfWork
from service.commands.wallets import Wallet, wallets_of
from service.queries.players import ListedPlayer, listed


class PlayerView(Struct, frozen=True):
    id: str
    name: str | None
    wallets: dict[str, Wallet]
    tables: list[str]
    limits: dict[str, CurrencyLimits]
    exclusion: ExclusionView | None


class NewSession(Struct, frozen=True):
    id: str
    token: str
    expires_at: Timestamp


class SessionRequest(Schema):
    name = fields.text(40, metadata={"description": "The nickname that other players see."})


class PlayersQuery(PageQuery):
    search = fields.text(128, metadata={"description": "Part of an id or a nickname, in any case."})
    order = fields.one_of(["oldest", "newest"], load_default="oldest")


@route(
    "GET",
    "/v1/players",
    STAFF,
    query=PlayersQuery(),
    response=Page[ListedPlayer],
    response_example=Page([ListedPlayer("ann", "Ann", ["main"], None)], None),
)
def list_players(call: Call) -> Page[ListedPlayer]:
    """The players, in the order they were created.

    A player whose id is exactly `search` comes first. Each page of a search looks through 2,000
    players, so it may be empty although more follow.
    """
    models, query = call.house.projector.caught_up(), call.query
    return page_of(*listed(models, window(query), query.get("search"), call.house.clock()))


@route(
    "GET",
    "/v1/players/{player}",
    STAFF | PLAYER,
    response=PlayerView,
    refusals=[PLAYER_NOT_FOUND],
    response_example=PlayerView("ann", "Ann", {"EUR": Wallet(9000, 1000)}, ["main"], {}, None),
)
def get_player(call: Call) -> PlayerView:
    """A player's wallets, tables, loss limits and self-exclusion."""
    reaches = table_filter(call.house.credentials, call.caller)

    def read(work: UnitOfWork) -> PlayerView:
        player = existing_player(work, call.path["player"])
        now = player_time(work, player.id)
        return PlayerView(
            id=player.id,
            name=player.name,
            wallets=wallets_of(work, player),
            tables=[id for id in player.tables if reaches(id)],
            limits=limits_view(player, now),
            exclusion=exclusion_view(player, now),
        )

    return call.house.handler.read(read)


@route(
    "POST",
    "/v1/players/{player}/sessions",
    OPERATOR,
    body=SessionRequest(),
    example={"name": "Ann"},
    response=NewSession,
    statuses={201: "Opened."},
    idempotency="never",
    response_example=NewSession(
        "5f0c2a91d4e87b36", "rfs_5f0c2a91d4e87b36_…_ann", "2026-01-06T08:15:03.120Z"
    ),
)
def open_session(call: Call) -> NewSession:
    """Open a session, creating the player if need be.

    The token is shown only here. A player holds up to 20 sessions, and one more ends the oldest.
    Without a name, the last nickname stays.
    """
    house, player, name = call.house, call.path["player"], call.body.get("name")
    lasts_ms = house.config.sessions.session_ms
    opened = sessions.open_session(
        house.handler, call.request, player, name, lasts_ms, house.keyring
    )
    return NewSession(opened.id, opened.token, timestamp(opened.expires_at))


@route(
    "DELETE",
    "/v1/players/{player}/sessions",
    OPERATOR,
    statuses={204: "Revoked."},
    refusals=[PLAYER_NOT_FOUND],
)
def revoke_sessions(call: Call) -> None:
    """Revoke all of a player's sessions, within a second."""
    sessions.revoke_sessions(call.house.handler, call.request, call.path["player"])
    call.house.credentials.recheck()
