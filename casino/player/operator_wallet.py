"""Which transfers to the operator's wallet a stake needs, from its debit to its payout.

A debit's id is random. Every other id derives from it, so a repeat after a restart or a restore
is the same transfer to the wallet.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from casino.player import events as e
from casino.player.state import Player
from casino.player.transfer import OpenTransfer, Stake, Transfer, WalletResponse
from casino.refusals import INSUFFICIENT_FUNDS, Reason, Refusal

WALLET_DECLINED = Reason("wallet_declined", "The wallet declined the stake.")
WALLET_UNAVAILABLE = Reason(
    "wallet_unavailable",
    "The wallet did not confirm the stake, so it was not placed. Anything taken is given back.",
)
TRANSFER_NOT_FOUND = Reason("transfer_not_found", "There is no such pending or parked transfer.")
TRANSFER_NOT_PARKED = Reason("transfer_not_parked", "The transfer is still being sent.")
WALLET_ROUND_CLOSED = Reason(
    "wallet_round_closed",
    "The wallet has closed this transfer's round, and takes no calls for it. Settle it instead.",
)

NO_FUNDS = "insufficient_funds"  # the `detail` of a refusal for lack of money
OVERDUE = WalletResponse("unknown", "No response was recorded in time.")
OVERTAKEN = WalletResponse("unknown", "The table moved on before the wallet responded.")
AFTER_RECOVERY = WalletResponse(
    "unknown", "A recovery voided the round, but the wallet may already have had its result."
)


def refusal_of(response: WalletResponse, currency: str) -> Refusal:
    """What the player is told of a debit that the wallet did not accept."""
    if response.result == "unknown":
        return Refusal(WALLET_UNAVAILABLE)
    if response.detail == NO_FUNDS:
        return Refusal(INSUFFICIENT_FUNDS, currency=currency, source="operator_wallet")
    return Refusal(WALLET_DECLINED)


def new_round_id(table: str, round: int, first_transfer: str) -> str:
    return f"{table}/{round}/{first_transfer}"


def end_debit(
    player: str, debit: OpenTransfer, response: WalletResponse, now: int
) -> list[e.PlayerEvent]:
    """End a debit that places no stake. It is rolled back unless the wallet surely refused it."""
    transfer = debit.transfer
    ended = e.TransferCompleted if response.result == "accepted" else e.TransferDeclined
    events: list[e.PlayerEvent] = [ended(player, transfer, response)]
    if response.result != "refused":
        # A later debit leaves the `round_id` open: the stake's payout or refund closes it.
        rollback = _rollback(transfer, finished=_opens_round_id(transfer))
        events.append(e.TransferRequested(player, rollback, now, debit.wallet_session))
    return events


def abandon_debit(player: Player, table: str, now: int) -> list[e.PlayerEvent]:
    """Give up the debit in flight, if any, so that its rollback precedes the round's close."""
    debit = player.pending_debit(table)
    return end_debit(player.id, debit, OVERTAKEN, now) if debit else []


def refund(player: Player, table: str, now: int) -> list[e.TransferRequested]:
    """Roll back each debit of a stake that was withdrawn, replaced or voided."""
    stake = _stake(player, table)
    rollbacks = [_rollback(debit, finished=debit is stake.debits[-1]) for debit in stake.debits]
    return [e.TransferRequested(player.id, each, now, stake.wallet_session) for each in rollbacks]


def parked_refund(player: Player, table: str, now: int) -> list[e.PlayerEvent]:
    """A refund that waits for staff, since the commits that the log lost may hold a payout."""
    return _with_parking(refund(player, table, now))


def park_debit(player: Player, table: str, now: int) -> list[e.PlayerEvent]:
    """Give up the debit in flight, if any, and leave its rollback to staff.

    In the commits that the log lost, it may have become a stake, and been won or lost.
    """
    debit = player.pending_debit(table)
    return _with_parking(end_debit(player.id, debit, AFTER_RECOVERY, now)) if debit else []


def pay(player: Player, table: str, returned: int, now: int) -> e.TransferRequested:
    """Close a stake's round. The wallet takes no win of zero, so a loss is a `finish`."""
    stake = _stake(player, table)
    first = stake.debits[0]
    type = "credit" if returned else "finish"
    closing = replace(first, id=f"{first.id}-{type}", type=type, amount=returned, finished=True)
    return e.TransferRequested(player.id, closing, now, stake.wallet_session)


def retry(player: Player, id: str) -> list[e.PlayerEvent]:
    """Unpark a transfer, with the others of its `round_id`, so that they keep their order."""
    transfer = _parked(player, id)
    of_round = [
        each for each in player.transfers.values() if each.transfer.round_id == transfer.round_id
    ]
    is_staked = any(stake.round_id == transfer.round_id for stake in player.stakes.values())
    if not (is_staked or any(each.transfer.finished for each in of_round)):
        raise Refusal(WALLET_ROUND_CLOSED)
    return [e.TransferRetried(player.id, each.transfer) for each in of_round if each.parked]


def settle(player: Player, id: str, reason: str) -> list[e.PlayerEvent]:
    return [e.TransferSettled(player.id, _parked(player, id), reason)]


def _parked(player: Player, id: str) -> Transfer:
    found = player.transfers.get(id)
    if found is None:
        raise Refusal(TRANSFER_NOT_FOUND)
    if not found.parked:
        raise Refusal(TRANSFER_NOT_PARKED)
    return found.transfer


def _stake(player: Player, table: str) -> Stake:
    """The player's stake at a table that says they have one.

    Only a stale cache lacks it. The refusal then meets a conflict, and the command is retried.
    """
    if table not in player.stakes:
        raise Refusal(WALLET_UNAVAILABLE)
    return player.stakes[table]


def _with_parking(events: Sequence[e.PlayerEvent]) -> list[e.PlayerEvent]:
    """The events, followed by the parking of each transfer that they request."""
    requested = [each for each in events if isinstance(each, e.TransferRequested)]
    parked = [e.TransferParked(each.player, each.transfer, AFTER_RECOVERY) for each in requested]
    return [*events, *parked]


def _opens_round_id(debit: Transfer) -> bool:
    return debit.round_id == new_round_id(debit.table, debit.round, debit.id)


def _rollback(debit: Transfer, *, finished: bool) -> Transfer:
    id = f"{debit.id}-rollback"
    return replace(debit, id=id, type="rollback", original=debit.id, finished=finished)
