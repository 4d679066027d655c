"""Fills a page by looking through a list of aggregates, for a filter that has no index."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from events.aggregate import AggregateType, S
from events.commit import E
from events.errors import ReadModelsDamaged
from events.read_models.models import ReadModels, Row
from service.projections.states import ids_in, stored_aggregates

T = TypeVar("T")


def listed_states(
    models: ReadModels, aggregate_type: AggregateType[S, E], rows: Sequence[Row]
) -> Iterator[S]:
    """Yields the state of the aggregate that each row names."""
    for aggregate in stored_aggregates(models, aggregate_type, ids_in(rows)):
        if aggregate.state is None:
            raise ReadModelsDamaged(f"A {aggregate_type.prefix} is missing from the read models.")
        yield aggregate.state


def first_matches(
    rows: Sequence[Row], items: Iterable[T], is_wanted: Callable[[T], bool], limit: int
) -> tuple[list[T], int | None]:
    """Returns up to `limit` wanted items, and the number of the next wanted one's row, if any.

    There is one item for each row.
    """
    found: list[T] = []
    for row, item in zip(rows, items, strict=True):
        if is_wanted(item):
            if len(found) == limit:
                return found, row.number
            found.append(item)
    return found, None
