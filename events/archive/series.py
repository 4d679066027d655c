"""A numbered series in the archive: the log, a stream, a row list, or a file's chunks.

Its index is a tree of blocks in the archive too. Redis holds only the root's place, which is the
same size however long the series is and however many runs made it.
"""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct

from events.archive.segments import Block, NewSegment, Segments

BLOCK_BYTES = 32 * 1024  # before compression
SMALL_BYTES = 8 * 1024
FAN_OUT = 16


class Span(Struct, frozen=True, array_like=True):
    """Items `first` to `last`. At level 0 the block holds them; above, it holds more spans."""

    first: int
    last: int
    level: int
    block: Block

    def within(self, segment: str) -> "Span":
        return Span(self.first, self.last, self.level, self.block.within(segment))


class Root(Struct, frozen=True):
    """How many items are archived, and the block whose spans cover them."""

    count: int = 0
    block: Block | None = None

    @classmethod
    def parse(cls, stored: bytes | None) -> "Root":
        if not stored:
            return cls()
        count, segment, offset, length, sha256 = stored.decode().split(":")
        return cls(int(count), Block(segment, int(offset), int(length), sha256))

    @property
    def text(self) -> str:
        parts = (self.count, *msgspec.structs.astuple(self.block)) if self.block else ()
        return ":".join(map(str, parts))

    def within(self, segment: str) -> "Root":
        return Root(self.count, self.block and self.block.within(segment))


_decode_spans = msgspec.json.Decoder(list[Span]).decode


def leaves(segments: Segments, index: Block | None, first: int, last: int) -> Iterator[Span]:
    """Yields the blocks that hold any of the items from `first` to `last`, in order."""
    for span in _spans(segments, index):
        if span.first <= last and first <= span.last:
            yield from leaves(segments, span.block, first, last) if span.level else (span,)


def blocks(segments: Segments, index: Block | None, first: int, last: int) -> Iterator[Block]:
    """Yields every block that covers any of the items from `first` to `last`, index blocks too."""
    if index:
        yield index
    for span in _spans(segments, index):
        if span.first <= last and first <= span.last:
            yield from blocks(segments, span.block, first, last) if span.level else (span.block,)


def split_lines(plain: bytes) -> list[bytes]:
    """Returns a block's lines. Only a line feed ends one."""
    return plain.split(b"\n")[:-1]


def read_lines(segments: Segments, root: Root, first: int, last: int) -> list[bytes]:
    found: list[bytes] = []
    for span in leaves(segments, root.block, first, last):
        lines = split_lines(segments.read(span.block))
        found += lines[max(first - span.first, 0) : last - span.first + 1]
    return found


def pack_lines(segment: NewSegment, first: int, lines: Sequence[bytes]) -> Iterator[Span]:
    start, size = 0, 0
    for end, line in enumerate(lines, start=1):
        size += len(line) + 1
        if size >= BLOCK_BYTES or end == len(lines):
            block = segment.add(b"\n".join(lines[start:end]) + b"\n")
            yield Span(first + start, first + end - 1, 0, block)
            start, size = end, 0


def add_lines(segments: Segments, segment: NewSegment, root: Root, lines: list[bytes]) -> Root:
    spans, first = _spans(segments, root.block), root.count + 1
    # A small last block is written again, or a quiet player's page would need a read for each row.
    if spans and len(plain := segments.read(spans[-1].block)) < SMALL_BYTES:
        first, lines = spans.pop().first, split_lines(plain) + lines
    return _grow(segment, spans, pack_lines(segment, first, lines))


def add_blocks(segments: Segments, segment: NewSegment, root: Root, added: Iterable[Span]) -> Root:
    return _grow(segment, _spans(segments, root.block), added)


def _grow(segment: NewSegment, spans: list[Span], added: Iterable[Span]) -> Root:
    """Adds spans to an index, and returns its new root.

    `FAN_OUT` spans of one level are first replaced by one of the next, like a carry in addition.
    So the root stays short, and always ends with a block of items.
    """
    for span in added:
        while len(full := spans[-FAN_OUT:]) == FAN_OUT and full[0].level == full[-1].level:
            block = _add_index(segment, full)
            spans[-FAN_OUT:] = [Span(full[0].first, full[-1].last, full[0].level + 1, block)]
        spans.append(span)
    return Root(spans[-1].last, _add_index(segment, spans))


def _add_index(segment: NewSegment, spans: list[Span]) -> Block:
    return segment.add(msgspec.json.encode(spans) + b"\n")


def _spans(segments: Segments, index: Block | None) -> list[Span]:
    if index is None:
        return []
    return [span.within(index.segment) for span in _decode_spans(segments.read(index))]
