"""Rebuilds the read models and all other derived state from the log, while play goes on."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from msgspec import Struct
from redis import ResponseError

from events.archive.commits import reindex
from events.archive.object_store import ArchiveDamaged
from events.archive.rows import move_rows, remove_old_generations
from events.errors import LogDamaged, ReadModelsDamaged, StoreError, raise_if_unavailable
from events.progress import Progress
from events.read_models.models import Extent, ReadModels, Row
from events.uniqueness import UniquenessRebuild, rebuild_lease
from service.commands import tables, transfers
from service.commands.aggregate_types import DISPUTES, PLAYERS, TABLES
from service.commands.handler import CommandHandler
from service.projections import lobby
from service.projections.projector import Projector
from service.projections.states import streams_of, table_rounds, table_states
from service.projections.transfers import SORTED_SETS

MAX_DIFFERENCES = 100
CHUNK = 1000
ARCHIVE_EVERY = 20_000  # commits; it bounds the old rows that a rebuild holds in Redis

_GROWING_LISTS = (streams_of("report"), streams_of(DISPUTES.prefix))


class Rebuilt(Struct, frozen=True):
    """`differences` names the live read models that the log contradicted, up to a limit."""

    position: int
    differences: list[str]


def is_archived(row_list: str) -> bool:
    """Whether old rows are archived. The lists of tables and players, for example, are not."""
    return row_list in _GROWING_LISTS or not row_list.startswith(streams_of(""))


def rebuild(
    handler: CommandHandler,
    progress: Progress = lambda done, total: None,
    *,
    reindexes: bool = True,
    before_switch: Callable[[ReadModels, Progress], None] = lambda fresh, progress: None,
) -> Rebuilt:
    """Without `reindexes`, the archive's indexes are trusted: a restore has only just made them.

    `before_switch` adds to the new generation what the projector does not make.
    """
    log = handler.log
    projector = Projector(log)
    lease = rebuild_lease(log.store)
    if not lease.acquire():
        raise StoreError("Another rebuild is running, or was killed less than a minute ago.")

    def keep_alive() -> None:
        if not lease.renew():
            raise StoreError("The rebuild stalled and lost its lease. Run it again.")

    def advance(done: int, total: int) -> None:
        keep_alive()
        progress(done, total)

    fresh, switched = projector.generations.fresh(), False
    try:
        if reindexes:
            reindex(log.catalogue, advance)
        claims = UniquenessRebuild(log, keep_alive)
        try:
            sorted_sets = [*SORTED_SETS.values(), *lobby.sorted_sets()]
            with projector.generations.live().frozen(sorted_sets) as live:
                _project(projector, fresh, claims, min(live.position(), log.position()), advance)
                found = list(islice(differences(live, fresh, keep_alive), MAX_DIFFERENCES))
        except (ValueError, ResponseError) as error:
            raise_if_unavailable(error)
            # Read models too damaged to compare are the very ones that need replacing.
            found = [f"the read models could not be read ({error})"]
        before_switch(fresh, advance)
        _project(projector, fresh, claims, log.position(), advance)
        claims.drop_strays()
        _restore_derived_state(handler, fresh, keep_alive)
        switched = True
        projector.generations.switch_to(fresh)
        remove_old_generations(log.catalogue)
        return Rebuilt(fresh.position(), found)
    finally:
        if not switched:
            projector.generations.discard(fresh)
            with suppress(StoreError):  # the next archive run removes them too
                remove_old_generations(log.catalogue)
        lease.release()


def _project(
    projector: Projector,
    models: ReadModels,
    claims: UniquenessRebuild,
    until: int,
    progress: Progress,
) -> None:
    log, position = projector.log, models.position()
    archived, archived_time = log.catalogue.reach()
    moved_at = position
    while position < until:
        position, entries = projector.step(models, until)
        if not entries:
            raise LogDamaged(f"The log ends at position {position}. Run `redfelt audit`.")
        claims.restore(entries)
        progress(position, log.position())
        next_move = min(moved_at + ARCHIVE_EVERY, archived, until)
        if moved_at < archived and position >= next_move:
            moved_at = position
            for _ in move_rows(models, archived_time, is_archived):
                progress(position, log.position())


def differences(
    live: ReadModels, fresh: ReadModels, keep_alive: Callable[[], object] = lambda: None
) -> Iterator[str]:
    """Yields the names of the read models that differ, given the same position."""
    for chunk in _chunks(live):
        keep_alive()
        for name, found in zip(chunk, fresh.documents(list(chunk)), strict=True):
            if found is None or not _same_document(name, chunk[name], found):
                yield name.removeprefix("#")
            elif name.startswith("#") and not _same_rows(live, fresh, name[1:], found, keep_alive):
                yield name[1:]
    for chunk in _chunks(fresh):
        for name, found in zip(chunk, live.documents(list(chunk)), strict=True):
            if found is None:
                yield name.removeprefix("#")
    for name in SORTED_SETS.values():
        if live.members(name, 0, math.inf) != fresh.members(name, 0, math.inf):
            yield name
    if lobby.is_wrong(live):
        yield "lobby"


def _chunks(models: ReadModels) -> Iterator[dict[str, str]]:
    documents = models.everything()
    while chunk := dict(islice(documents, CHUNK)):
        yield chunk


def _same_document(name: str, live: str, fresh: str) -> bool:
    """States are compared by value, since an earlier version stored them without later fields."""
    if live == fresh:
        return True
    for each in (TABLES, PLAYERS):
        if each.id_of(name):
            return each.from_snapshot(live.encode()) == each.from_snapshot(fresh.encode())
    return False


def _values(row_list: str, rows: Sequence[Row]) -> Sequence[object]:
    """Decodes the rows that hold a table's state, for the same reason."""
    if row_list.startswith(table_rounds("")):
        return [(row.latest, row.time, TABLES.load(row.content)) for row in rows]
    if row_list.startswith(table_states("")):
        return [(row.latest, row.time, TABLES.from_snapshot(row.content)) for row in rows]
    return rows


def _same_rows(
    live: ReadModels,
    fresh: ReadModels,
    row_list: str,
    extent: str,
    keep_alive: Callable[[], object],
) -> bool:
    count = Extent.parse(extent).count
    try:
        for first in range(1, count + 1, CHUNK):
            last = min(count, first + CHUNK - 1)
            rows = live.rows(row_list, first, last), fresh.rows(row_list, first, last)
            if rows[0] != rows[1] and _values(row_list, rows[0]) != _values(row_list, rows[1]):
                return False
            if last < count:
                keep_alive()
    except (ReadModelsDamaged, ArchiveDamaged, ValueError):
        return False
    return True


def _restore_derived_state(
    handler: CommandHandler, models: ReadModels, keep_alive: Callable[[], object]
) -> None:
    """Rewrites tables' and players' snapshots, and due times. Other snapshots are made on load."""
    log = handler.log
    log.drop_snapshots()
    for chunk in _chunks(models):
        keep_alive()
        states = {n: s for n, s in chunk.items() if TABLES.id_of(n) or PLAYERS.id_of(n)}
        log.save_snapshots({stream: state.encode() for stream, state in states.items()})
        for stream in states:
            if table := TABLES.id_of(stream):
                tables.retime(handler, table)
                continue
            player = PLAYERS.from_snapshot(states[stream].encode()).state
            if player and player.transfers:
                transfers.retime(handler, player.id)
