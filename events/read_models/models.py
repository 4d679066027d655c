"""Stores a projector's output.

Documents change, row lists only grow, and sorted sets gain and lose members.
"""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import Struct

from events.archive.catalogue import Catalogue
from events.archive.object_store import ArchiveDamaged
from events.errors import ReadModelsDamaged
from events.pacing import paced
from events.store import Store

MAX_LAG_MS = 120_000
MAX_RUNS = 16
SCAN_PAGE = 1000  # rows
FROZEN_TTL_S = 86_400  # so that a copy left by a killed process expires


class Extent(Struct, frozen=True):
    """A row list's length and latest time. Clocks differ, so a row can be up to `lag` behind.

    Where time went back a long way, as when a fast clock was put right, a new sorted run of rows
    begins. `run_starts` holds the first row of each run but the first.
    """

    count: int = 0
    latest: int = 0
    lag: int = 0
    run_starts: tuple[int, ...] = ()

    @classmethod
    def parse(cls, stored: str | None) -> "Extent":
        if not stored:
            return cls()
        count, latest, lag, *run_starts = map(int, stored.split(":"))
        return cls(count, latest, lag, tuple(run_starts))

    def text(self) -> str:
        return ":".join(map(str, (self.count, self.latest, self.lag, *self.run_starts)))

    def after_row(self, time: int) -> "Extent":
        number, behind = self.count + 1, self.latest - time
        if behind > MAX_LAG_MS and len(self.run_starts) < MAX_RUNS:
            return Extent(number, time, self.lag, (*self.run_starts, number))
        return Extent(number, max(self.latest, time), max(self.lag, behind), self.run_starts)

    def runs(self) -> list[range]:
        bounds = (1, *self.run_starts, self.count + 1)
        return [range(first, end) for first, end in pairwise(bounds)]


class Row(Struct, frozen=True, gc=False):
    """`latest` is the greatest time so far in the row's run, so it can be searched."""

    number: int
    latest: int
    time: int
    content: bytes

    @classmethod
    def parse(cls, number: int, stored: bytes) -> "Row":
        digits, behind, content = stored.split(b":", 2)
        latest = int(digits)
        return cls(number, latest, latest - int(behind), content)


