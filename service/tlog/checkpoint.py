"""A tree's signed size and root, as c2sp.org/tlog-checkpoint defines them."""

import re
from pathlib import Path

from msgspec import Struct

from service.text.files import read_text
from service.tlog.errors import Malformed
from service.tlog.fields import clean, decode_hash, encode, parse_size
from service.tlog.note import MAX_NOTE_CHARACTERS, Note, parse_note

MAX_ORIGIN_BYTES = 255
MAX_FILE_BYTES = 4 * MAX_NOTE_CHARACTERS

_OPENING = re.compile(r"[^\n]+\n[0-9]+\r?\n")


class Checkpoint(Struct, frozen=True):
    origin: str
    size: int
    root: bytes

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{encode(self.root)}\n"


class WithCheckpoint(Struct, frozen=True):
    """A base for what holds a checkpoint, which gives direct access to the checkpoint's fields."""

    checkpoint: Checkpoint

    @property
    def origin(self) -> str:
        return self.checkpoint.origin

    @property
    def size(self) -> int:
        return self.checkpoint.size

    @property
    def root(self) -> bytes:
        return self.checkpoint.root


def checkpoint_in(note: Note) -> Checkpoint:
    """Parses the checkpoint in a note's text. Extension lines are allowed, and ignored."""
    lines = note.text[:-1].split("\n")
    if len(lines) < 3 or not all(lines):
        raise Malformed("A checkpoint needs an origin, a size and a root, with no blank line.")
    origin, size, root = lines[:3]
    if len(origin.encode()) > MAX_ORIGIN_BYTES:
        raise Malformed(f"The checkpoint's origin is over the limit of {MAX_ORIGIN_BYTES} bytes.")
    return Checkpoint(
        origin,
        parse_size(size, "The checkpoint's size"),
        decode_hash(root, "The checkpoint's root"),
    )


def parse_checkpoint(note: str) -> Checkpoint:
    """Reads a signed checkpoint, and checks none of its signatures."""
    return checkpoint_in(parse_note(note))


def looks_like_checkpoint(text: str) -> bool:
    """Whether a text opens as a checkpoint does, which a JWS or JSON never does."""
    return _OPENING.match(text) is not None


def read_checkpoint(path: Path) -> str:
    """Returns a saved checkpoint's note, as it was served."""
    note = clean(read_text(path, MAX_FILE_BYTES))
    try:
        parse_checkpoint(note)
    except Malformed as error:
        raise Malformed(f"{path} is not a checkpoint. {error}") from None
    return note
