"""Reads files that users bring, up to a limit on their size."""

import json
from pathlib import Path
from typing import IO

import msgspec

from service.settings import SetupError

CHUNK_BYTES = 2**20
MAX_PROBLEM_LENGTH = 2**16


class _Problem(msgspec.Struct):
    status: int
    code: str
    detail: str


def read_text(path: Path, max_bytes: int) -> str:
    """Decodes the file as `json.loads` decodes bytes, and leaves the parsing to the caller.

    Refuses a file that holds an error of the API, which is what `curl URL > FILE` saves when the
    request fails.
    """
    try:
        raw = _read_bytes(path, max_bytes)
        text = raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 or UTF-16 text, at byte {error.start}.") from None
    except MemoryError:
        raise SetupError(f"{path} does not fit in the memory that this process may use.") from None
    if problem := _as_problem(text):
        raise SetupError(
            f"{path} holds an error of the API, status {problem.status}: "
            f"{problem.detail[:300]!r} Correct the request, and save it again."
        )
    return text


def _as_problem(text: str) -> _Problem | None:
    if len(text) > MAX_PROBLEM_LENGTH:
        return None
    try:
        return msgspec.json.decode(text, type=_Problem)
    except (ValueError, RecursionError):
        return None


def _read_up_to(file: IO[bytes], limit: int) -> bytearray:
    """Read in chunks, since `file.read(limit)` reserves `limit` bytes however small the file is."""
    content = bytearray()
    while chunk := file.read(min(CHUNK_BYTES, limit - len(content))):
        content += chunk
    return content


def _read_bytes(path: Path, max_bytes: int) -> bytearray:
    if path.stat().st_size <= max_bytes:  # a pipe or a device gives 0, and must be read to tell
        with path.open("rb") as file:
            content = _read_up_to(file, max_bytes + 1)
        if len(content) <= max_bytes:
            return content
    raise SetupError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
