"""Reads the projector's row lists back, and reduces each to a digest."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, count
from typing import Any

from redis import ResponseError

from events import batch_reads
from events.batch_reads import Part
from events.errors import ReadModelsDamaged, StoreError
from events.log import Log
from events.read_models.models import Extent, ReadModels, Row
from service.audit.expected_models import RowList, encode_row
from service.audit.rules.walk import NONSENSE
from service.audit.store_checks import batches
from service.audit.stored_models import PLAIN_LISTS, reader_of, verbatim

ROWS = 100  # read at a time; a long round makes a large row
PLAIN_ROWS = 500  # read at a time from one of the `PLAIN_LISTS`
FEW_ROWS = 10  # lists with no more than this to check are read together

DAMAGE = (*NONSENSE, AttributeError, ReadModelsDamaged, ResponseError)


class StoredRows:
    """The rows of some lists, each after one row number and up to another.

    A list's name has a `#` in front, as it has in the store.
    """

    def __init__(self, models: ReadModels, ranges: dict[str, tuple[int, int]]) -> None:
        self._models, self._ranges = models, ranges
        few = [part for part in map(self._part, ranges) if part.length <= FEW_ROWS]
        self._few = dict(zip(few, batch_reads.read_rows(models, few), strict=True))

    def summarize(
        self, name: str, run_starts: tuple[int, ...], read: Callable[[bytes], Any]
    ) -> tuple[bytes, Extent] | None:
        """Returns the digest of what `read` makes of the rows, and the extent that they imply.

        A search by time goes by each row's `latest`, so this returns None if one is wrong.
        """
        start, part = self._ranges[name][0], self._part(name)
        stored = chain.from_iterable(self._pages(name, part))
        found, latest, lag, runs = RowList(start), 0, 0, []
        for row in map(Row.parse, count(part.first), stored):
            if row.number == start:
                latest = row.latest
                continue
            found.add(encode_row((row.time, read(row.content))))
            if row.number in run_starts:
                latest = 0
                runs.append(row.number)
            if row.time >= latest:
                latest = row.time
            else:
                lag = max(lag, latest - row.time)
            if row.latest != latest:
                return None
        return found.digest, Extent(found.count, latest, lag, tuple(runs))

    def _part(self, name: str) -> Part:
        """The rows to compare, and the one before them, which has the latest time so far."""
        start, last = self._ranges[name]
        return Part(name.removeprefix("#"), max(start, 1), last)

    def _pages(self, name: str, part: Part) -> Iterator[list[bytes]]:
        if (stored := self._few.get(part)) is not None:
            yield stored
            return
        size = PLAIN_ROWS if name.startswith(PLAIN_LISTS) else ROWS
        for first in range(part.first, part.last + 1, size):
            rows = self._models.stored_rows(part.name, first, min(first + size - 1, part.last))
            yield rows
            if len(rows) < size:  # a damaged extent may count any number
                return


def digests_of_sound_lists(log: Log, generation: str, documents: str) -> dict[str, bytes]:
    """Returns the digest of each whole row list that can be read and matches its extent."""
    models, digests = ReadModels(log.store, generation, documents), {}
    with suppress(*DAMAGE):
        for batch in batches(_extents(models.everything())):
            rows = StoredRows(models, {name: (0, extent.count) for name, extent in batch})
            for name, extent in batch:
                read = verbatim if name.startswith(PLAIN_LISTS) else reader_of(name)
                assert read is not None
                with suppress(*DAMAGE, StoreError):
                    summary = rows.summarize(name, extent.run_starts, read)
                    if summary and summary[1] == extent:
                        digests[name] = summary[0]
    return digests


def _extents(documents: Iterable[tuple[str, str]]) -> Iterator[tuple[str, Extent]]:
    for name, stored in documents:
        if name.startswith("#") and reader_of(name):
            yield name, Extent.parse(stored)
