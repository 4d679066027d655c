"""Chip ledgers."""

from collections.abc import Callable

from casino.player.wallet import PLAYER_NOT_FOUND
from casino.table.reasons import TABLE_NOT_FOUND
from events.read_models.pagination import page
from service.access.roles import PLAYER, STAFF
from service.access.tables import table_filter
from service.api.pagination import HistoryQuery, Page, page_of, window
from service.api.route import Call, route
from service.commands.players import read_player
from service.projections import ledgers
from service.queries.ledger_explanations import E, explained
from service.queries.ledgers import PlayerLedgerEntry, TableLedgerEntry, player_entry, table_entry


def _entries(call: Call, row_list: str, entry: Callable[[int, bytes], E]) -> Page[E]:
    rows, next_cursor = page(call.house.projector.caught_up(), row_list, window(call.query))
    entries = [entry(row.time, row.content) for row in rows]
    return page_of(explained(call.house.log, entries, call.viewer), next_cursor)


@route(
    "GET",
    "/v1/players/{player}/ledger",
    STAFF | PLAYER,
    query=HistoryQuery(),
    response=Page[PlayerLedgerEntry],
    refusals=[PLAYER_NOT_FOUND],
)
def list_player_ledger(call: Call) -> Page[PlayerLedgerEntry]:
    """Every movement of a player's money, with running balances in its currency."""
    player = read_player(call.house.handler, call.path["player"])
    found = _entries(call, ledgers.player_ledger(player.id), player_entry)
    reaches = table_filter(call.house.credentials, call.caller)
    return Page([entry for entry in found.items if reaches(entry.table)], found.next)


@route(
    "GET",
    "/v1/tables/{table}/ledger",
    STAFF,
    query=HistoryQuery(),
    response=Page[TableLedgerEntry],
    refusals=[TABLE_NOT_FOUND],
)
def list_table_ledger(call: Call) -> Page[TableLedgerEntry]:
    """Every posting at a table, with running balances."""
    table = call.house.history.table(call.path["table"]).table
    return _entries(call, ledgers.table_ledger(table.id), table_entry)
