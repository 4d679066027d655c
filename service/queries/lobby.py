"""The list of tables, in the order they were created. Copies are not in it."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from events.errors import ReadModelsDamaged
from events.read_models.models import ReadModels
from events.read_models.pagination import Window, page
from service.commands.aggregate_types import TABLES, AnyTable
from service.projections.lobby import LOBBY, filtered, indexed_position
from service.projections.states import ids_in, stored_aggregates
from service.queries.history import TableAt
from service.queries.search import first_matches

MAX_PAGES_SEARCHED = 20


def lobby(
    models: ReadModels, window: Window, game: str | None, status: str | None
) -> tuple[list[TableAt], int | None]:
    """Returns one page of the tables that match, and the next page's cursor."""
    # In this order: sorted sets that are newer than the position are complete too.
    if not (game or status) or models.position() > indexed_position(models):
        return _search(models, window, game, status)
    members = models.members(filtered(game, status), window.cursor or 1, math.inf, window.limit + 1)
    ids = list(members)
    tables = _load(models, ids[: window.limit])
    next_cursor = members[ids[-1]] if len(ids) > window.limit else None
    # A table may have changed between the two reads.
    return [each for each in tables if matches(each.table, game, status)], next_cursor


def _search(
    models: ReadModels, window: Window, game: str | None, status: str | None
) -> tuple[list[TableAt], int | None]:
    """Looks at every table in turn, up to a limit."""
    found: list[TableAt] = []
    for _ in range(MAX_PAGES_SEARCHED):
        rows, next_cursor = page(models, LOBBY, window)
        more, next_match = first_matches(
            rows,
            _load(models, ids_in(rows)),
            lambda each: matches(each.table, game, status),
            window.limit - len(found),
        )
        found += more
        next_cursor = next_match or next_cursor
        if next_cursor is None or len(found) == window.limit:
            break
        window = replace(window, cursor=next_cursor)
    return found, next_cursor


def matches(table: AnyTable, game: str | None, status: str | None) -> bool:
    return game in (None, table.game) and status in (None, table.status)


def _load(models: ReadModels, ids: Sequence[str]) -> Iterator[TableAt]:
    for aggregate in stored_aggregates(models, TABLES, ids):
        if aggregate.state is None:
            raise ReadModelsDamaged("A table is missing from the lobby.")
        yield TableAt.of(aggregate)
