"""Public keys, commitments, receipts and checkpoints."""

from contextlib import suppress

import structlog
from marshmallow import Schema
from msgspec import UNSET, Struct, UnsetType

from casino.refusals import Refusal
from casino.times import Timestamp, timestamp
from events.errors import STORE_FAILURES, StoreError
from service.access.roles import ALL_ROLES, AUDITOR, OPERATOR, PLAYER, STAFF
from service.api import fields
from service.api.pagination import Page, PageQuery, page_of
from service.api.problems import FORBIDDEN
from service.api.route import ANYONE, Call, route
from service.api.routes.rounds import ROUND_LOOKUP_REFUSALS, found_round
from service.queries.replay import ROUND_NOT_OVER, SEAT_NOT_FOUND
from service.signing import checkpoints, jws
from service.signing.receipts import ending_entry, sign_commitment, sign_receipt
from service.signing.retirement import load_retirements
from service.tlog.fields import encode
from service.tlog.log import PublishedCheckpoint, TransparencyLog


class SignedCommitment(Struct, frozen=True):
    jws: str


class ReceiptConsistency(Struct, frozen=True):
    """Shows that the log of `size` entries and the proof's checkpoint are one history."""

    size: int
    hashes: list[str]


class SignedReceipt(Struct, frozen=True):
    """`proof` is a c2sp.org/tlog-proof. It is absent until a checkpoint covers the round."""

    jws: str
    proof: str | UnsetType = UNSET
    consistency: ReceiptConsistency | UnsetType = UNSET


class SignedCheckpoint(Struct, frozen=True):
    """`jws` signs the position and the running hash of the log up to it."""

    position: int
    hash: str
    time: Timestamp
    jws: str


class ReceiptQuery(Schema):
    seat = fields.Digits(1, 100, metadata={"description": "For staff: one seat's receipt."})
    log_size = fields.Digits(
        1,
        fields.MAX_NUMBER,
        metadata={"description": "The size of a checkpoint that you kept. Adds `consistency`."},
    )


_JWS = "eyJhbGciOiJFZERTQSJ9.eyJjYXNpbm8iOiJyZWRmZWx0In0.c2lnbmF0dXJl"
_CHECKPOINT = SignedCheckpoint(1207, "9f" * 32, "2026-01-05T20:15:03.120Z", _JWS)
_KEY = jws.Jwk("OKP", "Ed25519", "A" * 43, "B" * 43, "sig", jws.ALGORITHM)


def _shown(signed: checkpoints.CheckpointSigned) -> SignedCheckpoint:
    return SignedCheckpoint(signed.position, signed.hash, timestamp(signed.signed_at), signed.jws)


@route(
    "GET",
    "/.well-known/jwks.json",
    ANYONE,
    response=jws.JwkSet,
    response_example=jws.JwkSet([_KEY]),
)
def get_public_keys(call: Call) -> jws.JwkSet:
    """The keys that check commitments, receipts, checkpoints and evidence."""
    with suppress(*STORE_FAILURES):  # the keys are served while the store is away, too
        load_retirements(call.house.log, call.house.keyring)
    return jws.jwks(call.house.keyring)


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}/commitment",
    ALL_ROLES,
    response=SignedCommitment,
    refusals=ROUND_LOOKUP_REFUSALS,
    response_example=SignedCommitment(_JWS),
)
def get_commitment(call: Call) -> SignedCommitment:
    """A signed statement of a round's terms and commitment. Save it before you bet."""
    house = call.house
    return SignedCommitment(sign_commitment(house.log, house.keyring, found_round(call)))


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}/receipt",
    STAFF | PLAYER,
    query=ReceiptQuery(),
    response=SignedReceipt,
    refusals=[*ROUND_LOOKUP_REFUSALS, FORBIDDEN, ROUND_NOT_OVER, SEAT_NOT_FOUND],
    response_example=SignedReceipt(_JWS),
    long_read=True,
)
def get_receipt(call: Call) -> SignedReceipt:
    """A signed statement of an ended round's result, bound to the log's hash.

    A player's receipt holds their own result. Staff get every seat's, or one seat's. It has all
    that `redfelt verify` needs to deal and pay the round again.
    """
    found, player = found_round(call), call.caller.player
    if player and found.round.bet_of(player) is None:
        raise Refusal(FORBIDDEN, "Only a round's own players get a receipt.")
    if "seat" in call.query:
        bet = found.round.bets.get(call.query["seat"])
        if bet is None:
            raise Refusal(SEAT_NOT_FOUND)
        if player not in (None, bet.player):
            raise Refusal(FORBIDDEN, "A player gets only their own receipt.")
        player = bet.player
    house = call.house
    position = ending_entry(house.log, found).position
    origin, proof, consistency = _tlog_proofs(house.tlog, position, call.query.get("log_size"))
    token = sign_receipt(house.log, house.keyring, found, player, origin)
    return SignedReceipt(token, proof or UNSET, consistency or UNSET)


def _tlog_proofs(
    tlog: TransparencyLog, position: int, kept_size: int | None
) -> tuple[str | None, str | None, ReceiptConsistency | None]:
    """Returns the origin statement and the proofs for a commit, as far as the log has them."""
    try:
        published = tlog.covering(position)
        if published and (proof := tlog.inclusion_proof(position, published)):
            return tlog.statement(published.origin), proof, _consistency(tlog, published, kept_size)
    except StoreError as error:  # a fault in the tree must not keep a receipt from its player
        structlog.get_logger().warning("A receipt has no proof", error=str(error))
    return None, None, None


def _consistency(
    tlog: TransparencyLog, published: PublishedCheckpoint, kept_size: int | None
) -> ReceiptConsistency | None:
    if kept_size is None or kept_size > (tlog.latest() or published).size:
        return None
    hashes = tlog.consistency_proof(*sorted((kept_size, published.size)))
    return ReceiptConsistency(kept_size, list(map(encode, hashes)))


@route(
    "GET",
    "/v1/checkpoints",
    STAFF,
    query=PageQuery(),
    response=Page[SignedCheckpoint],
    response_example=Page([_CHECKPOINT], None),
)
def list_checkpoints(call: Call) -> Page[SignedCheckpoint]:
    """The signed checkpoints, newest first. Keep some where the house cannot reach them."""
    count = call.house.handler.current(checkpoints.CHECKPOINTS, checkpoints.ALL).version
    last = min(count, call.query.get("cursor", count))
    before = max(0, last - call.query["limit"])
    found = [_shown(signed) for signed in checkpoints.stored(call.house.log, before, last)]
    return page_of(found[::-1], before or None)


@route(
    "POST",
    "/v1/checkpoints",
    OPERATOR | AUDITOR,
    example={},
    response=SignedCheckpoint,
    statuses={201: "The newest checkpoint."},
    response_example=_CHECKPOINT,
)
def sign_checkpoint(call: Call) -> SignedCheckpoint:
    """Sign a checkpoint now, without waiting for the worker's next."""
    house = call.house
    loss_detector = house.recovery.loss_detector
    signed = checkpoints.sign_checkpoint(house.handler, loss_detector, house.keyring, call.request)
    assert signed is not None  # the log is not empty: it holds the caller's own key
    return _shown(signed)
