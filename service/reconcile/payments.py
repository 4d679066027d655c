"""The ledger's side of a comparison with a list of payments: deposits and withdrawals."""

from collections.abc import Iterable, Iterator

from casino.player.events import Adjusted, PlayerEvent, Transaction
from casino.times import timestamp
from service.commands.wallets import TRANSACTION_TYPES
from service.reconcile.cutoff import MovementType, Step
from service.reconcile.ledger import LoggedEvent
from service.reconcile.movements import Booking


def payment_bookings(events: Iterable[LoggedEvent]) -> Iterator[tuple[int, Booking]]:
    """Yields each transaction, adjustments included, with its time in milliseconds."""
    for position, time, event in events:
        if isinstance(event, Transaction):
            booking = Booking(
                reference=event.reference,
                player=event.player,
                type=TRANSACTION_TYPES[type(event)],
                currency=event.currency,
                amount=event.amount,
                time=timestamp(time),
                position=position,
            )
            yield time, booking


def _step(event: PlayerEvent) -> Step | None:
    if not isinstance(event, Transaction):
        return None
    is_expected = not isinstance(event, Adjusted)
    return Step(event.reference, is_first=True, is_last=True, is_expected=is_expected)


PAYMENTS = MovementType(_step, is_indexed=True)
