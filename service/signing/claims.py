"""What commitments, receipts and checkpoints state, and reading them back from a saved file."""

import re
from pathlib import Path
from typing import Any

import msgspec
from jwt.utils import base64url_decode
from msgspec import Struct

from service.settings import SetupError
from service.text.files import read_text

CHECKPOINT = "redfelt-checkpoint+jwt"
COMMITMENT = "redfelt-commitment+jwt"
RECEIPT = "redfelt-receipt+jwt"

MAX_FILE_BYTES = 64 << 20

# "eyJ" is how a JSON header starts in base64.
_TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]++\.[\w-]++\.[\w-]++", re.ASCII)


class Checkpoint(Struct, frozen=True):
    """The running hash of the log up to `position`: `chain` over every commit, from `GENESIS`."""

    casino: str
    position: int
    hash: str
    time: str


class Commitment(Struct, frozen=True):
    """What a round was opened with. `commitment` is None at a croupier's table."""

    casino: str
    round: str
    game: str
    currency: str
    opened_at: str
    rules_version: int
    settings: dict[str, Any]
    commitment: str | None


class ReceiptBet(Struct, frozen=True):
    """A bet that stood when betting closed, or at a void before that. Raises are events."""

    seat: int
    amount: int


class ReceiptResult(Struct, frozen=True):
    seat: int
    player: str
    outcome: str
    staked: int
    returned: int


class Receipt(Struct, frozen=True):
    """The result of a round that has ended.

    `hash` is that of the commit that ended the round, so it covers the whole table up to it. The
    claims after it are missing from a receipt of Redfelt 1.0.0. `events` are the play that followed
    the close of betting, and `log_origin` is the signed statement of the log's key.
    """

    casino: str
    round: str
    game: str
    currency: str
    status: str
    ended_at: str
    commitment: str | None
    server_seed: str | None
    client_seeds: tuple[str, ...]
    results: tuple[ReceiptResult, ...]
    stream: str
    version: int
    position: int
    hash: str
    opened_at: str | None = None
    rules_version: int | None = None
    settings: dict[str, Any] | None = None
    bets: tuple[ReceiptBet, ...] = ()
    events: tuple[dict[str, Any], ...] = ()
    log_origin: str | None = None


class _Header(Struct):
    typ: str


def type_of(token: str) -> str | None:
    """Returns the `typ` in a JWS's header, unchecked, or None if it cannot be read."""
    try:
        return msgspec.json.decode(base64url_decode(token.partition(".")[0]), type=_Header).typ
    except (ValueError, RecursionError):
        return None


def receipts_in(path: Path) -> list[str]:
    """Returns each JWS in a file of receipts, but for the commitments saved beside them."""
    tokens = [token for token in tokens_in(path) if type_of(token) != COMMITMENT]
    if not tokens:
        raise SetupError(f"{path} holds a commitment, and no receipt.")
    return tokens


def tokens_in(path: Path) -> list[str]:
    """Returns each JWS in a file: bare, one a line, or inside saved API responses."""
    tokens = list(dict.fromkeys(_TOKEN.findall(read_text(path, MAX_FILE_BYTES))))
    if not tokens:
        raise SetupError(f"{path} holds no signed statement. Save the API's answer, or its `jws`.")
    return tokens
