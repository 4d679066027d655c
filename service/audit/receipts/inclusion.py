"""Checks a receipt's inclusion in the transparency log, and who vouches for that log."""

from collections.abc import Sequence

from service.audit.receipts.files import Consistency, SavedReceipt
from service.audit.receipts.verdict import ReceiptVerdict
from service.audit.rules.stored import HEX_256
from service.signing import jws
from service.signing.claims import Receipt
from service.tlog.checkpoint import Checkpoint, parse_checkpoint
from service.tlog.errors import NotVerified
from service.tlog.merkle import verify_consistency
from service.tlog.policy import Policy
from service.tlog.proof import Proof
from service.tlog.verify import VerifiedCheckpoint, verify_checkpoint


def check_inclusion(
    signed: jws.Signed[Receipt],
    saved: SavedReceipt,
    keys: jws.PublicKeys | None,
    policy: Policy | None,
    kept: Sequence[str],
    verdict: ReceiptVerdict,
) -> None:
    receipt = signed.claims
    if saved.proof is None:
        tell = verdict.could_not_check if policy or kept else verdict.not_proved.append
        tell(
            "That the round is in the casino's log: the file has no proof. Fetch the receipt "
            "again once a checkpoint covers the round."
        )
        return
    try:
        checkpoint = _verified(receipt, saved.proof, keys, policy)
    except NotVerified as error:
        verdict.note("checkpoint_mismatch", str(error))
        return
    _report_inclusion(receipt, checkpoint, keys, policy, verdict)
    _report_witnesses(signed, checkpoint, keys, policy, verdict)
    for text in kept:
        _compare(text, receipt, checkpoint, saved.consistency, verdict)
    verdict.not_proved.append(
        "That the commit with that hash says what the receipt says. It names other players, so "
        "only an auditor with an export or the round's evidence can open it."
    )


def _verified(
    receipt: Receipt, proof: Proof, keys: jws.PublicKeys | None, policy: Policy | None
) -> VerifiedCheckpoint:
    if proof.index != receipt.position - 1 or not HEX_256.fullmatch(receipt.hash):
        raise NotVerified("The proof is for another entry of the log than the receipt's.")
    proof.verify(bytes.fromhex(receipt.hash))
    return verify_checkpoint(proof.checkpoint, receipt.log_origin, keys, policy)


def _report_inclusion(
    receipt: Receipt,
    checkpoint: VerifiedCheckpoint,
    keys: jws.PublicKeys | None,
    policy: Policy | None,
    verdict: ReceiptVerdict,
) -> None:
    signer = "which the casino signed" if checkpoint.confirmed else "by the file's own checkpoint"
    verdict.proved.append(
        f"The round's last commit is at position {receipt.position:,} of {checkpoint.size:,} in "
        f"the log {checkpoint.origin}, {signer}."
    )
    if policy and policy.logs and all(key.name != checkpoint.origin for key in policy.logs):
        verdict.could_not_check("That it is the log that you follow: the policy lists only others.")
    if checkpoint.confirmed:
        return
    claim = "That the casino signed that log"
    if checkpoint.retired_at:
        verdict.not_proved.append(f"{claim}: its key was retired on {checkpoint.retired_at}.")
    elif keys and not checkpoint.intact:
        verdict.could_not_check(f"{claim}: the receipt does not name its key. Fetch it again.")
    else:
        verdict.not_proved.append(
            f"{claim}. That takes --keys with a signer that is not retired, or a --policy that "
            "lists the log."
        )


def _report_witnesses(
    signed: jws.Signed[Receipt],
    checkpoint: VerifiedCheckpoint,
    keys: jws.PublicKeys | None,
    policy: Policy | None,
    verdict: ReceiptVerdict,
) -> None:
    claim = "That everybody is shown that same log"
    if policy is None or not policy.needs_witnesses:
        verdict.not_proved.append(f"{claim}. Give a --policy that needs witnesses whom you trust.")
        return
    names = ", ".join(each.witness for each in checkpoint.cosignatures)
    log_kid = checkpoint.statement.kid if checkpoint.statement else None
    if not checkpoint.quorum:
        verdict.could_not_check(
            f"{claim}: the checkpoint lacks the policy's quorum, and is cosigned by "
            f"{names or 'none of its witnesses'}. Fetch the receipt again later."
        )
    elif _retired_before_quorum(signed.kid, keys, checkpoint, policy):
        # The receipt's own date is earlier, but it was handed out with this checkpoint.
        verdict.note(
            "bad_signature",
            f"The receipt's key was retired on {signed.retired_at}, and the witnesses cosigned "
            "its checkpoint only afterwards.",
        )
    elif _retired_before_quorum(log_kid, keys, checkpoint, policy):
        verdict.could_not_check(
            f"{claim}: the witnesses cosigned it after its key was retired. Fetch the receipt "
            "again later."
        )
    else:
        when = " before the key was retired" if signed.retired_at or checkpoint.retired_at else ""
        verdict.proved.append(f"The policy's witnesses cosigned that log{when}: {names}.")


def _retired_before_quorum(
    kid: str | None, keys: jws.PublicKeys | None, checkpoint: VerifiedCheckpoint, policy: Policy
) -> bool:
    retired_at = keys[kid].retired_at if keys and kid and kid in keys else None
    if retired_at is None:
        return False
    # A cosignature's time is in whole seconds, and all of that second must be earlier.
    earlier = (each for each in checkpoint.cosignatures if (each.time + 1) * 1000 <= retired_at)
    return not policy.is_met(each.witness for each in earlier)


def _compare(
    text: str,
    receipt: Receipt,
    verified: VerifiedCheckpoint,
    consistency: Consistency | None,
    verdict: ReceiptVerdict,
) -> None:
    kept, shown = parse_checkpoint(text), verified.checkpoint
    name = f"the kept checkpoint of {kept.size:,} entries"
    if kept.size == shown.size:
        agree = kept.root == shown.root
    elif consistency and consistency.size == kept.size:
        agree = _consistent(kept, shown, consistency.hashes)
    else:
        verdict.could_not_check(
            f"That the log agrees with {name}. Fetch the receipt with ?log_size={kept.size}."
        )
        return
    if agree:
        reach = "which covers the round" if kept.size >= receipt.position else "which is earlier"
        verdict.proved.append(f"That log agrees with {name}, {reach}.")
    elif kept.origin == shown.origin:
        detail = f"The receipt's log and {name} are not shown to be one history."
        verdict.note("checkpoint_mismatch", detail)
    else:
        verdict.could_not_check(
            f"That the log agrees with {name}: it does not, and that one has another origin. "
            "Only an export can tell whether the casino declared a restore."
        )


def _consistent(one: Checkpoint, other: Checkpoint, hashes: Sequence[bytes]) -> bool:
    old, new = sorted((one, other), key=lambda checkpoint: checkpoint.size)
    try:
        verify_consistency(old.size, new.size, hashes, old.root, new.root)
    except NotVerified:
        return False
    return True
