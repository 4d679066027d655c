"""The evidence file: commits as exact bytes, and a signed statement that binds them."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from events.commit import Entry
from service.queries.refusals import ShownRefusal
from service.settings import SetupError
from service.text.files import read_text

FORMAT = "redfelt-evidence/1"
EVIDENCE = "redfelt-evidence+jwt"

MAX_WRITTEN_BYTES = 128 << 20
MAX_READ_BYTES = 512 << 20  # room for a copy that was indented, or saved as UTF-16


class EvidenceCommit(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """`body` is the commit's exact bytes, as text, and `previous` its stream's hash before it."""

    position: int
    stream: str
    previous: str
    hash: str
    body: str

    @classmethod
    def of(cls, previous: str, entry: Entry) -> "EvidenceCommit":
        # A body that is not UTF-8 is already damaged, and still fails its hash afterwards.
        body = entry.body.decode(errors="replace")
        return cls(entry.position, entry.stream, previous, entry.hash, body)

    @property
    def entry(self) -> Entry:
        return Entry(self.position, self.stream, self.hash, self.body.encode())


class EvidenceRound(Struct, frozen=True, forbid_unknown_fields=True):
    table: str
    number: int
    commits: list[EvidenceCommit]

    @property
    def id(self) -> str:
        return f"{self.table}/{self.number}"


class Evidence(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What `redfelt verify` checks. `movements` are commits of players' wallets.

    One round's evidence also has the commits of its `disputes` and its `refusals`, if any.
    """

    format: Literal["redfelt-evidence/1"]
    rounds: list[EvidenceRound]
    movements: list[EvidenceCommit]
    jws: str
    disputes: list[EvidenceCommit] = []
    refusals: list[ShownRefusal] = []


class Statement(Struct, frozen=True, rename={"start": "from", "end": "to"}, omit_defaults=True):
    """What the house signs. `withheld` counts the voided rounds that kept their seeds.

    `records_digest` covers the disputes and refusals. It is absent where they were not looked for.
    """

    casino: str
    signed_at: str
    position: int
    start: str | None
    end: str | None
    table: str | None
    player: str | None
    round: str | None
    rounds: int
    withheld: int
    movements: int
    decimals: dict[str, Annotated[int, Meta(ge=0, le=18)]]
    digest: str
    records_digest: str | None = None


class Digest:
    """Hashes the values and not the file's formatting, so that a re-saved copy still verifies."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add_round(self, round: EvidenceRound) -> None:
        self._add("round", round.table, round.number)
        for commit in round.commits:
            self.add_commit("commit", commit)

    def add_commit(self, role: str, commit: EvidenceCommit) -> None:
        self._add(role, *msgspec.structs.astuple(commit))

    def add_refusal(self, refusal: ShownRefusal) -> None:
        self._add("refusal", json.dumps(msgspec.to_builtins(refusal), sort_keys=True))

    def hex(self) -> str:
        return self._hash.hexdigest()

    def _add(self, *values: object) -> None:
        for value in values:
            encoded = str(value).encode()
            self._hash.update(b"%d:%b" % (len(encoded), encoded))


def records_digest(disputes: Sequence[EvidenceCommit], refusals: Sequence[ShownRefusal]) -> str:
    digest = Digest()
    for commit in disputes:
        digest.add_commit("dispute", commit)
    for refusal in refusals:
        digest.add_refusal(refusal)
    return digest.hex()


def read_evidence(path: Path) -> Evidence:
    """Reads what `redfelt verify` was given, once it is known to be no export and no receipt."""
    text = read_text(path, MAX_READ_BYTES)
    if not text or text.isspace():
        raise SetupError(f"{path} is empty. Save it again.")
    try:
        return msgspec.json.decode(text, type=Evidence)
    except (ValueError, RecursionError) as error:
        if FORMAT.partition("/")[0] in text:
            raise SetupError(f"{path} cannot be read as {FORMAT}: {error}.") from None
        raise SetupError(
            f"{path} is not an export, a receipt or an evidence file. "
            "Give keys with --keys, and a checkpoint with --checkpoint."
        ) from None
