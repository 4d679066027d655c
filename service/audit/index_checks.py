"""Compares each stream's stored head and index with the commits that the log has of it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile

from redis import ResponseError

from events import batch_reads
from events.append import version_of
from events.batch_reads import Part
from events.commit import Entry
from events.errors import StoreError, raise_if_unavailable
from events.log import Log
from service.audit.index_digests import IndexDigests
from service.audit.rules.chains import Head
from service.audit.rules.findings import Findings
from service.audit.rules.walk import Walk
from service.audit.store_checks import MALFORMED, batches, suppress_damage

FEW_COMMITS = 20  # streams with no more than this to check are read together

# How many commits an index lists, and the position of the last.
Listed = tuple[int, int]


class IndexChecks:
    """Play goes on, so commits after `end` are allowed.

    An index is not read again if `sound`, from `sound_indexes`, agrees with the walk.
    """

    def __init__(
        self, log: Log, walk: Walk, end: int, findings: Findings, sound: Mapping[str, Listed]
    ) -> None:
        self._log, self._walk, self._end = log, walk, end
        self._findings, self._sound = findings, sound

    def check_all(self) -> None:
        self._check(self._log.heads())

    def check_touched(self) -> None:
        """Checks only the streams and the commits that the walk has read."""
        self._check(_heads_of(self._log, self._walk.touched))

    def _check(self, heads: Iterable[tuple[str, str]]) -> None:
        seen: set[str] = set()
        try:
            for batch in batches(heads):
                stored = {stream: head for stream, head in batch if stream not in seen}
                seen.update(stored)
                self._check_batch(stored)
        except (*MALFORMED, ResponseError) as error:
            raise_if_unavailable(error)
            self._findings.note("wrong_head", "The heads of the streams cannot be read.")
            return
        for stream in self._walk.touched:
            if stream not in seen:
                self._findings.note("wrong_head", f"{stream} has commits, and no head.")

    def _check_batch(self, stored: dict[str, str]) -> None:
        heads = {stream: self._walk.heads.get(stream, Head()) for stream in stored}
        to_read = {
            stream: Part(stream, self._walk.touched.get(stream, 0) + 1, head.version)
            for stream, head in heads.items()
            if self._sound.get(stream) != (head.version, head.position)
        }
        following = {
            stream: Part(stream, head.version + 1, head.version + 1)
            for stream, head in heads.items()
            if stored[stream] != f"{head.version}:{head.hash}"
        }
        entries = _read(self._log, [*to_read.values(), *following.values()])
        for stream, head in heads.items():
            if stream in following and not _is_after(entries[following[stream]], self._end):
                recorded = stored[stream].partition(":")[0]
                detail = f"The head of {stream} (version {recorded}) is not its last commit"
                self._findings.note("wrong_head", f"{detail} in the log (version {head.version}).")
            elif stream in to_read:
                listed = _listed(entries[to_read[stream]], stream)
                if listed is None or listed[1] != head.position:
                    detail = f"The index of {stream} does not list its commits."
                    self._findings.note("wrong_index", detail)


def sound_indexes(log: Log, end: int, digests: IndexDigests) -> dict[str, Listed]:
    """Returns what each index lists up to `end`, leaving out those that are damaged.

    `digests` are of the log up to `end`. The commits are read only for an index that differs.
    """
    sound = {}
    with suppress(StoreError), suppress_damage():
        sound = {stream: (each.count, each.last) for stream, each in digests.matching(log).items()}
        for batch in batches(log.heads()):
            parts = [Part(name, 1, version_of(head)) for name, head in batch if name not in sound]
            for part, entries in _read(log, parts).items():
                if listed := _listed(takewhile(lambda x: x.position <= end, entries), part.name):
                    sound[part.name] = listed
    return sound


def _heads_of(log: Log, streams: Iterable[str]) -> Iterator[tuple[str, str]]:
    for batch in batches(streams):
        heads = zip(batch, batch_reads.heads_of(log, batch), strict=True)
        yield from ((stream, head) for stream, head in heads if head)


def _read(log: Log, parts: list[Part]) -> dict[Part, Iterable[Entry]]:
    """Reads the short parts together. Any other is read when its commits are asked for."""
    short, found = [part for part in parts if 0 < part.length <= FEW_COMMITS], {}
    with suppress_damage():  # each is then read alone
        found = dict(zip(short, batch_reads.read_streams(log, short), strict=True))
    return {
        part: found.get(part) or log.scan_stream(part.name, part.first - 1, part.last)
        for part in parts
    }


def _is_after(entries: Iterable[Entry], end: int) -> bool:
    with suppress_damage():
        return any(entry.position > end for entry in entries)
    return False


def _listed(entries: Iterable[Entry], stream: str) -> Listed | None:
    """Returns None unless the entries are the stream's own commits, in rising order."""
    count = position = 0
    with suppress_damage():
        for entry in entries:
            if entry.stream != stream or entry.position <= position:
                return None
            count, position = count + 1, entry.position
        return count, position
    return None
