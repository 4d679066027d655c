"""Reads a saved receipt, and the commitments that were saved with it."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from service.settings import SetupError
from service.signing.claims import COMMITMENT, MAX_FILE_BYTES, RECEIPT, type_of
from service.text.files import read_text
from service.tlog.errors import Malformed
from service.tlog.fields import decode_hash
from service.tlog.proof import MAX_HASHES, Proof, parse_proof

MAX_ANSWERS = 1000
OPENING_BYTES = 64 << 10

# "eyJ" is how a JSON header starts in base64, and an Ed25519 signature takes 86 characters.
_OPENING = re.compile(r'\s*(eyJ|\{\s*"(jws|proof|consistency|commitment|client_seed|seat|bet)")')
# Only as a line or a field of its own: a dispute in an evidence file may quote a receipt.
_HEADER = re.compile(r'(?:^|"(?:jws|commitment)"\s*:\s*")(eyJ[\w-]++)\.', re.ASCII | re.MULTILINE)
_PROOF = re.compile(r'"proof"\s*:\s*"c2sp\.org')
_WHOLE_TOKEN = re.compile(r"eyJ[\w-]++\.[\w-]++\.[\w-]{86}", re.ASCII)
_NOT_SPACE = re.compile(r"\S")
_WORD = re.compile(r"\S+")


class Consistency(Struct, frozen=True):
    """Links the proof's checkpoint with one of `size` entries, whichever is the larger."""

    size: int
    hashes: Sequence[bytes]


class SavedReceipt(Struct, frozen=True):
    """`client_seed`, `seat` and `bet` are the player's own notes of the bet that they sent."""

    jws: str
    proof: Proof | None = None
    consistency: Consistency | None = None
    commitments: Sequence[str] = ()
    client_seed: str | None = None
    seat: int | None = None
    bet: int | None = None


class _Signed(Struct):
    jws: str


class _Consistency(Struct):
    size: int
    hashes: Annotated[list[str], Meta(max_length=MAX_HASHES + 1)]


class _Answer(_Signed):
    """An answer of the API, with what the player's page adds to it."""

    proof: str | None = None
    consistency: _Consistency | None = None
    commitment: str | _Signed | None = None
    client_seed: str | None = None
    seat: int | None = None
    bet: int | None = None

    def tokens(self) -> list[str]:
        commitment = self.commitment
        added = commitment.jws if isinstance(commitment, _Signed) else commitment
        return [self.jws] if added is None else [self.jws, added]


def is_receipt(path: Path) -> bool:
    """Whether a file begins as a saved receipt or commitment does, even a damaged one."""
    try:
        with path.open("rb") as file:
            raw = file.read(OPENING_BYTES)
    except OSError:
        return False
    opening = raw.decode(json.detect_encoding(raw), errors="replace")
    header = _HEADER.search(opening)
    if header and (first_type := type_of(header[1])):
        return first_type in (RECEIPT, COMMITMENT)
    return bool(_OPENING.match(opening) or _PROOF.search(opening))


def read_receipt(path: Path, commitment_paths: Sequence[Path] = ()) -> SavedReceipt:
    """Reads a file with one receipt. Its commitment may be in that file, or in one of the rest."""
    answers = _read_answers(path)
    receipts = [answer for answer in answers if type_of(answer.jws) == RECEIPT]
    if not receipts:
        raise SetupError(f"{path} holds a commitment, and no receipt. Give it with --receipt.")
    if len({answer.jws for answer in receipts}) > 1:
        raise SetupError(f"{path} holds several receipts. Verify one at a time.")
    commitments = _commitments(answers)
    for other in commitment_paths:
        if not (found := _commitments(_read_answers(other))):
            raise SetupError(f"{other} holds no commitment to compare the receipt with.")
        commitments += found
    answer = receipts[-1]
    try:
        proof = None if answer.proof is None else parse_proof(answer.proof)
        consistency = _decoded(answer.consistency) if answer.consistency else None
    except Malformed as error:
        raise SetupError(f"{path} has a proof that cannot be read. {error}") from None
    commitments = list(dict.fromkeys(commitments))
    notes = answer.client_seed, answer.seat, answer.bet
    return SavedReceipt(answer.jws, proof, consistency, commitments, *notes)


def _read_answers(path: Path) -> list[_Answer]:
    answers: list[_Answer] = []
    try:
        for value in _values(read_text(path, MAX_FILE_BYTES)):
            if len(answers) == MAX_ANSWERS:
                raise SetupError(f"{path} holds more than the limit of {MAX_ANSWERS:,} answers.")
            answers.append(msgspec.convert(value, _Answer))
    except json.JSONDecodeError as error:
        raise SetupError(f"{path} is cut short, or is not JSON: {error}.") from None
    except RecursionError:
        raise SetupError(f"{path} is nested too deeply to be a receipt.") from None
    except ValueError as error:
        raise SetupError(f"{path} is not a receipt or a commitment: {error}.") from None
    if not answers:
        raise SetupError(f"{path} is empty.")
    for token in (token for answer in answers for token in answer.tokens()):
        if not _WHOLE_TOKEN.fullmatch(token):
            raise SetupError(f"{path} holds a signed statement that is cut short or damaged.")
        if type_of(token) not in (RECEIPT, COMMITMENT):
            raise SetupError(f"{path} holds a statement that is not a receipt or a commitment.")
    return answers


def _values(text: str) -> Iterator[object]:
    """Yields what files that were joined together hold: JSON values, and bare tokens."""
    decoder, end = json.JSONDecoder(), 0
    while found := _NOT_SPACE.search(text, end):
        start = found.start()
        if text.startswith("eyJ", start) and (token := _WORD.match(text, start)):
            value, end = {"jws": token[0]}, token.end()
        else:
            value, end = decoder.raw_decode(text, start)
        yield value


def _commitments(answers: list[_Answer]) -> list[str]:
    tokens = (token for answer in answers for token in answer.tokens())
    return [token for token in tokens if type_of(token) == COMMITMENT]


def _decoded(saved: _Consistency) -> Consistency:
    hashes = [decode_hash(text, "A hash of the consistency proof") for text in saved.hashes]
    return Consistency(saved.size, hashes)
