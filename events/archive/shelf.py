"""Where segments are kept, and how that can fail."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from events.errors import StoreError


class ArchiveUnavailable(StoreError):
    """The shelf is not set, or cannot be reached. Nothing is known to be lost."""


class ArchiveDamaged(StoreError):
    def __init__(self, name: str, fault: str) -> None:
        super().__init__(
            f"The archive's segment {name} {fault}. Check REDFELT_ARCHIVE_URL, then see "
            "docs/archive.md for how to mend it."
        )


class Shelf(Protocol):
    """Names are paths with `/`. API clients see the errors, so those never say where this is."""

    def put(self, name: str, content: bytes) -> None:
        """Durable on return, and never seen in part."""

    def get(self, name: str, offset: int = 0, length: int | None = None) -> bytes | None:
        """None if there is no such thing. Fewer bytes than asked for if it ends sooner."""

    def folders(self, parent: str) -> list[str]: ...

    def remove(self, folder: str) -> None: ...


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, name: str, content: bytes) -> None:
        path = self._root / name
        unfinished = path.with_name(f".{secrets.token_hex(8)}.part")
        with _named_failures():
            _make(path.parent)
            try:
                with open(unfinished, "xb", opener=_private) as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
            # Another run may have made these folders, and died before it synced them.
            for folder in path.parents[: name.count("/") + 1]:
                _sync(folder)

    def get(self, name: str, offset: int = 0, length: int | None = None) -> bytes | None:
        with _named_failures(), suppress(FileNotFoundError), (self._root / name).open("rb") as file:
            file.seek(offset)
            return file.read(length)
        return None

    def folders(self, parent: str) -> list[str]:
        with _named_failures(), suppress(FileNotFoundError):
            return sorted(path.name for path in (self._root / parent).iterdir() if path.is_dir())
        return []

    def remove(self, folder: str) -> None:
        with _named_failures(), suppress(FileNotFoundError):
            shutil.rmtree(self._root / folder)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)  # the log holds hidden cards


def _make(folder: Path) -> None:
    if not folder.is_dir():
        _make(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _named_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArchiveUnavailable(
            f"The archive's folder cannot be used: {error.strerror}. Check REDFELT_ARCHIVE_URL."
        ) from error
