"""A player's action at a table that plays from the operator's wallet.

A stake takes three steps: record the debit, call the wallet, then record its response together
with the stake. The call is outside both commands, so a slow wallet holds up only this player.
"""

import time
from collections.abc import Callable
from functools import partial

from casino.player.operator_wallet import WALLET_DECLINED, WALLET_UNAVAILABLE
from casino.player.state import Player
from casino.player.transfer import OpenTransfer, WalletResponse
from casino.refusals import Refusal
from casino.table.commands import Act
from events.aggregate import Aggregate
from service.commands import tables, transfers
from service.commands.aggregate_types import PLAYERS, TABLES, AnyTable
from service.commands.handler import CommandHandler
from service.commands.request import KEY_REUSED, CommandResult, Request
from service.commands.stakes import PlaceStake, RequestDebit, must_wait, wallet_session_of
from service.operator_wallet.client import WalletClient

# A debit that has no recorded response this long after its timeout belongs to a process that died.
GIVE_UP_MS = 5000
POLL_S = 0.01
MAX_POLL_S = 0.1


class StakeRefused(Refusal):
    """A refusal after the wallet was called. Its `response` is kept for support."""

    def __init__(self, refusal: Refusal, response: WalletResponse) -> None:
        super().__init__(refusal.reason, refusal.detail, refusal.pointer, **refusal.facts)
        self.response = response


class Staking:
    def __init__(self, handler: CommandHandler, wallet: WalletClient) -> None:
        self._handler, self._wallet = handler, wallet

    def act(self, request: Request, intent: str, table: str, command: Act) -> CommandResult:
        """Take the action, first debiting the wallet for anything that it stakes."""
        may_stake = command.action.may_stake
        requested = self._request_debit(request, table, command) if may_stake else None
        if requested is None:
            return tables.handle(self._handler, request, intent, table, command)
        debit, player = requested
        response = self._wallet.send(command.player, debit)
        place = PlaceStake(table, command, debit, response, partial(self._is_lost, player))
        key_reused = False
        try:
            return self._handler.run(request, intent, TABLES.stream(table), place)
        except Refusal as refusal:
            key_reused = refusal.reason == KEY_REUSED
            raise StakeRefused(refusal, response) from None
        finally:
            if request.replayed or key_reused:  # so the command above appended nothing
                transfers.end_unused_debit(
                    self._handler, command.player, debit.transfer.id, response
                )

    def balance(self, table: AnyTable, player: str, session: str | None) -> int:
        """The player's balance in minor units, once the wallet has all that they are owed."""
        state = self._wait_while(player, Player.outbox, self._deadline())
        if state and state.outbox():
            raise Refusal(WALLET_UNAVAILABLE, "The wallet has not yet taken a payout.")
        parsed = self._wallet.balance(
            player, table.currency, table.game, wallet_session_of(state, session)
        )
        if parsed.result == "refused":
            raise Refusal(WALLET_DECLINED, "The wallet declined to give the balance.")
        if parsed.balance is None:
            raise Refusal(WALLET_UNAVAILABLE, "The wallet did not give the balance.")
        return int(parsed.balance.scaleb(table.decimals))

    def _request_debit(
        self, request: Request, table: str, command: Act
    ) -> tuple[OpenTransfer, Aggregate[Player]] | None:
        """Record the debit that the action needs, and return it with the player after that.

        Returns None if the action needs no debit, or an earlier request has had its outcome.
        """
        request_debit = RequestDebit(
            table, command, request.actor.session, self._wallet.timeout_ms + GIVE_UP_MS
        )
        give_up = self._deadline()
        cached = self._handler.cache.cached(PLAYERS.stream(command.player)).state
        if cached and cached.outbox():
            # Most likely the outbox has sent it since. Catching up first saves deciding twice.
            self._handler.current(PLAYERS, command.player)
        # The idempotency record is for the final outcome, so this step stores none.
        first_step = Request(request.actor, request.id)
        while not self._handler.has_record(request):
            try:
                done = self._handler.run(
                    first_step, "request_debit", TABLES.stream(table), request_debit
                )
                if request_debit.debit and done.aggregate:
                    return request_debit.debit, done.aggregate
                if not request_debit.must_wait:
                    return None
                if time.monotonic() > give_up:
                    raise Refusal(WALLET_UNAVAILABLE)
            except Refusal as refusal:
                self._handler.refuse(request, "request_debit", refusal)
            self._wait_while(command.player, partial(must_wait, table=table), give_up)
        return None

    def _wait_while(
        self, player: str, is_busy: Callable[[Player], object], give_up: float
    ) -> Player | None:
        """Poll the player, outside any table's lock. They may still be busy at `give_up`."""
        pause_s = POLL_S
        while True:
            state = self._handler.current(PLAYERS, player).state
            if not (state and is_busy(state)) or time.monotonic() > give_up:
                return state
            time.sleep(pause_s)
            pause_s = min(pause_s * 1.5, MAX_POLL_S)

    def _is_lost(self, player: Aggregate[Player]) -> bool:
        """Whether the store has lost the commit that brought the player to this state."""
        assert player.state is not None
        found = self._handler.log.read_stream(
            PLAYERS.stream(player.state.id), player.version - 1, 1
        )
        return not found or found[0].hash != player.hash

    def _deadline(self) -> float:
        return time.monotonic() + self._wallet.timeout_ms / 1000
