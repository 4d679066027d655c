"""Moves the log's oldest commits to the archive, and indexes them by position and by stream."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from itertools import islice

import msgspec
from msgspec import Struct

from events.archive.catalogue import (
    FORMAT,
    LOG,
    STREAM,
    Catalogue,
    CatalogueDamaged,
    entries_in,
    from_line,
    to_line,
)
from events.archive.key_index import KeyIndexRebuild
from events.archive.segments import GZIP, NewSegment, Segments
from events.archive.series import Root, Span, add_blocks, add_lines, pack_lines
from events.commit import GENESIS, Entry, Header, chain, header
from events.errors import LogDamaged, StoreError
from events.log import PAGE, Log
from events.progress import Progress
from events.subscription import Cursor, Subscription

MAX_COMMITS = 10_000  # in a segment; Redis trims as many in one script
MAX_BYTES = 16 * 2**20
OPENING_BYTES = 1024


class Opening(Struct):
    """A log segment's first block. `previous` chains them, so a stray is never part of the log."""

    format: int
    first: int
    last: int
    previous: str


def move_commits(log: Log, before: int, until: int) -> int | None:
    """Archives one segment. Returns how many commits moved, or None if none is old enough."""
    catalogue, store = log.catalogue, log.store
    previous, (after, latest) = catalogue.newest_segment(), catalogue.reach()
    entries, time = _old_commits(log, after, before, until)
    if not entries:
        return None
    segments, by_stream = catalogue.open(), _by_stream(entries)
    streams = [field.removeprefix(STREAM) for field in by_stream]
    roots = dict(zip(by_stream, catalogue.stream_roots(streams), strict=True))
    roots[LOG] = catalogue.log_root()
    if catalogue.newest_segment() != previous or catalogue.reach()[0] != after:
        return 0  # another run got there first
    if roots[LOG].count != after:
        raise CatalogueDamaged

    segment, last = NewSegment(), entries[-1]
    segment.add(msgspec.json.encode(Opening(FORMAT, after + 1, last.position, previous)) + b"\n")
    spans = list(pack_lines(segment, after + 1, [_checked_line(entry) for entry in entries]))
    name = segments.write(f"{log_prefix(after + 1)}{last.position:015d}-", segment)
    grown = _index(segments, roots, [span.within(name) for span in spans], by_stream)

    keys = [store.key(key) for key in ("log", "meta", "heads", "archive", *by_stream)]
    args = [segments.id, roots[LOG].text, grown[LOG].text, name]
    args += [str(last.position), last.hash, str(max(time, latest))]
    for field in by_stream:
        args += [field.removeprefix(STREAM), roots[field].text, grown[field].text]
    return len(entries) if store.run("trim_log", keys, args) else 0


def reindex(catalogue: Catalogue, progress: Progress) -> None:
    """Rebuilds the index segments, their roots and the key index from the log's segments alone.

    The same steps give the same index segments, so this mends them in place.
    """
    roots: defaultdict[str, Root] = defaultdict(Root)
    done = ""

    def report() -> None:
        progress(roots[LOG].count, catalogue.reach()[0])

    with closing(KeyIndexRebuild(catalogue, report)) as keys:
        while (newest := catalogue.newest_segment()) != done:
            segments = catalogue.segments()
            names = []
            for name in _chain(segments, newest, done):
                names.append(name)
                report()  # which renews the lease: years of segments take minutes to follow
            for name in reversed(names):
                spans, entries = _contents(segments, name)
                roots.update(_index(segments, roots, spans, _by_stream(entries)))
                keys.add(entries)
                report()
            done = newest
            gone = keys.finish(roots, newest)
            _set_roots(catalogue, newest, {f: root for f, root in roots.items() if f not in gone})
    if done:
        catalogue.relabel()
    elif catalogue.reach()[0] and not catalogue.newest_segment():
        raise CatalogueDamaged


def read_opening(segments: Segments, name: str) -> Opening:
    try:
        start = zlib.decompressobj(GZIP).decompress(segments.fetch(name, 0, OPENING_BYTES))
        opening = msgspec.json.decode(start, type=Opening)
    except (zlib.error, ValueError):
        raise segments.damaged(name) from None
    if opening.format > FORMAT:
        raise StoreError(f"The archive has format {opening.format}. Upgrade Redfelt.")
    if opening.previous >= name:  # names sort by position, so this would be a loop
        raise segments.damaged(name)
    return opening


def log_prefix(first: int) -> str:
    """Returns how the name of a log segment with this first position begins."""
    return f"log/{first:015d}-"


