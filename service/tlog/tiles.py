"""The Merkle tree as tiles of 256 hashes, as c2sp.org/tlog-tiles defines them.

A stored tile of level 0 holds the entries themselves, which are as short as their leaf hashes. So
it gives both the served tile and the entry bundle.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from events.errors import StoreError
from service.tlog import merkle
from service.tlog.errors import Malformed
from service.tlog.merkle import HASH_BYTES

HEIGHT = 8
WIDTH = 1 << HEIGHT
TILE_BYTES = WIDTH * HASH_BYTES

_PATH = re.compile(
    r"(?P<level>entries|0|[1-9][0-9]?)/(?P<index>(?!x000)(?:x[0-9]{3}/){0,6}[0-9]{3})"
    r"(?:\.p/(?P<width>[1-9][0-9]{0,2}))?"
)
_ENTRY_LENGTH = HASH_BYTES.to_bytes(2)


class TreeDamaged(StoreError):
    def __init__(self, detail: str) -> None:
        super().__init__(f"{detail} Run `redfelt tlog rebuild`.")


class Tile(NamedTuple):
    level: int
    number: int

    @property
    def parent(self) -> "Tile":
        return Tile(self.level + 1, self.number // WIDTH)

    def width_at(self, size: int) -> int:
        """How many hashes it has in a tree of that size."""
        return max(0, min(WIDTH, (size >> HEIGHT * self.level) - self.number * WIDTH))


class TilePath(NamedTuple):
    tile: Tile
    width: int
    is_bundle: bool


def parse_tile_path(path: str) -> TilePath:
    """Reads what follows `tile/` in a URL."""
    found = _PATH.fullmatch(path)
    if not found or int(found["width"] or 0) >= WIDTH:
        raise Malformed("A tile's path is like 0/x001/234, 1/004.p/17 or entries/067.")
    is_bundle = found["level"] == "entries"
    tile = Tile(0 if is_bundle else int(found["level"]), int(re.sub("[x/]", "", found["index"])))
    return TilePath(tile, int(found["width"] or WIDTH), is_bundle)


def split(content: bytes) -> list[bytes]:
    return [content[start : start + HASH_BYTES] for start in range(0, len(content), HASH_BYTES)]


def hashes_in(level: int, content: bytes) -> list[bytes]:
    """Returns a stored tile's hashes. Level 0 stores entries, so they are hashed here."""
    return split(content) if level else list(map(merkle.leaf_hash, split(content)))


class Tree:
    """A tree of one size. It reads each tile once, and keeps its own changes in `changed`."""

    def __init__(self, size: int, read: Callable[[Tile], bytes]) -> None:
        self.size = size
        self.changed: dict[Tile, bytes] = {}
        self._read = read
        self._tiles: dict[Tile, bytes] = {}

    def entry(self, index: int) -> bytes:
        return split(self._content(Tile(0, index // WIDTH)))[index % WIDTH]

    def served(self, path: TilePath) -> bytes:
        """Returns a tile or an entry bundle in the form that is served."""
        content = self._content(path.tile)[: path.width * HASH_BYTES]
        if path.is_bundle:
            return b"".join(_ENTRY_LENGTH + entry for entry in split(content))
        return b"".join(hashes_in(path.tile.level, content))

    def subtree(self, height: int, start: int) -> bytes:
        """Returns the root of the perfect subtree of that height whose first leaf is `start`."""
        level, within = divmod(height, HEIGHT)
        number, first = divmod(start >> HEIGHT * level, WIDTH)
        content = self._content(Tile(level, number))
        below = content[first * HASH_BYTES : (first + (1 << within)) * HASH_BYTES]
        return merkle.root_of(hashes_in(level, below))

    def root(self, size: int) -> bytes:
        return merkle.compact_range(size, self.subtree).root()

    def extend(self, entries: Sequence[bytes]) -> None:
        """Appends entries. Each tile that fills up adds its root to the level above."""
        changed: dict[Tile, bytes] = {}
        level, added = 0, entries
        while added:
            number = (self.size >> HEIGHT * level) // WIDTH
            row = self._content(Tile(level, number)) + b"".join(added)
            added = []
            for start in range(0, len(row), TILE_BYTES):
                changed[Tile(level, number)] = content = row[start : start + TILE_BYTES]
                if len(content) == TILE_BYTES:
                    added.append(merkle.root_of(hashes_in(level, content)))
                number += 1
            level += 1
        self.size += len(entries)
        self._tiles |= changed
        self.changed |= changed

    def _content(self, tile: Tile) -> bytes:
        if tile not in self._tiles:
            length = tile.width_at(self.size) * HASH_BYTES
            content = self._read(tile)[:length] if length else b""  # it may have grown since
            if len(content) < length:
                raise TreeDamaged(f"Tile {tile.number} of level {tile.level} is cut short.")
            self._tiles[tile] = content
        return self._tiles[tile]
