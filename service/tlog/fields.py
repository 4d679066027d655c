"""The fields that the C2SP text formats share: base64, hashes and sizes."""

import base64
import re

from service.tlog.errors import Malformed
from service.tlog.merkle import HASH_BYTES

MAX_SIZE = 2**63 - 1

_DECIMAL = re.compile(r"0|[1-9][0-9]{0,18}")


def encode(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def decode(text: str, what: str) -> bytes:
    """Decodes base64. `what` names the field in the error, as in "The checkpoint's root"."""
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise Malformed(f"{what} is not base64.") from None


def decode_hash(text: str, what: str) -> bytes:
    raw = decode(text, what)
    if len(raw) != HASH_BYTES:
        raise Malformed(f"{what} has {len(raw):,} bytes, and a hash has {HASH_BYTES}.")
    return raw


def parse_size(text: str, what: str) -> int:
    if not _DECIMAL.fullmatch(text) or int(text) > MAX_SIZE:
        raise Malformed(f"{what} is not a whole number below 2^63, without leading zeros.")
    return int(text)


def clean(text: str) -> str:
    """Undoes what an editor does to a saved text: CRLF, trailing spaces, and its last newline."""
    lines = (line.rstrip(" \t\r") for line in text.split("\n"))
    return "\n".join(lines).rstrip("\n") + "\n"