class ReadModels:
    """One generation of read models. Documents, extents and position share one Redis hash."""

    def __init__(self, store: Store, generation: str, documents: str = "documents") -> None:
        self.store = store
        self.generation = generation
        self.catalogue = Catalogue(store)
        self.roots_key = self.key("archive")
        self.successor: Callable[[], ReadModels] | None = None
        self.documents_name = documents  # with `generation`, it lets another process open a copy
        self._documents = self.key(documents)

    def is_kept(self) -> bool:
        """Returns False once this generation has been replaced or discarded."""
        return bool(self.store.call("PTTL", self.key("documents")) == -1)

    def position(self) -> int:
        return int(self.store.call("HGET", self._documents, "position") or 0)

    def documents(self, names: Sequence[str]) -> list[str | None]:
        found = self.store.call("HMGET", self._documents, *names) if names else []
        return [None if value is None else value.decode() for value in found]

    def document(self, name: str) -> str | None:
        return self.documents([name])[0]

    def everything(self) -> Iterator[tuple[str, str]]:
        """Yields every document, including `position` and each row list's extent (`#name`)."""
        for name, value in self.store.redis.hscan_iter(self._documents, count=1000):
            yield name.decode(), value.decode()

    def document_names(self, pattern: str) -> Iterator[str]:
        """Yields the names that match a Redis glob pattern. One may appear twice."""
        for name, _ in self.store.redis.hscan_iter(self._documents, match=pattern, count=1000):
            yield name.decode()

    def delete_documents(self, names: Sequence[str]) -> None:
        if names:
            self.store.call("HDEL", self._documents, *names)

    def held_row_lists(self) -> list[str]:
        """Returns the names of the row lists that have rows in Redis."""
        found = self.store.keys(f"models:{self.generation}:rows:")
        return sorted({key.removeprefix(self.key("rows:")) for key in found})

    def extent(self, row_list: str) -> Extent:
        return Extent.parse(self.document(f"#{row_list}"))

    def extents(self, row_lists: Sequence[str]) -> list[Extent]:
        stored = self.documents([f"#{row_list}" for row_list in row_lists])
        return [Extent.parse(each) for each in stored]

    def scan(self, row_list: str, first: int = 1, last: int | None = None) -> Iterator[Row]:
        """Yields a range of rows, or all of them, reading a page at a time."""
        last = self.extent(row_list).count if last is None else last
        for start in range(first, last + 1, SCAN_PAGE):
            yield from paced(self.rows(row_list, start, min(start + SCAN_PAGE - 1, last)))

    def rows(self, row_list: str, first: int, last: int) -> list[Row]:
        """Returns a range of rows, which count from 1. There are fewer only at the list's end."""
        found = self.stored_rows(row_list, first, last)
        return [Row.parse(number, stored) for number, stored in enumerate(found, start=first)]

    def stored_rows(self, row_list: str, first: int, last: int) -> list[bytes]:
        keys = [self.key("documents"), self.key(f"rows:{row_list}")]
        count, found = self.store.run("read_rows", keys, [f"#{row_list}", first, last])
        last = min(last, count)
        if len(found) >= last - first + 1:
            return list(found)
        old = self._archived_rows(row_list, first, last) if first > 0 else []
        if not old:
            raise ReadModelsDamaged(f"Rows of the list {row_list} are missing.")
        if first + len(old) <= last:
            old += self.stored_rows(row_list, first + len(old), last)
        return old

    def size(self, sorted_set: str) -> int:
        return int(self.store.call("ZCARD", self._sorted(sorted_set)))

    def scores(self, sorted_set: str, members: Sequence[str]) -> list[int | None]:
        found = self.store.call("ZMSCORE", self._sorted(sorted_set), *members) if members else []
        return [None if score is None else int(float(score)) for score in found]

    def members(self, sorted_set: str, start: float, end: float, limit: int = -1) -> dict[str, int]:
        """Returns members with their scores, from one score up or down to another, inclusive."""
        key, down = self._sorted(sorted_set), start > end
        search = self.store.redis.zrevrangebyscore if down else self.store.redis.zrangebyscore
        found: Any = search(key, start, end, 0, limit, withscores=True)
        return {member.decode(): int(score) for member, score in found}

    def save(
        self,
        after: int,
        position: int,
        documents: Mapping[str, str],
        rows: Mapping[str, Sequence[tuple[int, str]]],
        sorted_sets: Mapping[str, Mapping[str, int | None]] = {},
        hash: str = "",
    ) -> bool:
        """Saves the output with its position, atomically, if the stored position is `after`.

        Returns False if another projector saved first, or the log has lost the commit with this
        position and `hash`. Each new row is a time and its content. A member with no score leaves
        its sorted set.
        """
        fields = [item for pair in documents.items() for item in pair]
        extents = self.extents(list(rows))
        packed_lists = []
        for (row_list, added), extent in zip(rows.items(), extents, strict=True):
            packed = []
            for time, content in added:
                extent = extent.after_row(time)
                packed.append(f"{extent.latest}:{extent.latest - time}:{content}")
            fields += [f"#{row_list}", extent.text()]
            packed_lists.append(packed)
        keys = [self._documents, *(self.key(f"rows:{row_list}") for row_list in rows)]
        keys += [*map(self._sorted, sorted_sets), self.store.key("log")]
        output = [fields, packed_lists, [*map(_added_and_removed, sorted_sets.values())]]
        # Text, not bytes: Redis's MessagePack has no binary type.
        args: list[Any] = [after, position, msgspec.msgpack.encode(output), hash]
        return bool(self.store.run("project", keys, args))

    @contextmanager
    def frozen(self, sorted_sets: Sequence[str] = ()) -> Iterator["ReadModels"]:
        """Yields a copy of the documents, extents and these sorted sets, all at one position."""
        copy = ReadModels(self.store, self.generation, f"frozen:{secrets.token_hex(8)}")
        copy.successor = self.successor
        copies = {self._sorted(name): copy._sorted(name) for name in sorted_sets}
        copies[self._documents] = copy._documents
        # One transaction, so that a copy whose reply never arrives expires too.
        transaction = self.store.redis.pipeline()
        for original, copied in copies.items():
            transaction.copy(original, copied)
            transaction.expire(copied, FROZEN_TTL_S)
        transaction.execute()
        try:
            yield copy
        finally:
            self.store.call("UNLINK", *copies.values())

    def key(self, name: str) -> str:
        return self.store.key(f"models:{self.generation}:{name}")

    def _sorted(self, sorted_set: str) -> str:
        return f"{self._documents}:sorted:{sorted_set}"

    def _archived_rows(self, row_list: str, first: int, last: int) -> list[bytes]:
        try:
            return self.catalogue.lines(self.roots_key, row_list, first, last)
        except ArchiveDamaged:
            # A rebuild removes the segments that it replaces, and has made the same rows anew.
            if self.successor and (live := self.successor()).generation != self.generation:
                return live.stored_rows(row_list, first, last)
            raise


def _added_and_removed(scores: Mapping[str, int | None]) -> tuple[list[str], list[str]]:
    """Returns the arguments for ZADD and for ZREM."""
    added = [(str(score), member) for member, score in scores.items() if score is not None]
    removed = [member for member, score in scores.items() if score is None]
    return [item for pair in added for item in pair], removed
