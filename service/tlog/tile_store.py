"""Where tiles are kept: the newest in Redis, and full ones in the archive, many to an object."""

from collections import Counter
from collections.abc import Iterator

from events.archive.catalogue import Catalogue
from events.store import Store
from service.tlog.merkle import root_of
from service.tlog.tiles import TILE_BYTES, WIDTH, Tile, TreeDamaged, hashes_in, split

TILES_IN_OBJECT = WIDTH  # 2 MiB. It divides `WIDTH`, so that they all have one parent.
LEVELS = 8  # of the largest tree that there can be


def field_of(tile: Tile) -> str:
    return f"{tile.level}/{tile.number}"


class TileStore:
    def __init__(self, store: Store) -> None:
        self._store, self._catalogue = store, Catalogue(store)
        self.key = store.key("tlog:tiles")

    def read(self, tile: Tile) -> bytes:
        held: bytes | None = self._store.call("HGET", self.key, field_of(tile))
        return self._archived(tile) if held is None else held

    def archive(self) -> Iterator[None]:
        """Moves each complete run of tiles to the archive, and yields after each."""
        if self._store.call("HLEN", self.key) < TILES_IN_OBJECT:
            return
        held = (Tile(*map(int, name.split(b"/"))) for name in self._store.call("HKEYS", self.key))
        for first, count in sorted(Counter(map(_first_in_object, held)).items()):
            if count == TILES_IN_OBJECT:
                self._move(first)
                yield

    def _move(self, first: Tile) -> None:
        fields = [field_of(Tile(first.level, first.number + n)) for n in range(TILES_IN_OBJECT)]
        tiles = self._store.call("HMGET", self.key, *fields)
        if not all(tiles) or len(tiles[-1]) < TILE_BYTES:
            return  # another worker has moved them, or the last is not full yet
        roots = [root_of(hashes_in(first.level, content)) for content in tiles]
        if roots != self._roots_in_object(first):
            raise TreeDamaged(f"Tiles of level {first.level} do not match the level above.")
        segments, content = self._catalogue.open(), b"".join(tiles)
        name = f"{segments.home}/{_object_name(first, roots[-1])}"
        segments.object_store.put(name, content)
        if segments.object_store.get(name) == content:
            keys = [self._catalogue.key, self.key]
            self._store.run("trim_tiles", keys, [segments.id, tiles[-1], *fields])

    def _archived(self, tile: Tile) -> bytes:
        """Reads a tile from the archive, and checks it against its parent."""
        first, place = _first_in_object(tile), tile.number % TILES_IN_OBJECT
        missing = TreeDamaged(f"Tile {tile.number} of level {tile.level} is missing or damaged.")
        roots = self._roots_in_object(first) if tile.level < LEVELS and self._catalogue.id() else []
        if len(roots) < TILES_IN_OBJECT:
            raise missing
        segments = self._catalogue.segments()
        name = f"{segments.home}/{_object_name(first, roots[-1])}"
        content = segments.object_store.get(name, place * TILE_BYTES, TILE_BYTES)
        if not content or root_of(hashes_in(tile.level, content)) != roots[place]:
            self._catalogue.open()  # so that a wrong URL is reported as that
            raise missing
        return content

    def _roots_in_object(self, first: Tile) -> list[bytes]:
        start = first.number % WIDTH
        return split(self.read(first.parent))[start : start + TILES_IN_OBJECT]


def _first_in_object(tile: Tile) -> Tile:
    return Tile(tile.level, tile.number - tile.number % TILES_IN_OBJECT)


def _object_name(first: Tile, last_root: bytes) -> str:
    """Names an archived run of tiles. The hash keeps runs from before and after a loss apart."""
    return f"tlog/{first.level}/{first.number:012}-{last_root.hex()}.tiles"
