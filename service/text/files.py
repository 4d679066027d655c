"""Reading a small text file that someone has saved, mailed and saved again."""

import codecs
from pathlib import Path

from service.settings import SetupError


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None
    if len(raw) > max_bytes:
        raise SetupError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
    utf_16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return raw.decode("utf-16" if utf_16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 or UTF-16 text, at byte {error.start}.") from None
