"""Projects which tables each filter of the lobby finds, in sorted sets scored by place in the list.

Redfelt 1.0.0 shares the read models and does not keep these sets. So they have a position of their
own, and are made again from the tables when that has fallen behind.
"""

import math
from typing import get_args

from casino.games import GAMES
from casino.table.state import Status
from events.read_models.models import ReadModels
from service.commands.aggregate_types import TABLES, AnyTable
from service.projections.batch import Batch
from service.projections.states import ids_in, stored_aggregates, streams_of

LOBBY = streams_of(TABLES.prefix)
STATUSES: tuple[Status, ...] = get_args(Status)
_PROGRESS, _POSITION = "lobby/progress", "position"


def filtered(game: str | None, status: str | None) -> str:
    """Names the sorted set of the tables that a filter finds."""
    return f"lobby/{game or '*'}/{status or '*'}"


def indexed_position(models: ReadModels) -> int:
    return models.scores(_PROGRESS, [_POSITION])[0] or 0


def note_position(batch: Batch, position: int) -> None:
    batch.sorted_sets[_PROGRESS][_POSITION] = position


def project_table(batch: Batch, before: AnyTable | None, table: AnyTable) -> None:
    """Indexes a new table or a change of status. Call it before a new table is listed."""
    if table.copy_of or (before and before.status == table.status):
        return
    if before is None:
        number = batch.models.extent(LOBBY).count + len(batch.rows.get(LOBBY, ())) + 1
    else:
        of_game = filtered(table.game, None)
        unsaved = batch.sorted_sets[of_game].get(table.id)
        number = unsaved or batch.models.scores(of_game, [table.id])[0] or 0
    _index(batch, table, number)


def index_all(batch: Batch) -> None:
    """Indexes every table. Call it before anything is projected into the batch."""
    tables = stored_aggregates(batch.models, TABLES, ids_in(batch.models.scan(LOBBY)))
    for number, table in enumerate(tables, start=1):
        if table.state:
            _index(batch, table.state, number)


def is_wrong(models: ReadModels) -> bool:
    """Whether the sets are in use and differ from the tables. The read models must not change."""
    if indexed_position(models) < models.position():
        return False
    expected = Batch(models, 0)
    index_all(expected)
    for name in sorted_sets():
        members = {id: number for id, number in expected.sorted_sets[name].items() if number}
        if name != _PROGRESS and models.members(name, -math.inf, math.inf) != members:
            return True
    return False


def sorted_sets() -> list[str]:
    filters = [(game, status) for game in (None, *GAMES) for status in (None, *STATUSES)]
    return [_PROGRESS, *(filtered(game, status) for game, status in filters if game or status)]


def _index(batch: Batch, table: AnyTable, number: int) -> None:
    batch.sorted_sets[filtered(table.game, None)][table.id] = number
    for status in STATUSES:
        for game in (None, table.game):
            score = number if status == table.status else None
            batch.sorted_sets[filtered(game, status)][table.id] = score
