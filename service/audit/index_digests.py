"""Confirms streams' indexes from their positions alone, without reading the commits again."""

from collections.abc import Iterator, Mapping
from hashlib import sha256

from msgspec import Struct

from events import batch_reads
from events.batch_reads import Part
from events.commit import Entry
from events.log import Log
from service.audit.store_checks import batches

POSITIONS_A_PART = 200

_EMPTY = bytes(32)


class Positions(Struct, gc=False):
    """Where the log has a stream's commits. `digest` covers every position, in order."""

    first: int
    last: int = 0
    count: int = 0
    digest: bytes = _EMPTY


class IndexDigests:
    def __init__(self) -> None:
        self._streams: dict[str, Positions] = {}

    def add(self, entry: Entry) -> None:
        """Call it for each commit of the log, in order."""
        positions = self._streams.get(entry.stream)
        if positions is None:
            positions = self._streams[entry.stream] = Positions(entry.position)
        positions.last = entry.position
        positions.count += 1
        positions.digest = _extended(positions.digest, b"%d" % entry.position)

    def matching(self, log: Log) -> dict[str, Positions]:
        """Returns the streams whose index begins with exactly the positions that were added.

        It leaves out any with an archived commit, since the archive has its own index of those.
        """
        archived, _ = log.catalogue.reach()
        in_redis = {name: each for name, each in self._streams.items() if each.first > archived}
        stored = dict.fromkeys(in_redis, _EMPTY)
        for parts in batches(_parts(in_redis)):
            for part, listed in zip(parts, batch_reads.read_indexes(log, parts), strict=True):
                for position in listed or ():
                    stored[part.name] = _extended(stored[part.name], position)
        return {name: each for name, each in in_redis.items() if each.digest == stored[name]}


def _extended(digest: bytes, position: bytes) -> bytes:
    return sha256(digest + position).digest()


def _parts(streams: Mapping[str, Positions]) -> Iterator[Part]:
    for name, positions in streams.items():
        for first in range(1, positions.count + 1, POSITIONS_A_PART):
            yield Part(name, first, min(first + POSITIONS_A_PART - 1, positions.count))
