"""Reads a little of many streams or row lists in a few round trips."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from redis import RedisError

from events.append import DueIndex
from events.archive.catalogue import Catalogue, from_line
from events.archive.series import Root, read_lines
from events.commit import Entry
from events.errors import StoreError
from events.log import Log
from events.read_models.models import ReadModels


class Part(NamedTuple):
    """A stream's versions or a list's rows, from `first` to `last`."""

    name: str
    first: int
    last: int

    @property
    def length(self) -> int:
        return self.last - self.first + 1


def heads_of(log: Log, streams: Sequence[str]) -> list[str]:
    held = zip(streams, _fields(log, "heads", streams), strict=True)
    return [head.decode() if head else log.head(stream) for stream, head in held]


def heads_in_redis(log: Log, streams: Sequence[str]) -> list[str]:
    """Takes one call, for streams whose heads never move to the archive."""
    return [(head or b"").decode() for head in _fields(log, "heads", streams)]


def snapshots_of(log: Log, streams: Sequence[str]) -> list[bytes]:
    return [snapshot or b"" for snapshot in _fields(log, "snapshots", streams)]


def have_due_times(log: Log, index: DueIndex, streams: Sequence[str]) -> list[bool]:
    found = log.store.call("ZMSCORE", log.store.key(index), *streams) if streams else []
    return [time is not None for time in found]


def read_streams(log: Log, parts: Sequence[Part]) -> list[list[Entry] | None]:
    """Returns each part whole, or None where the caller must read it alone to learn why not."""
    key = log.store.key
    calls = [([key("log"), key("heads"), key(f"stream:{part.name}")], list(part)) for part in parts]
    held = _whole(parts, log.store.run_many("read_stream", calls))
    missing = [part for part in parts if part not in held]
    archived = _archived(log.catalogue, log.catalogue.stream_roots, missing)
    found = {part: [*map(_entry, items)] for part, items in held.items()}
    found |= {part: [*map(from_line, lines)] for part, lines in archived.items()}
    return [found.get(part) for part in parts]


def read_indexes(log: Log, parts: Sequence[Part]) -> list[list[bytes] | None]:
    """Returns the positions that each part's index lists, or None unless Redis has them all."""
    key = log.store.key
    calls = [([key("heads"), key(f"stream:{part.name}")], list(part)) for part in parts]
    held = _whole(parts, log.store.run_many("read_index", calls))
    return [held.get(part) for part in parts]


def read_rows(models: ReadModels, parts: Sequence[Part]) -> list[list[bytes] | None]:
    """Like `read_streams`, for the stored rows of row lists."""
    documents = models.key("documents")
    calls = [
        ([documents, models.key(f"rows:{name}")], [f"#{name}", first, last])
        for name, first, last in parts
    ]
    found = _whole(parts, models.store.run_many("read_rows", calls))
    missing = [part for part in parts if part not in found]
    found |= _archived(models.catalogue, partial(models.catalogue.roots, models.roots_key), missing)
    return [found.get(part) for part in parts]


def _fields(log: Log, key: str, names: Sequence[str]) -> list[bytes | None]:
    return list(log.store.call("HMGET", log.store.key(key), *names)) if names else []


def _whole(parts: Sequence[Part], replies: list[Any]) -> dict[Part, list[Any]]:
    return {
        part: reply[1]
        for part, reply in zip(parts, replies, strict=True)
        if not isinstance(reply, RedisError) and len(reply[1]) == part.length
    }


def _archived(
    catalogue: Catalogue, roots_of: Callable[[list[str]], list[Root]], parts: list[Part]
) -> dict[Part, list[bytes]]:
    found: dict[Part, list[bytes]] = {}
    if parts:
        with suppress(StoreError, RedisError):
            segments = catalogue.segments()
            roots = roots_of([part.name for part in parts])
            for part, root in zip(parts, roots, strict=True):
                if part.last <= root.count:
                    found[part] = read_lines(segments, root, part.first, part.last)
    return found


def _entry(item: Any) -> Entry:
    id, fields = item
    return Entry(int(id[:-2]), fields[1].decode(), fields[3].decode(), fields[5])
