"""Projects which transfers are pending and which are parked. A finished one leaves no trace."""

from typing import Literal

from casino.player import events as e
from events.commit import Commit
from service.projections.batch import Batch

OpenStatus = Literal["pending", "parked"]
TransferStatus = Literal[OpenStatus, "done", "declined"]

STATUS_AFTER: dict[type[e.TransferEvent], TransferStatus] = {
    e.TransferRequested: "pending",
    e.TransferRetried: "pending",
    e.TransferParked: "parked",
    e.TransferCompleted: "done",
    e.TransferSettled: "done",
    e.TransferDeclined: "declined",
}
# A member's score is the `event_number` of the event that gave it that status.
SORTED_SETS: dict[TransferStatus, str] = {
    "pending": "transfers/pending",
    "parked": "transfers/parked",
}
EVENTS_PER_COMMIT = 10_000  # more than any has


def event_number(commit: int, index: int) -> int:
    """Numbers events in order, from their commit's position or version, and their index in it."""
    return commit * EVENTS_PER_COMMIT + index


def member(player: str, transfer: str) -> str:
    return f"{player}/{transfer}"


def project_transfers(batch: Batch, position: int, commit: Commit[e.PlayerEvent]) -> None:
    for index, event in enumerate(commit.events):
        if isinstance(event, e.TransferEvent):
            name, number = member(event.player, event.transfer.id), event_number(position, index)
            for status, sorted_set in SORTED_SETS.items():
                is_member = status == STATUS_AFTER[type(event)]
                batch.sorted_sets[sorted_set][name] = number if is_member else None
