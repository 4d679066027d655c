"""Verifies a receipt: its signature, its commitment, its cards, its payout and its inclusion."""

from collections.abc import Sequence

from service.audit.assurance import STILL_TRUSTED
from service.audit.receipts.files import SavedReceipt
from service.audit.receipts.inclusion import check_inclusion
from service.audit.receipts.own_bet import check_own_bet
from service.audit.receipts.replay import Replay
from service.audit.receipts.verdict import ReceiptVerdict
from service.audit.rules.cards import committed_seed
from service.audit.rules.red_carpet.round import RedCarpetRound
from service.settings import SetupError
from service.signing import jws
from service.signing.claims import COMMITMENT, RECEIPT, Commitment, Receipt
from service.tlog.policy import Policy

_TERMS = ("game", "currency", "rules_version", "settings")


def verify_receipt(
    saved: SavedReceipt,
    keys: jws.PublicKeys | None,
    policy: Policy | None = None,
    checkpoints: Sequence[str] = (),
) -> ReceiptVerdict:
    """`checkpoints` are the texts of the log's checkpoints that the verifier kept."""
    verdict = ReceiptVerdict()
    try:
        signed = jws.verify(saved.jws, RECEIPT, Receipt, keys)
    except jws.BadSignature as error:
        verdict.note("bad_signature", f"The receipt's signature {error}.")
        return verdict
    receipt = signed.claims
    verdict.round, verdict.currency = receipt.round, receipt.currency
    verdict.results = receipt.results
    _report_signer(signed, verdict)
    _check_commitments(receipt, saved.commitments, keys, verdict)
    check_own_bet(receipt, saved, verdict)
    if receipt.settings is None:
        _check_seed_alone(receipt, saved, verdict)
    else:
        _check_play(receipt, verdict)
    check_inclusion(signed, saved, keys, policy, checkpoints, verdict)
    verdict.not_proved.append(STILL_TRUSTED)
    return verdict


def _report_signer(signed: jws.Signed[Receipt], verdict: ReceiptVerdict) -> None:
    verdict.signer, verdict.signer_confirmed = signed.kid, signed.confirmed
    verdict.retired_at = signed.retired_at
    if signed.confirmed:
        casino = signed.claims.casino
        verdict.proved.append(f"Casino {casino} signed it, with the given key {signed.kid}.")
    elif signed.retired_at:
        verdict.not_proved.append(
            f"That the casino signed it. {jws.retirement_warning(signed.retired_at)} A witness "
            "vouches for the commit's hash, and not for the receipt. Fetch the receipt again to "
            "have it signed with the current key."
        )
    else:
        verdict.not_proved.append(
            "That the casino signed it: anybody could have made this file. Give --keys."
        )


def _check_commitments(
    receipt: Receipt, tokens: Sequence[str], keys: jws.PublicKeys | None, verdict: ReceiptVerdict
) -> None:
    if not tokens:
        verdict.not_proved.append(
            "That the seed and the terms were fixed before the bet. Save the round's signed "
            "commitment before you bet, and give it with --receipt."
        )
        return
    found = verdict.finding_count
    own = _commitments_to(receipt, tokens, keys, verdict)
    for signed in own:
        _compare(signed.claims, receipt, verdict)
    if verdict.finding_count > found:
        return
    if not own:
        raise SetupError(f"No commitment that was given is for round {receipt.round}.")
    kept_to = "commitment" if receipt.settings is None else "commitment and terms"
    if all(signed.retired_at for signed in own):
        warning = jws.retirement_warning(str(own[0].retired_at))
        verdict.not_proved.append(f"That the casino signed the saved commitment. {warning}")
    verdict.proved.append(
        f"The round kept to the signed {kept_to}. If you saved that before you bet, the casino "
        "could not fit the round to your bet."
    )


def _commitments_to(
    receipt: Receipt, tokens: Sequence[str], keys: jws.PublicKeys | None, verdict: ReceiptVerdict
) -> list[jws.Signed[Commitment]]:
    own = []
    for token in tokens:
        try:
            signed = jws.verify(token, COMMITMENT, Commitment, keys)
        except jws.BadSignature as error:
            verdict.note("bad_signature", f"A commitment's signature {error}.")
            break
        if (signed.claims.casino, signed.claims.round) == (receipt.casino, receipt.round):
            own.append(signed)
    return own


def _compare(commitment: Commitment, receipt: Receipt, verdict: ReceiptVerdict) -> None:
    if commitment.commitment != receipt.commitment:
        verdict.note("wrong_seed", "The receipt's commitment is not the one that was signed.")
    stated = [name for name in _TERMS if getattr(receipt, name) is not None]
    if changed := [name for name in stated if getattr(commitment, name) != getattr(receipt, name)]:
        detail = f"The receipt differs from the signed terms in: {', '.join(changed)}."
        verdict.note("wrong_settings", detail)


def _check_seed_alone(receipt: Receipt, saved: SavedReceipt, verdict: ReceiptVerdict) -> None:
    if committed_seed(receipt.server_seed, receipt.commitment):
        verdict.proved.append("The server seed is the one that the commitment names.")
    elif receipt.commitment and (receipt.server_seed or receipt.status == "settled"):
        verdict.note("wrong_seed", "The seed shown is not the one that the round committed to.")
    # 1.0.0 gave neither a commitment nor a proof. Its form must not be a way round the check.
    tell = (
        verdict.could_not_check if saved.commitments or saved.proof else verdict.not_proved.append
    )
    tell(
        "The cards and the payout: a receipt of Redfelt 1.0.0 has no cards, bets or pay table. "
        "Fetch it again from the casino, or verify it against the round's evidence."
    )


def _check_play(receipt: Receipt, verdict: ReceiptVerdict) -> None:
    replay = Replay(receipt)
    for finding in replay.findings:
        verdict.add(finding)
    round = replay.round
    if replay.findings or round is None:
        return
    if not round.is_shuffled:
        verdict.not_proved.append("The cards: a croupier dealt them, and they have no seed.")
    elif receipt.server_seed is None:
        verdict.not_proved.append("The cards: the round was voided, and its seed was kept back.")
    else:
        verdict.proved.append("The server seed is the one that the commitment names.")
        if isinstance(round, RedCarpetRound) and round.hands:
            verdict.proved.append(
                "The seeds give the cards that were dealt, and the auctions and scores follow "
                f"the rules. Hands: {len(round.hands):,}."
            )
        elif round.shown():
            cards = " ".join(round.shown())
            verdict.proved.append(f"The seeds give the cards that were dealt: {cards}.")
    verdict.proved.extend(
        f"Seat {result.seat} ({result.player}) staked {result.staked} and got back "
        f"{result.returned}, as the rules give for a {result.outcome}."
        for result in receipt.results
    )
    if receipt.status == "voided":
        verdict.not_proved.append("That the casino had a good reason to void the round.")
    verdict.not_proved.append(
        "That the bets and decisions are those that the players made, or that each had their full "
        "time. The receipt is the casino's word for those."
    )
