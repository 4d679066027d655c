"""Projects each table's and player's state, the lists of streams, and the history of rounds."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from events.aggregate import Aggregate, AggregateType, S
from events.commit import Commit, E, Entry
from events.pacing import paced
from events.read_models.models import ReadModels, Row
from service.commands.aggregate_types import TABLES, AnyTable
from service.projections.batch import Batch, encode

STATE_EVERY = 64  # versions between kept states, which bounds the work to show an old version
LOADED_AT_ONCE = 200


class PlayedRound(Struct, frozen=True, array_like=True):
    table: str
    number: int
    seat: int


def streams_of(prefix: str) -> str:
    """Names the row list of the ids of one aggregate type, in the order they were created."""
    return f"streams/{prefix}"


def copies_of(table: str) -> str:
    """Names the row list of a table's copies. They are not in the list of tables, the lobby."""
    return streams_of(f"copies/{table}")


def table_rounds(table: str) -> str:
    """Names the row list whose row n is round n, stored as a table with no seats."""
    return f"rounds/table/{table}"


def player_rounds(player: str) -> str:
    return f"rounds/player/{player}"


def table_states(table: str) -> str:
    """Names the row list whose row n is the snapshot of version n * STATE_EVERY."""
    return f"states/{table}"


def stored_aggregates(
    models: ReadModels, aggregate_type: AggregateType[S, E], ids: Sequence[str]
) -> Iterator[Aggregate[S]]:
    """Yields aggregates as the read models have them. One that they lack has no state."""
    for start in range(0, len(ids), LOADED_AT_ONCE):
        streams = [aggregate_type.stream(id) for id in ids[start : start + LOADED_AT_ONCE]]
        for snapshot in paced(models.documents(streams)):
            yield aggregate_type.from_snapshot((snapshot or "").encode())


def stored_aggregate(
    models: ReadModels, aggregate_type: AggregateType[S, E], id: str
) -> Aggregate[S]:
    return next(stored_aggregates(models, aggregate_type, [id]))


def ids_in(rows: Iterable[Row]) -> list[str]:
    """Returns the ids that the rows of a list of streams hold."""
    return [row.content.decode() for row in rows]


def advance(
    batch: Batch, aggregate_type: AggregateType[S, E], entry: Entry
) -> tuple[Aggregate[S], Commit[E]]:
    """Applies a commit to its aggregate, which is the document named after the stream."""
    before = batch.get(entry.stream, aggregate_type.from_snapshot) or Aggregate()
    aggregate, commit = aggregate_type.advance(before, entry)
    batch.put(entry.stream, aggregate, aggregate_type.to_snapshot)
    return aggregate, commit


def project_table(batch: Batch, aggregate: Aggregate[AnyTable]) -> None:
    table = aggregate.state
    assert table is not None
    if aggregate.version % STATE_EVERY == 0:
        batch.add_row(table_states(table.id), aggregate.time, TABLES.to_snapshot(aggregate))
    round = table.last_round
    if round and round.ending and round.ending.version == aggregate.version:
        alone = replace(table, seats={}, round=None, pending=None)
        batch.add_row(table_rounds(table.id), aggregate.time, TABLES.dump(alone))
        for bet in round.bets.values():
            played = PlayedRound(table.id, round.number, bet.seat)
            batch.add_row(player_rounds(bet.player), aggregate.time, encode(played))
