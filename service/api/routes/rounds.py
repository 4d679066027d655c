"""Round records, replays and refused actions."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from casino.player.wallet import PLAYER_NOT_FOUND
from casino.refusals import Refusal
from casino.table.reasons import ROUND_NOT_FOUND, TABLE_NOT_FOUND
from casino.times import Timestamp, timestamp
from service.access.roles import ALL_ROLES, PLAYER, STAFF
from service.access.tables import table_filter
from service.api import fields
from service.api.pagination import NewestFirstQuery, Page, PageQuery, page_of, slice_of, window
from service.api.problems import FORBIDDEN
from service.api.round_records import PlayerRoundRecord, TableRoundRecord, own_fields, records
from service.api.route import Call, route
from service.commands.players import read_player
from service.queries import replay
from service.queries.history import FoundRound
from service.queries.refusals import ShownRefusal, shown_refusals
from service.queries.round_transfers import round_transfers
from service.queries.transfers import TransferView
from service.queries.updates import Update

ROUND_LOOKUP_REFUSALS = [TABLE_NOT_FOUND, ROUND_NOT_FOUND]


class RefusedRound(Struct, frozen=True):
    """`refused` counts the player's refused actions in the round, and `time` is the last one's."""

    id: str
    table: str
    number: int
    time: Timestamp
    refused: int


class ReplayQuery(PageQuery):
    seat = fields.Digits(
        1, 100, metadata={"description": "For staff, once the round has ended: what it saw."}
    )


def found_round(call: Call) -> FoundRound:
    return call.house.history.round(call.path["table"], call.path["round"])


def _records(
    call: Call, rounds: Sequence[FoundRound], player: str | None = None
) -> list[dict[str, Any]]:
    house, player = call.house, player or call.caller.player
    return records(house.projector.caught_up(), house.refused, rounds, call.viewer, player)


@route(
    "GET",
    "/v1/tables/{table}/rounds",
    ALL_ROLES,
    query=NewestFirstQuery(),
    response=Page[TableRoundRecord],
    refusals=[TABLE_NOT_FOUND],
)
def list_rounds(call: Call) -> Page[dict[str, Any]]:
    """A table's ended rounds, by the time they ended."""
    rounds, next_cursor = call.house.history.rounds(call.path["table"], window(call.query))
    return page_of(_records(call, rounds), next_cursor)


@route(
    "GET",
    "/v1/players/{player}/rounds",
    STAFF | PLAYER,
    query=NewestFirstQuery(),
    response=Page[PlayerRoundRecord],
    refusals=[PLAYER_NOT_FOUND],
)
def list_player_rounds(call: Call) -> Page[dict[str, Any]]:
    """The ended rounds in which a player had a stake, by the time they ended."""
    player = read_player(call.house.handler, call.path["player"])
    rounds, next_cursor = call.house.history.rounds_of(player.id, window(call.query))
    reaches = table_filter(call.house.credentials, call.caller)
    rounds = [(found, seat) for found, seat in rounds if reaches(found.table.id)]
    shown = _records(call, [found for found, _ in rounds], player.id)
    own = [record | own_fields(*played) for record, played in zip(shown, rounds, strict=True)]
    return page_of(own, next_cursor)


@route(
    "GET",
    "/v1/players/{player}/refused-rounds",
    STAFF | PLAYER,
    query=NewestFirstQuery(),
    response=Page[RefusedRound],
    refusals=[PLAYER_NOT_FOUND],
    response_example=Page([RefusedRound("main/3", "main", 3, "2026-01-05T20:15:03.120Z", 1)], None),
)
def list_refused_rounds(call: Call) -> Page[RefusedRound]:
    """The rounds in which an action of a player's was refused, whether or not they had a stake.

    It reaches back 30 days, and up to 1,000 rounds.
    """
    house, wanted = call.house, window(call.query)
    player = read_player(house.handler, call.path["player"]).id
    reaches = table_filter(house.credentials, call.caller)
    rounds = [
        (table, number, time)
        for table, number, time in house.refused.rounds_of(player)
        if reaches(table) and wanted.holds(time)
    ]
    found = slice_of(rounds if wanted.newest_first else rounds[::-1], call.query)
    counts = house.refused.counts([(table, number) for table, number, _ in found.items])
    items = [
        RefusedRound(f"{table}/{number}", table, number, timestamp(time), by_player[player])
        for (table, number, time), by_player in zip(found.items, counts, strict=True)
        if player in by_player  # or else its refusals have expired
    ]
    return Page(items, found.next)


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}",
    ALL_ROLES,
    response=TableRoundRecord,
    refusals=ROUND_LOOKUP_REFUSALS,
)
def get_round(call: Call) -> dict[str, Any]:
    """One round's record, open or ended."""
    return _records(call, [found_round(call)])[0]


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}/replay",
    ALL_ROLES,
    query=ReplayQuery(),
    response=Page[Update],
    refusals=[*ROUND_LOOKUP_REFUSALS, FORBIDDEN, replay.ROUND_NOT_OVER, replay.SEAT_NOT_FOUND],
)
def replay_round(call: Call) -> Page[Update]:
    """A round step by step: each update, with the request that caused it."""
    query, viewer = call.query, call.viewer
    if "seat" in query and not viewer.staff:
        raise Refusal(FORBIDDEN, "Only staff may replay a round from a seat.")
    found = found_round(call)
    if "seat" in query:
        viewer = replay.seat_viewer(found, query["seat"])
    history = call.house.history
    steps = list(replay.replay(history, found, viewer, query.get("cursor", 0), query["limit"]))
    more = bool(steps) and steps[-1].version < found.last_version
    return page_of(steps, steps[-1].version + 1 if more else None)


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}/refusals",
    STAFF | PLAYER,
    query=PageQuery(),
    response=Page[ShownRefusal],
    refusals=ROUND_LOOKUP_REFUSALS,
)
def list_refusals(call: Call) -> Page[ShownRefusal]:
    """The actions that were refused in a round; for a player, their own.

    Each player's newest 20 in a round are kept, for 30 days. Until the seed is revealed, staff
    see an action's type and numbers only.
    """
    house, found = call.house, found_round(call)
    kept = house.refused.of_round(found.table.id, found.round.number, call.caller.player)
    refused = slice_of(kept, call.query)
    return Page(
        shown_refusals(house.history, found, list(refused.items), call.viewer), refused.next
    )


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}/transfers",
    STAFF,
    query=PageQuery(),
    response=Page[TransferView],
    refusals=ROUND_LOOKUP_REFUSALS,
)
def list_round_transfers(call: Call) -> Page[TransferView]:
    """A round's calls to the operator's wallet, in the order they were requested.

    It reads up to 10,000 of each player's commits from the round's opening, and leaves out awards.
    """
    house = call.house
    return slice_of(round_transfers(house.log, house.history, found_round(call)), call.query)
