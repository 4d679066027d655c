"""Lists a table's copies."""

from collections.abc import Sequence

from msgspec import Struct

from casino.table import copies
from events.read_models.models import ReadModels
from events.read_models.pagination import Window, page
from service.commands.aggregate_types import TABLES
from service.projections.states import copies_of, ids_in, stored_aggregates


class TableCopy(Struct, frozen=True):
    """Its status and settings are its original's. Only a private copy has an `owner`."""

    id: str
    owner: str | None
    seats_taken: int
    rounds_opened: int


def all_copies(
    models: ReadModels, original: str, window: Window
) -> tuple[list[TableCopy], int | None]:
    """Returns one page of the copies in the order they were made, and the next page's cursor."""
    rows, next_cursor = page(models, copies_of(original), window)
    return _existing(models, ids_in(rows)), next_cursor


def shared_copies(models: ReadModels, original: str) -> list[TableCopy]:
    """Returns the shared copies that have been made, oldest first."""
    return _existing(models, [id for id in copies.shared_tables(original) if id != original])


def private_copies(models: ReadModels, original: str, owner: str) -> list[TableCopy]:
    """Returns the player's private copy, if they have one."""
    return _existing(models, [copies.private_id(original, owner)])


def _existing(models: ReadModels, ids: Sequence[str]) -> list[TableCopy]:
    tables = [each.state for each in stored_aggregates(models, TABLES, ids) if each.state]
    return [TableCopy(t.id, t.owner, len(t.seats), t.rounds_opened) for t in tables]
