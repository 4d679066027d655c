"""A dispute's state, and how events change it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from casino.dispute import events as e

DisputeStatus = Literal["open", "upheld", "rejected"]


class Note(Struct, frozen=True):
    time: int
    author: e.Author
    text: str


class Resolution(Struct, frozen=True):
    time: int
    author: e.Author
    outcome: e.Verdict
    reason: str
    award: int | None
    reference: str | None


class Dispute(Struct, frozen=True):
    id: str
    player: str
    table: str
    round: int
    currency: str
    complaint: str
    opened_at: int
    opened_by: e.Author
    refusals: tuple[e.KeptRefusal, ...] = ()  # oldest first
    notes: tuple[Note, ...] = ()
    resolution: Resolution | None = None

    @property
    def status(self) -> DisputeStatus:
        return self.resolution.outcome if self.resolution else "open"


def evolve(dispute: Dispute | None, event: e.DisputeEvent, time: int) -> Dispute:
    if isinstance(event, e.DisputeOpened):
        about = (event.dispute, event.player, event.table, event.round, event.currency)
        dispute = Dispute(*about, event.complaint, time, event.author)
    assert dispute is not None
    match event:
        case e.DisputeAnnotated():
            dispute = replace(dispute, notes=(*dispute.notes, Note(time, event.author, event.note)))
        case e.DisputeResolved():
            answer = (event.outcome, event.reason, event.award, event.reference)
            dispute = replace(dispute, resolution=Resolution(time, event.author, *answer))
    return keeping(dispute, event.refusals)


def keeping(dispute: Dispute, refusals: Iterable[e.KeptRefusal]) -> Dispute:
    """A later copy of a refusal replaces an earlier one."""
    kept = {refusal.request_id: refusal for refusal in (*dispute.refusals, *refusals)}
    return replace(dispute, refusals=tuple(sorted(kept.values(), key=lambda kept: kept.time)))
