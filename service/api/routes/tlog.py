"""The transparency log."""

from typing import Any

import flask
from marshmallow import Schema
from msgspec import Struct

from casino.refusals import Reason, Refusal
from service.access.roles import STAFF
from service.api import fields
from service.api.problems import Invalid
from service.api.route import ANYONE, Call, route
from service.settings.config import Config
from service.tlog.errors import Malformed
from service.tlog.fields import encode
from service.tlog.statements import Cause
from service.tlog.tiles import parse_tile_path
from service.witnesses.status import TlogStatus, WitnessStatus, status

CHECKPOINT_NOT_FOUND = Reason("checkpoint_not_found", "No such checkpoint has been signed yet.")
TILE_NOT_FOUND = Reason("tile_not_found", "The tree has no such tile.")
ORIGIN_NOT_FOUND = Reason("origin_not_found", "The log has no key until its first commit.")


class CheckpointQuery(Schema):
    witnessed = fields.one_of(
        ["true", "false"],
        metadata={"description": "Asks for the newest that has the policy's quorum."},
    )


class ConsistencyQuery(Schema):
    old_size = fields.Digits(
        1, fields.MAX_NUMBER, data_key="from", required=True, metadata={"example": 1}
    )
    new_size = fields.Digits(
        1, fields.MAX_NUMBER, data_key="to", required=True, metadata={"example": 1}
    )


class ConsistencyProof(Struct, frozen=True, rename={"old_size": "from", "new_size": "to"}):
    """`hashes` are in base64, in RFC 6962's order."""

    old_size: int
    new_size: int
    hashes: list[str]


class SignedOrigin(Struct, frozen=True):
    """`jws` states the rest, and the size and root at which it left the origin before it."""

    origin: str
    key: str
    cause: Cause
    jws: str


class SignedOrigins(Struct, frozen=True):
    origins: list[SignedOrigin]


_ORIGIN = "redfelt/1bdc76e9c57364c9879878096da34b4d"
_KEY = f"{_ORIGIN}+f8e55ad1+AdZncQ7hqaEMrgL4hpMIU9FmB4OAM0VbR5lFB1Fq9DpH"
_HASH = "od8+TLRjh0TdDBkUR78JtgfsEbqgiOfTcnZM+JHrcWM="
_CHECKPOINT = (
    f"{_ORIGIN}\n10\n{_HASH}\n\n— {_ORIGIN} +OVa0Q6E8YIZGslpHPp1jnRvHYhDJv9QX0S00jpDha64RL/y4g3Q"
    "cFul/9G4PM/4UovD4xhOeK49nT4YmzOilkpANQc=\n"
)
_JWS = "eyJhbGciOiJFZERTQSJ9.eyJjYXVzZSI6ImZpcnN0In0.c2lnbmF0dXJl"
_WITNESS = WitnessStatus("w1", 1190, "2026-01-05T20:15:03.000Z", 10, 1.2, "ok", None)
_TEXT: dict[str, Any] = {"response": str, "media_types": ["text/plain"]}


def _is_public(config: Config) -> bool:
    return config.tlog.tlog_public


def _text_response(text: str) -> flask.Response:
    return flask.Response(text, content_type="text/plain; charset=utf-8")


@route(
    "GET",
    "/tlog/checkpoint",
    STAFF,
    public_if=_is_public,
    query=CheckpointQuery(),
    refusals=[CHECKPOINT_NOT_FOUND],
    response_example=_CHECKPOINT,
    **_TEXT,
)
def get_tlog_checkpoint(call: Call) -> flask.Response:
    """The newest signed size and root of the log's Merkle tree, with its cosignatures.

    It is a C2SP `tlog-checkpoint`. With `REDFELT_TLOG_PUBLIC=true` anyone may ask.
    """
    tlog = call.house.tlog
    published = tlog.witnessed() if call.query.get("witnessed") == "true" else tlog.served()
    if published is None:
        raise Refusal(CHECKPOINT_NOT_FOUND)
    return _text_response(published.note)


@route(
    "GET",
    "/tlog/tile/{tile}",
    STAFF,
    public_if=_is_public,
    response=str,
    media_types=["application/octet-stream"],
    refusals=[TILE_NOT_FOUND],
)
def get_tlog_tile(call: Call) -> flask.Response:
    """A tile of the Merkle tree, or a bundle of its entries, as C2SP's `tlog-tiles` defines them.

    The path ends like `0/x001/234`, `1/004.p/17` or `entries/067`. After a restore the same path
    can hold other hashes, so cache tiles by origin. With `REDFELT_TLOG_PUBLIC=true` anyone may ask.
    """
    try:
        content = call.house.tlog.tile(parse_tile_path(call.path["tile"]))
    except Malformed as error:
        raise Refusal(TILE_NOT_FOUND, str(error)) from None
    if content is None:
        raise Refusal(TILE_NOT_FOUND)
    return flask.Response(content, content_type="application/octet-stream")


@route(
    "GET",
    "/tlog/consistency",
    STAFF,
    public_if=_is_public,
    query=ConsistencyQuery(),
    response=ConsistencyProof,
    refusals=[CHECKPOINT_NOT_FOUND],
    response_example=ConsistencyProof(8, 10, [_HASH]),
)
def get_tlog_consistency(call: Call) -> ConsistencyProof:
    """A proof that the tree of one size begins with the tree of another.

    `from` is the size of a checkpoint that you kept, and `to` that of a later one. With
    `REDFELT_TLOG_PUBLIC=true` anyone may ask.
    """
    tlog, old_size, new_size = call.house.tlog, call.query["old_size"], call.query["new_size"]
    if old_size > new_size:
        raise Invalid({"from": "Must not be more than `to`."}, "query")
    if (newest := tlog.latest()) is None or newest.size < new_size:
        raise Refusal(CHECKPOINT_NOT_FOUND, f"No checkpoint covers {new_size:,} commits.")
    hashes = tlog.consistency_proof(old_size, new_size)
    return ConsistencyProof(old_size, new_size, list(map(encode, hashes)))


@route("GET", "/tlog/key", ANYONE, refusals=[ORIGIN_NOT_FOUND], response_example=_KEY, **_TEXT)
def get_tlog_key(call: Call) -> flask.Response:
    """The verifier key of the log's checkpoints. Its name is the log's origin."""
    if (key := call.house.tlog.key()) is None:
        raise Refusal(ORIGIN_NOT_FOUND)
    return _text_response(f"{key}\n")


@route(
    "GET",
    "/tlog/origins",
    STAFF,
    public_if=_is_public,
    response=SignedOrigins,
    response_example=SignedOrigins([SignedOrigin(_ORIGIN, _KEY, "first", _JWS)]),
)
def list_tlog_origins(call: Call) -> SignedOrigins:
    """The casino's signed statement on each origin of the log, oldest first.

    A restore, a loss of commits or a change of key begins an origin. A statement shows the log's
    size at that time. With `REDFELT_TLOG_PUBLIC=true` anyone may ask.
    """
    tlog = call.house.tlog
    return SignedOrigins(
        [
            SignedOrigin(each.origin, each.key, each.cause, tlog.sign(each))
            for each in tlog.origin_claims()
        ]
    )


@route(
    "GET",
    "/v1/witnesses",
    STAFF,
    response=TlogStatus,
    response_example=TlogStatus(_ORIGIN, _KEY, 1200, 0, 0.0, None, 1190, [_WITNESS]),
)
def get_witnesses(call: Call) -> TlogStatus:
    """The transparency log's newest checkpoint, and how far each witness has followed it."""
    house = call.house
    return status(house.tlog, house.log, house.clock)
