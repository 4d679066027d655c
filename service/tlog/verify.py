"""Checks a checkpoint's signatures with no server or secret, and says what they establish."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from casino.times import Timestamp, optional_timestamp
from service.signing import jws
from service.tlog.checkpoint import WithCheckpoint, checkpoint_in
from service.tlog.cosignature import verify_cosignature
from service.tlog.errors import NotVerified
from service.tlog.note import Note, VerifierKey, parse_note
from service.tlog.policy import Policy
from service.tlog.statements import OriginStatement, read_statement


class Cosignature(Struct, frozen=True):
    witness: str  # its name in the policy
    time: int  # in seconds since 1970, by the witness's clock


class VerifiedCheckpoint(WithCheckpoint, frozen=True):
    """What a checkpoint's signatures establish.

    It is `intact` if the log's signature was checked, and `confirmed` if that was with a key that
    the verifier trusts. `quorum` is None without a policy, and True under `quorum none`. If the
    log's key has a `retired_at`, it is confirmed only by a quorum of cosignatures from before that
    time.
    """

    intact: bool
    confirmed: bool
    statement: OriginStatement | None
    cosignatures: tuple[Cosignature, ...]
    quorum: bool | None
    retired_at: Timestamp | None = None


def verify_checkpoint(
    text: str,
    statement: str | None = None,
    keys: jws.PublicKeys | None = None,
    policy: Policy | None = None,
) -> VerifiedCheckpoint:
    """Checks a checkpoint's signature and cosignatures.

    The log's key comes from the policy, or from an origin statement, which `keys` confirm. Raises
    `NotVerified` if a known key's signature is wrong, or the log's is missing.
    """
    note = parse_note(text)
    checkpoint = checkpoint_in(note)
    intact = confirmed = False
    listed = [key for key in policy.logs if key.name == checkpoint.origin] if policy else []
    if listed:
        _require_signature(note, listed, "the policy lists")
        intact = confirmed = True
    claims = None
    if statement is not None:
        signed = read_statement(statement, keys)
        claims = signed.claims
        if claims.origin != checkpoint.origin:
            raise NotVerified(f"The origin statement is not about {checkpoint.origin}.")
        _require_signature(note, [VerifierKey.parse(claims.key)], "its origin statement names")
        intact, confirmed = True, confirmed or signed.confirmed
    cosignatures = tuple(cosignatures_on(note, policy)) if policy else ()
    quorum = policy.is_met(each.witness for each in cosignatures) if policy else None
    retired_at = keys[claims.kid].retired_at if claims and keys and claims.kid in keys else None
    if retired_at is not None:
        confirmed = confirmed and _has_quorum_before(retired_at, cosignatures, policy)
    return VerifiedCheckpoint(
        checkpoint, intact, confirmed, claims, cosignatures, quorum, optional_timestamp(retired_at)
    )


def _has_quorum_before(
    time: int, cosignatures: Iterable[Cosignature], policy: Policy | None
) -> bool:
    """Whether a quorum had cosigned by `time`. A cosignature counts from the end of its second."""
    in_time = [each.witness for each in cosignatures if (each.time + 1) * 1000 <= time]
    return policy is not None and policy.needs_witnesses and policy.is_met(in_time)


def cosignatures_on(note: Note, policy: Policy) -> Iterator[Cosignature]:
    """Yields the earliest cosignature of each of the policy's witnesses that has one."""
    for witness in policy.witnesses:
        signatures = note.signatures_by(witness.key)
        if times := [verify_cosignature(note, each, witness.key) for each in signatures]:
            yield Cosignature(witness.name, min(times))


def _require_signature(note: Note, keys: list[VerifierKey], source: str) -> None:
    signers = [key for key in keys if note.is_signed_by(key)]
    if not signers:
        raise NotVerified(f"The checkpoint is not signed with the key that {source}.")
