"""Moves the old rows of the read models' row lists to the archive."""

from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

from events.archive.catalogue import Catalogue
from events.archive.object_store import ArchiveDamaged
from events.archive.segments import NewSegment, Segments
from events.archive.series import Root, add_lines, leaves
from events.errors import ReadModelsDamaged
from events.read_models.models import ReadModels, Row

MAX_ROW_LISTS = 500  # in a segment; Redis trims as many in one script
MAX_BYTES = 8 * 2**20
PAGE = 1000


class RowRange(Struct, array_like=True):
    """A segment's first block lists these, so that a stray can be told from a segment in use.

    It adds to a list that had `after` rows archived, and each of its blocks for that list covers
    one of the rows from `first` to `last`.
    """

    row_list: str
    after: int
    first: int
    last: int


class _OldRows(Struct):
    row_list: str
    root: Root
    lines: list[bytes]


def move_rows(models: ReadModels, before: int, moves: Callable[[str], bool]) -> Iterator[int]:
    """Archives old rows of the lists that `moves` accepts. Yields each segment's row count."""
    batch: list[_OldRows] = []
    size = 0
    for row_list, count, root in _lists_in_redis(models, moves):
        while lines := _old_rows(models, row_list, root.count, count, before):
            batch.append(_OldRows(row_list, root, lines))
            size += sum(map(len, lines))
            if size < MAX_BYTES and len(batch) < MAX_ROW_LISTS:
                break
            yield _move(models, batch)
            batch, size = [], 0
            earlier = root
            (root,) = models.catalogue.roots(models.roots_key, [row_list])
            if root.count <= earlier.count:
                break  # the generation has been replaced
    if batch:
        yield _move(models, batch)


def remove_old_generations(catalogue: Catalogue) -> None:
    """Removes the archived rows of every generation that has been replaced or discarded."""
    if catalogue.id():
        segments = catalogue.segments()
        for generation in segments.object_store.folders(f"{segments.home}/models"):
            if not ReadModels(catalogue.store, generation).is_kept():
                segments.object_store.remove(f"{segments.home}/models/{generation}")


def _lists_in_redis(
    models: ReadModels, moves: Callable[[str], bool]
) -> Iterator[tuple[str, int, Root]]:
    """Yields each row list that has rows in Redis, with its length and its archived part."""
    names = [name for name in models.held_row_lists() if moves(name)]
    for start in range(0, len(names), PAGE):
        chunk = names[start : start + PAGE]
        extents = models.extents(chunk)
        roots = models.catalogue.roots(models.roots_key, chunk)
        for row_list, extent, root in zip(chunk, extents, roots, strict=True):
            if root.count < extent.count:
                yield row_list, extent.count, root


def _old_rows(
    models: ReadModels, row_list: str, after: int, count: int, before: int
) -> list[bytes]:
    """Returns the rows to archive. A row dated by a fast clock does not hold up later ones."""
    lines: list[bytes] = []
    size = 0
    try:
        is_short = 0 < count - after < PAGE
        if is_short and models.rows(row_list, after + 1, after + 1)[0].time > before:
            return []  # most lists have nothing old, and one row shows that
        for first in range(after + 1, count + 1, PAGE):
            page = models.stored_rows(row_list, first, min(count, first + PAGE - 1))
            ends = (n for n, row in enumerate(page, start=1) if Row.parse(0, row).time <= before)
            old = page[: max(ends, default=0)]
            if any(b"\n" in row for row in old):
                raise ValueError
            lines += old
            size += sum(map(len, old))
            if len(old) < PAGE or size >= MAX_BYTES:
                break
    except (ValueError, IndexError):
        raise ReadModelsDamaged(f"Rows of the list {row_list} cannot be read.") from None
    return lines


def _range_of(segments: Segments, old: _OldRows) -> RowRange:
    """The list's last block may be written again, and a new index block may end just before it."""
    after = old.root.count
    last_block = next(leaves(segments, old.root.block, after, after), None)
    first = last_block.first - 1 if last_block else 0
    return RowRange(old.row_list, after, first, after + len(old.lines))


def _move(models: ReadModels, batch: list[_OldRows]) -> int:
    segments, segment = models.catalogue.open(), NewSegment()
    try:
        segment.add(msgspec.json.encode([_range_of(segments, old) for old in batch]) + b"\n")
        grown = [add_lines(segments, segment, old.root, old.lines) for old in batch]
        name = segments.write(f"models/{models.generation}/", segment)
    except ArchiveDamaged:
        if models.is_kept():
            raise
        return 0  # a rebuild has replaced these read models, and removed their segments
    keys = [models.catalogue.key, models.key("documents"), models.roots_key]
    args: list[str | bytes] = [segments.id]
    for old, root in zip(batch, grown, strict=True):
        keys.append(models.key(f"rows:{old.row_list}"))
        args += [old.row_list, old.root.text, root.within(name).text, old.lines[-1]]
    return int(models.store.run("trim_rows", keys, args))
