"""Decides whether a segment is a stray, by following the catalogue to where it would be used.

A stray is not in use, and no run can record it any more, since what it added to has moved on.
Whatever cannot be shown to be one is kept.
"""

import re
import zlib
from collections.abc import Iterator
from itertools import islice

import msgspec

from events.archive import series, tree
from events.archive.catalogue import entries_in
from events.archive.commits import log_prefix, read_opening
from events.archive.object_store import ArchiveDamaged
from events.archive.rows import RowRange
from events.archive.segments import unpack
from events.archive.series import Span
from events.log import Log
from events.read_models.models import ReadModels

OPENING_BYTES = 128 * 1024  # enough for the blocks that say what a segment belongs to

_HASH = r"[0-9a-f]{64}\.gz"
_LOG = re.compile(rf"log/(\d{{15}})-(\d{{15}})-{_HASH}")
_INDEX = re.compile(rf"index/{_HASH}")
_ROWS = re.compile(rf"models/([^/]+)/{_HASH}")
_KEYS = re.compile(rf"{tree.FOLDER}{_HASH}")


class Reachability:
    """Checks the segments of one archive. `lookups` counts the searches that this has cost."""

    def __init__(self, log: Log) -> None:
        self._catalogue, self._segments = log.catalogue, log.catalogue.open()
        self.lookups = 0

    def is_stray(self, name: str) -> bool:
        """`name` is relative to the archive's own folder."""
        self.lookups += 1
        try:
            if name.endswith(".partial"):
                return True
            if _LOG.fullmatch(name):
                return self._was_never_used(name) and self._is_copy_of_log(name)
            if _INDEX.fullmatch(name):
                return self._was_never_used(self._indexed_segment(name))
            if found := _ROWS.fullmatch(name):
                return self._rows_are_unused(name, ReadModels(self._catalogue.store, found[1]))
            return bool(_KEYS.fullmatch(name)) and self._keys_are_unused(name)
        except (ArchiveDamaged, ValueError, zlib.error):
            return False  # damage is for the audit to report, and a stray may help to mend it

    def _was_never_used(self, log_segment: str) -> bool:
        """Whether the log has this segment's first position in another, and none goes on from it.

        If one does, some Redis recorded it: this one before a loss, or one that it was copied from.
        """
        if not (found := _LOG.fullmatch(log_segment)):
            return False
        first, last = int(found[1]), int(found[2])
        root = self._catalogue.log_root()
        span = next(series.leaves(self._segments, root.block, first, first), None)
        is_replaced = span is not None and span.block.segment != log_segment
        return is_replaced and log_segment not in self._previous_of_segments_at(last + 1)

    def _previous_of_segments_at(self, first: int) -> Iterator[str]:
        """Yields what each log segment that begins at a position names as the one before it."""
        home = f"{self._segments.home}/"
        for found in self._segments.object_store.objects(home + log_prefix(first)):
            self.lookups += 1
            if _LOG.fullmatch(name := found.name.removeprefix(home)):
                yield read_opening(self._segments, name).previous

    def _is_copy_of_log(self, name: str) -> bool:
        """Whether the archived log has all these commits. Lost ones may be nowhere else."""
        for _, plain in islice(self._segments.blocks(name), 1, None):
            self.lookups += 1
            held = entries_in(plain)
            if not held or not self._is_stored(held[0].position, held[-1].position):
                return False
            if self._catalogue.commits(held[0].position, held[-1].position) != held:
                return False
        return True

    def _is_stored(self, first: int, last: int) -> bool:
        """Whether the object store itself, and not only our cache, has these commits intact."""
        root = self._catalogue.log_root()
        spans = series.leaves(self._segments, root.block, first, last)
        return all(self._segments.read(span.block, cached=False) for span in spans)

    def _indexed_segment(self, name: str) -> str:
        """Returns the log segment that an index segment was made for, or "" if that is unclear.

        It begins with the log's index blocks, the last of which ends with that segment.
        """
        newest = ""
        for plain in self._opening_blocks(name):
            if not plain.startswith(b"[["):
                return newest
            newest = msgspec.json.decode(plain, type=list[Span])[-1].block.segment
        return ""

    def _rows_are_unused(self, name: str, models: ReadModels) -> bool:
        # A segment of Redfelt 1.0.0 has no such block, which fails here, so it is kept.
        ranges = msgspec.json.decode(next(self._opening_blocks(name), b""), type=list[RowRange])
        if not ranges:
            return False
        roots = self._catalogue.roots(models.roots_key, [each.row_list for each in ranges])
        for rows, root in zip(ranges, roots, strict=True):
            self.lookups += 1
            if root.count <= rows.after:
                return False
            in_use = series.blocks(self._segments, root.block, rows.first, rows.last)
            if any(block.segment == name for block in in_use):
                return False
        return True

    def _keys_are_unused(self, name: str) -> bool:
        root, blocks = self._catalogue.key_index().root.block, self._segments.blocks(name)
        opening = msgspec.json.decode(next(blocks)[1], type=tree.TreeOpening)
        if root is None or root == opening.base:
            return False
        for _, plain in blocks:
            self.lookups += 1
            in_use = tree.path(self._segments, root, tree.decode_node(plain).first_key)
            if any(block.segment == name for block in in_use):
                return False
        return True

    def _opening_blocks(self, name: str) -> Iterator[bytes]:
        """Returns the whole blocks at a segment's start."""
        return (plain for _, _, plain in unpack(self._segments.fetch(name, 0, OPENING_BYTES)))
