"""The ledger's side of a comparison with the operator's wallet: what its statement should hold."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from casino.player import events as e
from casino.player.transfer import Transfer
from casino.times import timestamp
from service.reconcile.cutoff import MovementType, Step
from service.reconcile.ledger import LoggedEvent
from service.reconcile.movements import Booking
from service.reconcile.staging import Staging
from service.reconcile.vocabulary import WALLET_TYPES

Status = Literal["pending", "parked", "done", "refused", "unknown", "settled"]
OPEN = ("pending", "parked")


class _Outcome(Struct, frozen=True):
    player: str
    transfer: Transfer
    status: Status
    time: int
    position: int


def transfer_bookings(
    events: Iterable[LoggedEvent], staging: Staging
) -> Iterator[tuple[int, Booking]]:
    """Yields each transfer that the statement must hold, or may and does, with its time.

    The wallet may never have seen a debit that it did not confirm. Such a debit and its rollback
    must be there together or not at all, except that the rollback may be listed as zero.
    """
    unseen: set[str] = set()  # debits that the wallet never booked, until their rollbacks come
    for outcome in _outcomes(events):
        player, transfer, status = outcome.player, outcome.transfer, outcome.status
        amount = transfer.amount
        is_listed = staging.listed_amount(player, transfer.id) is not None
        if transfer.type == "finish" or status == "refused":
            continue
        if transfer.type == "debit" and status != "done":
            if not (is_listed or staging.listed_amount(player, f"{transfer.id}-rollback")):
                unseen.add(transfer.id)
                continue
        elif transfer.original in unseen:
            unseen.remove(transfer.original)
            if not is_listed:
                continue
            amount = 0
        elif status == "settled" and not is_listed:
            continue
        booking = Booking(
            reference=transfer.id,
            player=player,
            type=WALLET_TYPES[transfer.type],
            currency=transfer.currency,
            amount=amount,
            time=timestamp(outcome.time),
            position=outcome.position,
            round_id=transfer.round_id,
            status=status,
        )
        yield outcome.time, booking


def _step(event: e.PlayerEvent) -> Step | None:
    if not isinstance(event, e.TransferEvent):
        return None
    is_first = isinstance(event, e.TransferRequested)
    return Step(event.transfer.id, is_first, is_last=_status(event) not in OPEN)


TRANSFERS = MovementType(_step, is_indexed=False)


def _outcomes(events: Iterable[LoggedEvent]) -> Iterator[_Outcome]:
    """Yields each transfer once: as it ends, or last of all if it is still open."""
    still_open: dict[str, _Outcome] = {}
    for position, time, event in events:
        if isinstance(event, e.TransferEvent):
            outcome = _Outcome(event.player, event.transfer, _status(event), time, position)
            if outcome.status in OPEN:
                still_open[event.transfer.id] = outcome
            else:
                still_open.pop(event.transfer.id, None)
                yield outcome
    yield from still_open.values()


def _status(event: e.TransferEvent) -> Status:
    match event:
        case e.TransferCompleted():
            return "done"
        case e.TransferDeclined():
            return "refused" if event.response.result == "refused" else "unknown"
        case e.TransferParked():
            return "parked"
        case e.TransferSettled():
            return "settled"
    return "pending"
