"""An entry's inclusion proof with its checkpoint, as c2sp.org/tlog-proof defines it."""

from collections.abc import Sequence

from msgspec import Struct

from service.tlog.checkpoint import Checkpoint, parse_checkpoint
from service.tlog.errors import Malformed
from service.tlog.fields import decode, decode_hash, encode, parse_size
from service.tlog.merkle import leaf_hash, verify_inclusion
from service.tlog.note import MAX_NOTE_CHARACTERS

HEADER = "c2sp.org/tlog-proof@v1"
MAX_HASHES = 63
MAX_PROOF_CHARACTERS = 2 * MAX_NOTE_CHARACTERS


class Proof(Struct, frozen=True):
    """An inclusion proof. `checkpoint` is the signed note, and `extra` is not authenticated."""

    index: int
    hashes: Sequence[bytes]
    checkpoint: str
    extra: bytes | None = None

    @property
    def text(self) -> str:
        extra = [] if self.extra is None else [f"extra {encode(self.extra)}"]
        lines = [HEADER, *extra, f"index {self.index}", *map(encode, self.hashes)]
        return "\n".join([*lines, "", self.checkpoint])

    def verify(self, entry: bytes) -> Checkpoint:
        """Returns the checkpoint if the entry is in its tree. It checks no signature."""
        found = parse_checkpoint(self.checkpoint)
        verify_inclusion(leaf_hash(entry), self.index, found.size, self.hashes, found.root)
        return found


def parse_proof(text: str) -> Proof:
    if len(text) > MAX_PROOF_CHARACTERS:
        raise Malformed(f"The proof is over the limit of {MAX_PROOF_CHARACTERS:,} characters.")
    opening, _, checkpoint = text.partition("\n\n")
    header, *lines = opening.split("\n")
    if header != HEADER:
        raise Malformed(f"The proof does not begin with the line {HEADER}.")
    if not checkpoint:
        raise Malformed("The proof has no checkpoint after a blank line. Was it cut short?")
    extra = None
    if lines and lines[0].startswith("extra "):
        extra = decode(lines.pop(0).removeprefix("extra "), "The proof's extra data")
    if not lines or not lines[0].startswith("index "):
        raise Malformed("The proof has no `index` line.")
    index = parse_size(lines.pop(0).removeprefix("index "), "The proof's index")
    if len(lines) > MAX_HASHES:
        raise Malformed(f"The proof has more than the limit of {MAX_HASHES} hashes.")
    hashes = [decode_hash(line, "A line of the proof") for line in lines]
    parse_checkpoint(checkpoint)
    return Proof(index, hashes, checkpoint, extra)
