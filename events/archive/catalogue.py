"""What Redis knows of the archive: its id, the root of each series, and the key index's root."""

import secrets
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from events.archive import tree
from events.archive.object_store import ArchiveUnavailable
from events.archive.segments import Segments
from events.archive.series import Root, read_lines, split_lines
from events.commit import Entry
from events.errors import StoreError
from events.store import Store

FORMAT = 1
LABEL = "archive.json"
LOG = "log"  # the log's field in the catalogue
STREAM = "stream:"  # begins a stream's field there, and its key in the key index
CLAIM = "claim:"  # begins a claim's key in the key index


class CatalogueDamaged(StoreError):
    def __init__(self) -> None:
        super().__init__("The archive's catalogue in Redis is lost or damaged. Restore a backup.")


class KeyIndexDamaged(StoreError):
    def __init__(self) -> None:
        super().__init__("The archive's key index is lost or damaged. Run `redfelt rebuild`.")


class KeyIndex(Struct, frozen=True):
    """The key index holds the log's claims up to `position`, and its root counts them.

    It also holds streams of the types in `prefixes`. What Redis says of one comes first.
    """

    root: Root
    position: int
    prefixes: list[str]

    def covers(self, stream: str) -> bool:
        return stream.partition("/")[0] in self.prefixes


class IdleStream(Struct, frozen=True):
    """A stream as the key index has it: its last commit's hash, and the root of its commits."""

    hash: str
    root: Root

    @classmethod
    def parse(cls, stored: str) -> "IdleStream":
        head, root = stored.split(" ")
        return cls(head.partition(":")[2], Root.parse(root.encode()))

    @property
    def head(self) -> str:
        return f"{self.root.count}:{self.hash}"

    @property
    def text(self) -> str:
        return f"{self.head} {self.root.text}"


class _Label(Struct):
    format: int


class _Line(Struct, gc=False):
    position: int
    stream: str
    hash: str
    body: msgspec.Raw


_decode_line = msgspec.json.Decoder(_Line).decode


def to_line(entry: Entry) -> bytes:
    line = _Line(entry.position, entry.stream, entry.hash, msgspec.Raw(entry.body))
    return msgspec.json.encode(line)


def from_line(stored: bytes) -> Entry:
    line = _decode_line(stored)
    return Entry(line.position, line.stream, line.hash, bytes(line.body))


def entries_in(block: bytes) -> list[Entry]:
    return [from_line(line) for line in split_lines(block)]


