"""Files that are too large for a commit. The log records each one's name and digest."""

import hashlib
import secrets
import zlib
from collections.abc import Iterable, Iterator

from msgspec import Struct

from events.errors import StoreError
from events.store import Store

CHUNK = 256 * 1024  # before compression
UNFINISHED_TTL_S = 86_400  # what a killed writer left goes by itself


class FileDamaged(StoreError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The file {name} is missing, or is not the one that the log records.")


class File(Struct, frozen=True):
    name: str
    size: int
    sha256: str


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store

    def write(self, name: str, pieces: Iterable[bytes]) -> File:
        """The file appears whole or not at all."""
        store, digest, size = self._store, hashlib.sha256(), 0
        unfinished = store.key(f"unfinished_file:{secrets.token_hex(12)}")
        for count, chunk in enumerate(_chunks(pieces), start=1):
            digest.update(chunk)
            size += len(chunk)
            adding = store.redis.pipeline()
            adding.rpush(unfinished, zlib.compress(chunk))
            adding.expire(unfinished, UNFINISHED_TTL_S)
            if adding.execute()[0] != count:
                raise FileDamaged(name)  # a failover lost a chunk
        naming = store.redis.pipeline()
        naming.persist(unfinished)
        naming.rename(unfinished, self._key(name))
        naming.execute()
        return File(name, size, digest.hexdigest())

    def read(self, name: str, sha256: str | None = None) -> Iterator[bytes]:
        """A chunk at a time. A file with another digest is cut off before its last chunk."""
        key, digest = self._key(name), hashlib.sha256()
        count = self._store.call("LLEN", key)
        for index in range(max(count, 1)):
            try:
                chunk = zlib.decompress(self._store.call("LINDEX", key, index) or b"")
            except zlib.error:
                raise FileDamaged(name) from None
            digest.update(chunk)
            if index == count - 1 and sha256 not in (None, digest.hexdigest()):
                raise FileDamaged(name)
            yield chunk

    def names(self, prefix: str = "") -> list[str]:
        found = self._store.keys(f"file:{prefix}")
        return sorted({key.removeprefix(self._key("")) for key in found})

    def delete(self, names: Iterable[str]) -> None:
        if keys := [self._key(name) for name in names]:
            self._store.call("UNLINK", *keys)

    def _key(self, name: str) -> str:
        return self._store.key(f"file:{name}")


def _chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """At least one, so that an empty file exists too."""
    held = bytearray()
    for piece in pieces:
        held += piece
        while len(held) > CHUNK:
            yield bytes(held[:CHUNK])
            del held[:CHUNK]
    yield bytes(held)
