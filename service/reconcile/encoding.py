"""Opens a file as text. chardet picks the encoding, unless the user has named it."""

import codecs
import io
from collections.abc import Sequence
from typing import IO

import chardet

from service.reconcile.errors import Unreadable, quoted

EXAMINED_BYTES = 100 * 2**20  # the whole of any file that 1.0.0 accepts
# These two names do not give the byte order, so chardet picks among the forms of the one named.
BYTE_ORDERS = {name: (name, f"{name}-le", f"{name}-be") for name in ("utf-16", "utf-32")}
ENCODINGS = (
    *("ascii", "cp1252", "latin-1", "utf-8", "utf-8-sig"),
    *BYTE_ORDERS["utf-16"],
    *BYTE_ORDERS["utf-32"],
)


def as_text(file: IO[bytes], encoding: str | None) -> IO[str]:
    """Bytes that do not fit the encoding come out as surrogates, so their line can be named."""
    if not encoding:
        failure = "This is not text in an encoding that is known. Give the --encoding."
        return io.TextIOWrapper(file, _detected(file, ENCODINGS, failure), "surrogateescape")
    try:
        name = codecs.lookup(encoding).name
        if name in BYTE_ORDERS:
            failure = f"This does not look like {name}. If it is, give {name}-le or {name}-be."
            name = _detected(file, BYTE_ORDERS[name], failure)
        return io.TextIOWrapper(file, name, "surrogateescape")
    except (LookupError, ValueError):
        raise Unreadable(f"There is no text encoding called {quoted(encoding)}.") from None


def _detected(file: IO[bytes], candidates: Sequence[str], failure: str) -> str:
    encoding = chardet.detect(
        file.read(EXAMINED_BYTES).replace(b"\x1a", b" "),  # DOS ends a text file with Ctrl-Z
        max_bytes=EXAMINED_BYTES,
        include_encodings=candidates,
        prefer_superset=True,  # or a late euro sign is read as a control character of Latin-1
        no_match_encoding=None,
        empty_input_encoding=candidates[0],
    )["encoding"]
    file.seek(0)
    if not encoding:
        raise Unreadable(failure)
    return encoding