class Catalogue:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.key = store.key("archive")

    @property
    def has_object_store(self) -> bool:
        return self.store.object_store is not None

    def id(self) -> str:
        """Returns the archive's id, or "" before the first run. A restore leads to a new one."""
        return self.text("id")

    def text(self, field: str) -> str:
        return bytes(self.store.call("HGET", self.key, field) or b"").decode()

    def newest_segment(self) -> str:
        """Returns the name of the newest log segment, or "" before the first."""
        root, segment = self.store.call("HMGET", self.key, LOG, "segment")
        if root and not segment:
            raise CatalogueDamaged
        return bytes(segment or b"").decode()

    def reach(self) -> tuple[int, int]:
        """Returns the last archived position, and the latest time among the commits up to it."""
        found = self.store.call("HMGET", self.store.key("meta"), "archived", "archived_time")
        return int(found[0] or 0), int(found[1] or 0)

    def last_job_time(self) -> int | None:
        """When the periodic archive job last ran to its end, if ever."""
        found = self.store.call("GET", self.store.key("archive:last_job"))
        return None if found is None else int(found)

    def set_last_job_time(self, time: int) -> None:
        self.store.call("SET", self.store.key("archive:last_job"), time)

    def roots(self, key: str, fields: Sequence[str]) -> list[Root]:
        try:
            return [Root.parse(stored) for stored in self.store.call("HMGET", key, *fields)]
        except ValueError:
            raise CatalogueDamaged from None

    def log_root(self) -> Root:
        return self.roots(self.key, [LOG])[0]

    def stream_roots(self, streams: Sequence[str]) -> list[Root]:
        """Returns the roots of streams, from Redis or else from the key index."""
        roots = self.roots(self.key, [STREAM + stream for stream in streams])
        found = dict(zip(streams, roots, strict=True))
        idle = self.idle_streams([stream for stream in streams if not found[stream].count])
        return [idle[stream].root if stream in idle else found[stream] for stream in streams]

    def key_index(self, *, with_root: bool = True) -> KeyIndex:
        """Without `with_root` the root is left empty, so that a damaged one can be replaced."""
        fields = ("key_index", "key_position", "key_prefixes")
        root, position, prefixes = self.store.call("HMGET", self.store.key("meta"), *fields)
        if with_root and prefixes is not None and root is None:
            raise KeyIndexDamaged
        found = key_root(root if with_root else None)
        return KeyIndex(found, int(position or 0), (prefixes or b"").decode().split())

    def look_up(self, root: Root, keys: Sequence[str]) -> dict[str, str]:
        """Returns the values of those keys that the key index holds."""
        return tree.find(self.segments(), root.block, keys) if keys and root.block else {}

    def idle_streams(self, streams: Sequence[str]) -> dict[str, IdleStream]:
        """Looks for streams in the key index. Ask Redis first, or one that moves is missed."""
        if not streams:
            return {}
        index = self.key_index()
        found = self.look_up(index.root, [STREAM + s for s in streams if index.covers(s)])
        return {key.removeprefix(STREAM): IdleStream.parse(value) for key, value in found.items()}

    def idle_heads(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Yields the name and head of each stream in the key index whose name has the prefix."""
        index = self.key_index()
        may_match = index.covers(prefix) if "/" in prefix else bool(index.prefixes)
        if may_match and index.root.block:
            for key, value in tree.items(self.segments(), index.root.block, STREAM + prefix):
                yield key.removeprefix(STREAM), IdleStream.parse(value).head

    def segments(self, id: str | None = None) -> Segments:
        if self.store.object_store is None:
            raise ArchiveUnavailable(
                "This needs the casino's archive, and REDFELT_ARCHIVE_URL is not set."
            )
        if not (id := id or self.id()):
            raise CatalogueDamaged
        return Segments(self.store.object_store, self.store.namespace, id, self.store.blocks)

    def open(self) -> Segments:
        """Opens the archive for writing. Its label stops a run with a wrong URL splitting it."""
        if not self.id():
            if self.reach()[0]:
                raise CatalogueDamaged
            id = secrets.token_hex(8)
            _write_label(self.segments(id))
            self.store.call("HSETNX", self.key, "id", id)
        segments = self.segments()
        try:
            found = msgspec.json.decode(segments.fetch(LABEL), type=_Label).format
        except ValueError:
            raise segments.damaged(LABEL) from None
        if found > FORMAT:
            raise StoreError(f"The archive has format {found}. Upgrade Redfelt.")
        return segments

    def relabel(self) -> None:
        """Writes the label again. Call it only after reading the log's segments from there."""
        _write_label(self.segments())

    def lines(self, key: str, field: str, first: int, last: int) -> list[bytes]:
        """Returns the archived part of a range of a series, which is always its oldest items."""
        return self._lines(self.roots(key, [field])[0], first, last)

    def commits(self, first: int, last: int) -> list[Entry]:
        last = min(last, self.reach()[0])
        if first > last:
            return []
        lines = self.lines(self.key, LOG, first, last)
        if len(lines) != last - first + 1:
            raise CatalogueDamaged
        return [from_line(line) for line in lines]

    def stream(self, stream: str, first: int, last: int) -> list[Entry]:
        (root,) = self.stream_roots([stream])
        return [from_line(line) for line in self._lines(root, first, last)]

    def _lines(self, root: Root, first: int, last: int) -> list[bytes]:
        return read_lines(self.segments(), root, first, last) if first <= root.count else []


def _write_label(segments: Segments) -> None:
    segments.object_store.put(f"{segments.home}/{LABEL}", msgspec.json.encode(_Label(FORMAT)))


def key_root(stored: bytes | None) -> Root:
    """Parses the root of the key index."""
    try:
        return Root.parse(stored)
    except ValueError:
        raise KeyIndexDamaged from None
