"""What a dispute allows."""

from collections.abc import Iterable, Sequence

from casino.dispute import events as e
from casino.dispute.state import Dispute
from casino.refusals import Reason, Refusal

MAX_OPEN_PER_ROUND = 3  # for each player, as are the next two
MAX_PER_ROUND = 10
MAX_OPEN = 20
MAX_NOTES = 100
MAX_REFUSALS = 100

DISPUTE_NOT_FOUND = Reason("dispute_not_found", "There is no such dispute.")
NOT_IN_ROUND = Reason("not_in_round", "The player neither sat nor tried to act in that round.")
ALREADY_RESOLVED = Reason("already_resolved", "The dispute has been resolved, with other values.")
TOO_MANY_NOTES = Reason("too_many_notes", f"A dispute takes up to {MAX_NOTES} notes.")
TOO_MANY_DISPUTES = Reason(
    "too_many_disputes",
    f"A player may have {MAX_OPEN} disputes open, {MAX_OPEN_PER_ROUND} of them on one round, "
    f"and may dispute a round {MAX_PER_ROUND} times.",
)


def require_room(of_round: Sequence[Dispute], open_in_all: int) -> None:
    still_open = sum(dispute.status == "open" for dispute in of_round)
    if (
        still_open >= MAX_OPEN_PER_ROUND
        or len(of_round) >= MAX_PER_ROUND
        or open_in_all >= MAX_OPEN
    ):
        raise Refusal(TOO_MANY_DISPUTES)


def annotate(
    dispute: Dispute, author: e.Author, refusals: Iterable[e.KeptRefusal], note: str
) -> e.DisputeAnnotated:
    if len(dispute.notes) >= MAX_NOTES:
        raise Refusal(TOO_MANY_NOTES)
    return e.DisputeAnnotated(*_about(dispute), author, _new_refusals(dispute, refusals), note)


def resolve(
    dispute: Dispute,
    author: e.Author,
    refusals: Iterable[e.KeptRefusal],
    outcome: e.Verdict,
    reason: str,
    award: int | None,
) -> e.DisputeResolved | None:
    """Resolves the dispute. Returns None if it has already been resolved in just this way."""
    if given := dispute.resolution:
        if (given.outcome, given.reason, given.award) != (outcome, reason, award):
            raise Refusal(ALREADY_RESOLVED, f"The dispute has already been {given.outcome}.")
        return None
    reference = f"dispute-{dispute.id}" if award else None
    common = (*_about(dispute), author, _new_refusals(dispute, refusals))
    return e.DisputeResolved(*common, outcome, reason, dispute.currency, award, reference)


def _about(dispute: Dispute) -> tuple[str, str, str, int]:
    return dispute.id, dispute.player, dispute.table, dispute.round


def _new_refusals(dispute: Dispute, refusals: Iterable[e.KeptRefusal]) -> tuple[e.KeptRefusal, ...]:
    """The refusals that the dispute lacks, or keeps only without their detail."""
    kept = {refusal.request_id: refusal for refusal in dispute.refusals}
    fuller, new = [], []
    for refusal in refusals:
        if refusal.request_id not in kept:
            new.append(refusal)
        elif kept[refusal.request_id].detail is None and refusal.detail is not None:
            fuller.append(refusal)
    return (*fuller, *new[: MAX_REFUSALS - len(kept)])
