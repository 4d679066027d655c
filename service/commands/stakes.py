"""The two commands around a debit from the operator's wallet: its request, and its outcome."""

import secrets
from collections.abc import Callable

from msgspec.structs import replace

from casino import postings
from casino.player import events as e
from casino.player import operator_wallet, protection
from casino.player.operator_wallet import WALLET_UNAVAILABLE
from casino.player.state import Player
from casino.player.transfer import OpenTransfer, Transfer, WalletResponse
from casino.refusals import Refusal
from casino.table.commands import Act
from casino.table.events import BetPlaced, Movement
from service.commands import tables, transfers
from service.commands.aggregate_types import PLAYERS, TABLES, AnyTable
from service.commands.players import existing_player, player_time
from service.commands.request import Outcome
from service.commands.unit_of_work import UnitOfWork


class RequestDebit:
    """Checks an action, and records the debit that it needs.

    Afterwards `debit` is that debit, or `must_wait` is set, or neither if nothing is staked.
    """

    def __init__(self, table: str, command: Act, session: str | None, lasts_ms: int) -> None:
        self._table, self._command, self._session = table, command, session
        self._id, self._lasts_ms = secrets.token_hex(12), lasts_ms
        self.debit: OpenTransfer | None = None
        self.must_wait = False

    def __call__(self, work: UnitOfWork) -> Outcome:
        id = self._command.player
        self.debit, self.must_wait = None, False
        work.load(PLAYERS, id)
        tables.apply_overdue(work, self._table)
        play = tables.decide_only(work, self._table, self._command)
        if staked := tables.stake_in(play):
            player, now = existing_player(work, id), player_time(work, id)
            self.must_wait = must_wait(player, self._table)
            if not self.must_wait:
                self._request(work, play.table, player, staked, now)
        return work.outcome(PLAYERS, id)

    def _request(
        self, work: UnitOfWork, table: AnyTable, player: Player, staked: Movement, now: int
    ) -> None:
        transfer = _debit_for(self._id, table, player, staked)
        protection.require_not_excluded(player, now)
        added = _added(table, staked)
        if added > 0:
            protection.require_within_limits(player, transfer.currency, added, now, "stake")
        session, due = wallet_session_of(player, self._session), now + self._lasts_ms
        work.emit(PLAYERS, player.id, [e.TransferRequested(player.id, transfer, due, session)])
        self.debit = OpenTransfer(transfer, due, session)


class PlaceStake:
    """Records the wallet's response to a debit, with the stake or else any rollback that is due.

    `is_lost` says whether the store has lost the commit that requested the debit.
    """

    def __init__(
        self,
        table: str,
        command: Act,
        debit: OpenTransfer,
        response: WalletResponse,
        is_lost: Callable[[], bool],
    ) -> None:
        self._table, self._command, self._debit, self._response = table, command, debit, response
        self._is_lost = is_lost

    def __call__(self, work: UnitOfWork) -> Outcome:
        id, debit, response = self._command.player, self._debit, self._response
        work.load(PLAYERS, id)
        tables.apply_overdue(work, self._table)
        # If it has been given up, its rollback is on the way, and a late success is not believed.
        is_pending = debit.transfer.id in existing_player(work, id).transfers
        try:
            if response.result != "accepted":
                if not is_pending:  # the wallet may have refused only because of our rollback
                    raise Refusal(WALLET_UNAVAILABLE)
                raise operator_wallet.refusal_of(response, debit.transfer.currency)
            self._place(work, is_pending)
        except Refusal:
            work.roll_back()
            if not is_pending and self._is_lost():
                # The wallet has seen a debit that the log no longer has, so it is recorded again.
                again = e.TransferRequested(id, debit.transfer, debit.due, debit.wallet_session)
                work.emit(PLAYERS, id, [again])
                is_pending = True
            if is_pending:
                now = player_time(work, id)
                work.emit(PLAYERS, id, operator_wallet.end_debit(id, debit, response, now))
                work.savepoint()
            raise
        return work.outcome(TABLES, self._table)

    def _place(self, work: UnitOfWork, is_pending: bool) -> None:
        id, transfer = self._command.player, self._debit.transfer
        play = tables.decide_only(work, self._table, self._command)
        player, staked = existing_player(work, id), tables.stake_in(play)
        if not (is_pending and staked):
            raise Refusal(WALLET_UNAVAILABLE)
        if _debit_for(transfer.id, play.table, player, staked) != transfer:  # the stake has changed
            raise Refusal(WALLET_UNAVAILABLE)
        events: list[e.PlayerEvent] = []
        if _added(play.table, staked) < 0:
            events += operator_wallet.refund(player, self._table, player_time(work, id))
        events.append(e.TransferCompleted(id, transfer, self._response, staked=True))
        work.emit(PLAYERS, id, events)
        tables.emit_events(work, play)


def must_wait(player: Player, table: str) -> bool:
    """Whether a debit has to wait.

    What the player has won reaches the wallet before their next stake is taken from it. And a debit
    in flight may be this very request's, so it must not count against a limit.
    """
    return bool(player.outbox() or player.pending_debit(table))


def _added(table: AnyTable, staked: Movement) -> int:
    """By how much the event raises the player's stake. It is negative for a lower bet."""
    return postings.change(staked.postings, postings.stake(table.id, staked.player))


def _debit_for(id: str, table: AnyTable, player: Player, staked: Movement) -> Transfer:
    """The debit that pays for a bet or raise: what it adds to the player's stake.

    A rollback undoes a whole debit, so a lower bet is debited anew and the old one refunded.
    """
    assert staked.round is not None
    debit = transfers.first_in_round(id, "debit", table, staked.round, _added(table, staked))
    if isinstance(staked, BetPlaced) and debit.amount < 0:
        return replace(debit, amount=staked.amount)
    earlier = player.stakes.get(table.id)
    return replace(debit, round_id=earlier.round_id) if earlier else debit


def wallet_session_of(player: Player | None, session: str | None) -> str | None:
    """The encrypted `wallet_session` that this session was launched with, if any."""
    found = player.sessions.get(session or "") if player else None
    return found.wallet_session if found else None
