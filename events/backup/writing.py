"""Writes a backup, which has its name only once it is whole and on the disk."""

import gzip
import hashlib
import hmac
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedWriter
from pathlib import Path

import msgspec

from events.backup.records import Beginning, Content, End
from events.disk import sync_folder
from events.errors import StoreError

LEVEL = 3  # hashes and salts do not compress, so more effort gains little

_encode = msgspec.json.Encoder().encode


class Writer:
    def __init__(self, file: BufferedIOBase) -> None:
        self._file, self._digest = file, hashlib.sha256()

    def write(self, record: Beginning | Content) -> None:
        line = _encode(record) + b"\n"
        self._digest.update(line)
        self._file.write(line)

    def end(self, master_keys: list[str], secret: bytes) -> End:
        sha256 = self._digest.hexdigest()
        end = End(master_keys, sha256, seal(secret, sha256, master_keys))
        self._file.write(_encode(end) + b"\n")
        return end


def seal(secret: bytes, sha256: str, master_keys: list[str]) -> str:
    return hmac.digest(secret, " ".join([sha256, *master_keys]).encode(), "sha256").hex()


@contextmanager
def new_backup(path: Path, *, overwrite: bool) -> Iterator[Writer]:
    if not overwrite:
        _require_free(path)
    try:
        number, name = tempfile.mkstemp(".partial", f"{path.name[:100]}.", path.parent)  # mode 600
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {error.strerror}.") from None
    partial = Path(name)
    try:
        with os.fdopen(number, "wb") as file:
            with BufferedWriter(gzip.GzipFile("", "wb", LEVEL, file), 1 << 18) as lines:
                yield Writer(lines)
            file.flush()
            os.fsync(number)
        _name(partial, path, overwrite)
    finally:
        partial.unlink(missing_ok=True)


def _name(partial: Path, path: Path, overwrite: bool) -> None:
    if overwrite:
        partial.replace(path)
    else:
        try:
            os.link(partial, path)  # unlike a rename, it fails if the name has been taken meanwhile
        except OSError:
            _require_free(path)
            partial.replace(path)  # some file systems have no links
    sync_folder(path.parent)


def _require_free(path: Path) -> None:
    if os.path.lexists(path):
        raise StoreError(f"{path} exists. Choose another name, or give --overwrite.")