def _set_roots(catalogue: Catalogue, segment: str, roots: Mapping[str, Root]) -> None:
    """Stops if a run has added a log segment after `segment`."""
    fields_and_roots = (part for field, root in roots.items() for part in (field, root.text))
    while chunk := list(islice(fields_and_roots, 2 * PAGE)):
        if not catalogue.store.run("set_roots", [catalogue.key], [segment, *chunk]):
            return


def _old_commits(log: Log, after: int, before: int, until: int) -> tuple[list[Entry], int]:
    """Returns the commits to archive, and their latest time.

    They run to the end of the last old append, so that one fast clock does not hold up the rest.
    """
    entries: list[Entry] = []
    size = 0
    for page in Subscription(log, Cursor(after)).pages(until, min(PAGE, MAX_COMMITS)):
        entries += page
        size += sum(len(entry.body) for entry in page)
        if len(entries) >= MAX_COMMITS or size >= MAX_BYTES:
            break
    headers: list[Header] = []
    with suppress(LogDamaged):
        for entry in entries:
            headers.append(header(entry))
    old = _count_old(headers, before)
    intact = _count_intact(log.catalogue, entries[:old], headers[:old])
    count = _count_old(headers[:intact], before)
    # What lies before the damage moves first, and the next step then ends here.
    if not count and (intact < old or len(headers) < len(entries)):
        damaged = entries[intact if intact < old else len(headers)]
        raise LogDamaged(
            f"The commit at position {damaged.position} is damaged, so the archive stops before "
            "it. Run `redfelt audit`."
        )
    return entries[:count], max((h.time for h in headers[:count]), default=0)


def _count_old(headers: list[Header], before: int) -> int:
    """Returns how many commits there are up to the end of the last old append."""
    ends = (n for n, h in enumerate(headers, start=1) if h.time <= before and not h.follows)
    return max(ends, default=0)


def _count_intact(catalogue: Catalogue, entries: list[Entry], headers: list[Header]) -> int:
    """Returns how many commits come before the first one that breaks its stream's hash chain."""
    hashes: dict[str, str] = {}
    for count, (entry, commit) in enumerate(zip(entries, headers, strict=True)):
        if entry.stream not in hashes:
            version = commit.version - 1
            archived = catalogue.stream(entry.stream, version, version) if version > 0 else []
            hashes[entry.stream] = archived[0].hash if archived else GENESIS
        if commit.stream != entry.stream or chain(hashes[entry.stream], entry.body) != entry.hash:
            return count
        hashes[entry.stream] = entry.hash
    return len(entries)


def _checked_line(entry: Entry) -> bytes:
    line = to_line(entry)
    if b"\n" in line or from_line(line) != entry:
        raise LogDamaged(f"Redfelt did not write position {entry.position}. Run `redfelt audit`.")
    return line


def _by_stream(entries: list[Entry]) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for entry in entries:
        found[STREAM + entry.stream].append(entry)
    return found


def _index(
    segments: Segments,
    roots: Mapping[str, Root],
    spans: list[Span],
    by_stream: Mapping[str, list[Entry]],
) -> dict[str, Root]:
    """Writes an index segment, and returns the new roots.

    Each stream gets a copy of its commits, as finding them by position would cost a read for each.
    """
    segment = NewSegment()
    grown = {LOG: add_blocks(segments, segment, roots[LOG], spans)}
    for field, entries in by_stream.items():
        for version, entry in enumerate(entries, start=roots[field].count + 1):
            if header(entry).version != version:
                raise LogDamaged(
                    f"Position {entry.position} is not version {version} of {entry.stream}. "
                    "Run `redfelt audit`."
                )
        grown[field] = add_lines(segments, segment, roots[field], [to_line(e) for e in entries])
    name = segments.write("index/", segment)
    return {field: root.within(name) for field, root in grown.items()}


def _chain(segments: Segments, name: str, stop: str) -> Iterator[str]:
    """Yields the log's segments, newest first. Each is checked in full only when it is read."""
    while name != stop:
        if not name:
            raise StoreError("Redis went back to an earlier archive meanwhile. Try again.")
        yield name
        name = read_opening(segments, name).previous


def _contents(segments: Segments, name: str) -> tuple[list[Span], list[Entry]]:
    spans, entries = [], []
    for block, plain in islice(segments.blocks(name), 1, None):
        held = entries_in(plain)
        spans.append(Span(held[0].position, held[-1].position, 0, block))
        entries += held
    return spans, entries
