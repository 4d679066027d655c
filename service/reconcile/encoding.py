"""Opens a file as text. chardet picks the encoding, unless the user has named it."""

import codecs
import io
from typing import IO

import chardet

from service.reconcile.errors import Unreadable, quoted

EXAMINED_BYTES = 100 * 2**20  # the whole of any file that 1.0.0 accepts
ENCODINGS = (
    *("ascii", "cp1252", "latin-1", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)


def as_text(file: IO[bytes], encoding: str | None) -> IO[str]:
    """Bytes that do not fit the encoding come out as surrogates, so their line can be named."""
    try:
        # These two names do not give the byte order.
        if not encoding or codecs.lookup(encoding).name in ("utf-16", "utf-32"):
            return io.TextIOWrapper(file, _detected(file), "surrogateescape")
        return io.TextIOWrapper(file, encoding, "surrogateescape")
    except (LookupError, ValueError):
        raise Unreadable(f"There is no text encoding called {quoted(encoding or '')}.") from None


def _detected(file: IO[bytes]) -> str:
    encoding = chardet.detect(
        file.read(EXAMINED_BYTES),
        max_bytes=EXAMINED_BYTES,
        include_encodings=ENCODINGS,
        prefer_superset=True,  # or a late euro sign is read as a control character of Latin-1
    )["encoding"]
    file.seek(0)
    if not encoding:
        raise Unreadable("This is not text in an encoding that is known. Give the --encoding.")
    return encoding
