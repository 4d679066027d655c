"""Signed notes and their verifier keys, as c2sp.org/signed-note defines them."""

import re
from hashlib import sha256
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct

from service.tlog.errors import Malformed, NotVerified
from service.tlog.fields import decode, encode

# The types of signature, and how long a public key of each is.
ED25519, ED25519_COSIGNATURE, ML_DSA_44_COSIGNATURE = 0x01, 0x04, 0x06
KEY_BYTES = {ED25519: 32, ED25519_COSIGNATURE: 32, ML_DSA_44_COSIGNATURE: 1312}
KEY_ID_BYTES = 4

MAX_SIGNATURES = 100
MAX_NOTE_CHARACTERS = 2**19  # room for that many post-quantum signatures

_NAME = r"[^\s+]{1,255}"
_KEY = re.compile(rf"({_NAME})\+([0-9a-fA-F]{{8}})\+(\S+)")
_SIGNATURE = re.compile(rf"— ({_NAME}) (\S+)")
_NOT_ALLOWED = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")


class Signature(Struct, frozen=True):
    name: str
    key_id: bytes
    value: bytes

    @property
    def line(self) -> str:
        return f"— {self.name} {encode(self.key_id + self.value)}\n"


class VerifierKey(Struct, frozen=True):
    name: str
    type: int
    public: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _KEY.fullmatch(text)
        if not found or _NOT_ALLOWED.search(text):
            raise Malformed("A verifier key must have the form NAME+ID+KEY.")
        name = found[1]
        raw = decode(found[3], f"The key of {name}")
        if not raw or KEY_BYTES.get(raw[0]) != len(raw) - 1:
            raise Malformed(f"The key of {name} is neither an Ed25519 nor an ML-DSA-44 key.")
        key = cls(name, raw[0], raw[1:])
        if key.id != bytes.fromhex(found[2]):
            raise Malformed(f"The key of {name} does not match its id. Was it copied whole?")
        return key

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + self._typed).digest()[:KEY_ID_BYTES]

    @property
    def _typed(self) -> bytes:
        return bytes([self.type]) + self.public

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encode(self._typed)}"


class Note(Struct, frozen=True):
    """A signed note. `text` is what was signed, and ends with a newline."""

    text: str
    signatures: tuple[Signature, ...]

    def signatures_by(self, key: VerifierKey) -> list[Signature]:
        """Returns the signatures that claim to be this key's, unchecked."""
        wanted = (key.name, key.id)
        return [each for each in self.signatures if (each.name, each.key_id) == wanted]

    def is_signed_by(self, key: VerifierKey) -> bool:
        """Raises `NotVerified` if a signature claims to be this Ed25519 key's, and is wrong."""
        signatures = self.signatures_by(key)
        public = Ed25519PublicKey.from_public_bytes(key.public)
        try:
            for signature in signatures:
                public.verify(signature.value, self.text.encode())
        except InvalidSignature:
            raise NotVerified(
                f"The signature of {key.name} does not match what was signed."
            ) from None
        return bool(signatures)

    def __str__(self) -> str:
        return f"{self.text}\n" + "".join(signature.line for signature in self.signatures)


class Signer:
    """Signs notes with the Ed25519 key that a secret of 32 bytes gives."""

    def __init__(self, name: str, secret: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        self.key = VerifierKey(name, ED25519, self._private.public_key().public_bytes_raw())

    def sign(self, text: str) -> str:
        signature = Signature(self.key.name, self.key.id, self._private.sign(text.encode()))
        return str(Note(text, (signature,)))


def parse_note(note: str) -> Note:
    """Splits a note into its text and signatures, and checks none of them."""
    if len(note) > MAX_NOTE_CHARACTERS:
        raise Malformed(f"The note is longer than the limit of {MAX_NOTE_CHARACTERS:,} characters.")
    if found := _NOT_ALLOWED.search(note):
        raise Malformed(f"The note holds the character U+{ord(found[0]):04X}, which none may.")
    text, blank_line, signatures = note.rpartition("\n\n")
    if not blank_line or not signatures:
        raise Malformed("The note has no signatures after a blank line. Was it cut short?")
    if not signatures.endswith("\n"):
        raise Malformed("The note does not end with a newline. Was it cut short?")
    lines = signatures[:-1].split("\n")
    if len(lines) > MAX_SIGNATURES:
        raise Malformed(f"The note has more than the limit of {MAX_SIGNATURES} signatures.")
    return Note(f"{text}\n", tuple(map(_parse_signature, lines)))


def _parse_signature(line: str) -> Signature:
    found = _SIGNATURE.fullmatch(line)
    if not found:
        raise Malformed("A signature line must be an em dash, a name and base64, with spaces.")
    raw = decode(found[2], f"The signature of {found[1]}")
    if len(raw) <= KEY_ID_BYTES:
        raise Malformed(f"The signature of {found[1]} is too short.")
    return Signature(found[1], raw[:KEY_ID_BYTES], raw[KEY_ID_BYTES:])
