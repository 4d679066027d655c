"""Records transfers to the operator's wallet. Nothing here calls the wallet."""

from collections.abc import Sequence

from casino.player import events as e
from casino.player import operator_wallet
from casino.player.state import Player
from casino.player.transfer import Transfer, TransferType, WalletResponse
from casino.table.events import BetRefunded, BetWithdrawn, CashedOut, Movement, PayoutMade
from events.commit import Actor
from service.commands.aggregate_types import PLAYERS, AnyTable
from service.commands.handler import CommandHandler
from service.commands.players import existing_player, player_time
from service.commands.request import SYSTEM, Outcome, Request
from service.commands.unit_of_work import UnitOfWork


def first_in_round(
    id: str, type: TransferType, table: AnyTable, round: int, amount: int
) -> Transfer:
    """A transfer that opens a new `round_id` at the wallet."""
    return Transfer(
        id=id,
        type=type,
        table=table.id,
        round=round,
        round_id=operator_wallet.new_round_id(table.id, round, id),
        game=table.game,
        currency=table.currency,
        decimals=table.decimals,
        amount=amount,
    )


def follow_table(
    work: UnitOfWork, table: AnyTable, event: Movement, by: tuple[Actor, str] | None
) -> None:
    """Record what the wallet is owed for an event at its table, in the same append."""
    if not isinstance(event, BetWithdrawn | BetRefunded | PayoutMade | CashedOut):
        return
    player, now = existing_player(work, event.player), player_time(work, event.player)
    if abandoned := operator_wallet.abandon_debit(player, table.id, now):
        player = work.emit(PLAYERS, player.id, abandoned, by=by).state
    if isinstance(event, CashedOut):
        return
    owed: Sequence[e.PlayerEvent]
    if isinstance(event, PayoutMade):
        owed = [operator_wallet.pay(player, table.id, event.returned, now)]
    elif work.intent == "recover":
        owed = operator_wallet.parked_refund(player, table.id, now)
    else:
        owed = operator_wallet.refund(player, table.id, now)
    work.emit(PLAYERS, player.id, owed, by=by)


def park_debits(work: UnitOfWork, table: AnyTable) -> None:
    """Before a recovery voids the table's round, keep its debits in flight from being refunded."""
    if table.wallet != "operator":
        return
    for seat in table.seats.values():
        player, now = existing_player(work, seat.player), player_time(work, seat.player)
        if parked := operator_wallet.park_debit(player, table.id, now):
            work.emit(PLAYERS, player.id, parked)


def give_up_overdue_debits(handler: CommandHandler, id: str) -> Player | None:
    """Roll back the debits of requests whose process died. Returns the player as they are now."""

    def decide(work: UnitOfWork) -> Outcome:
        player = work.state(PLAYERS, id)
        for debit in player.pending_debits() if player else ():
            if debit.due <= work.now:
                now = player_time(work, id)
                events = operator_wallet.end_debit(id, debit, operator_wallet.OVERDUE, now)
                work.emit(PLAYERS, id, events)
        work.retime(PLAYERS, id)
        return work.outcome(PLAYERS, id)

    done = handler.run(Request(SYSTEM), "give_up_debit", PLAYERS.stream(id), decide)
    return done.aggregate.state if done.aggregate else None


def record_response(
    handler: CommandHandler, id: str, transfer: Transfer, response: WalletResponse
) -> Player | None:
    """Complete or park a transfer of the outbox. Returns the player as they are now."""
    ended = e.TransferCompleted if response.result == "accepted" else e.TransferParked

    def decide(work: UnitOfWork) -> Outcome:
        player = work.state(PLAYERS, id)
        if player and any(each.transfer == transfer for each in player.outbox()):
            work.emit(PLAYERS, id, [ended(id, transfer, response)])
        return work.outcome(PLAYERS, id)

    done = handler.run(Request(SYSTEM), "send_transfer", PLAYERS.stream(id), decide)
    return done.aggregate.state if done.aggregate else None


def retime(handler: CommandHandler, id: str) -> None:
    """Store the due time of the player's transfers again, and append nothing."""
    handler.read(lambda work: work.retime(PLAYERS, id))


def retry(handler: CommandHandler, request: Request, player: str, id: str) -> None:
    """Put a parked transfer back in the outbox."""

    def decide(work: UnitOfWork) -> Outcome:
        work.emit(PLAYERS, player, operator_wallet.retry(existing_player(work, player), id))
        return work.outcome(PLAYERS, player)

    handler.run(request, "retry_transfer", PLAYERS.stream(player), decide)


def settle(handler: CommandHandler, request: Request, player: str, id: str, reason: str) -> None:
    """Mark a parked transfer as dealt with by other means."""

    def decide(work: UnitOfWork) -> Outcome:
        settled = operator_wallet.settle(existing_player(work, player), id, reason)
        work.emit(PLAYERS, player, settled)
        return work.outcome(PLAYERS, player)

    handler.run(request, "settle_transfer", PLAYERS.stream(player), decide)


def end_unused_debit(
    handler: CommandHandler, player: str, id: str, response: WalletResponse
) -> None:
    """End a debit whose request turned out to repeat another, if it is still pending."""

    def decide(work: UnitOfWork) -> Outcome:
        if debit := existing_player(work, player).transfers.get(id):
            now = player_time(work, player)
            work.emit(PLAYERS, player, operator_wallet.end_debit(player, debit, response, now))
        return work.outcome(PLAYERS, player)

    handler.run(Request(SYSTEM), "give_up_debit", PLAYERS.stream(player), decide)
