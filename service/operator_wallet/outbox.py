"""Sends credits, rollbacks and finishes until the wallet has them.

The append that owes a transfer also puts its player in the outbox's index, so none can be missed.
One player's transfers go in order, and different players' in parallel.
"""

import math
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import structlog

from events.append import OUTBOX
from events.errors import STORE_FAILURES
from service.clock.sources import MAX_AHEAD_MS
from service.commands import transfers
from service.commands.aggregate_types import PLAYERS
from service.commands.handler import CommandHandler
from service.operator_wallet.client import WalletClient

MAX_IN_FLIGHT = 128
MAX_RETRIES_IN_FLIGHT = 96  # so that accounts which hang leave threads for the others
FIRST_RETRY_MS = 100
MAX_RETRY_MS = 10_000


class Outbox:
    def __init__(self, handler: CommandHandler, wallet: WalletClient) -> None:
        self._handler, self._wallet = handler, wallet
        self._threads = ThreadPoolExecutor(MAX_IN_FLIGHT, "outbox")
        self._in_flight: set[str] = set()
        self._retry_ms: dict[str, int] = {}  # for the players whose last attempt failed
        self._closing = threading.Event()

    def step(self) -> None:
        """Start sending for each player whose transfers are due."""
        if self._handler.clock.problem():
            return  # no response could be recorded
        busy = set(self._in_flight)  # taken first: one who finishes meanwhile is no longer due
        room = MAX_IN_FLIGHT - len(busy)
        due = self._handler.log.due_between(OUTBOX, 0, self._handler.clock(), MAX_IN_FLIGHT)
        retries = sum(stream in self._retry_ms for stream in busy)
        for stream in [stream for stream in due if stream not in busy][:room]:
            if wait_ms := self._retry_ms.get(stream):
                retries += 1
                if retries > MAX_RETRIES_IN_FLIGHT:
                    self._reschedule(stream, wait_ms)
                    continue
            self._in_flight.add(stream)
            self._threads.submit(self._attempt, stream)

    def bring_forward(self) -> None:
        """Make due the transfers that a wrong clock has put off."""
        log, now = self._handler.log, self._handler.clock()
        for stream in log.due_between(OUTBOX, now + MAX_AHEAD_MS, math.inf, MAX_IN_FLIGHT):
            log.reschedule(OUTBOX, stream, now)

    def send_all(self, player: str) -> bool:
        """Send the player's transfers in order. Returns False at one whose outcome is unknown."""
        state = self._handler.current(PLAYERS, player).state
        if state is None or state.pending_debits() or not state.outbox():
            # This also corrects the index, in case it lists a player who is owed nothing.
            state = transfers.give_up_overdue_debits(self._handler, player)
        while state and state.outbox() and not self._closing.is_set():
            pending = state.outbox()[0]
            response = self._wallet.send(player, pending)
            log = structlog.get_logger(
                player=player, transfer=pending.transfer.id, error=response.detail
            )
            if response.result == "unknown":
                if PLAYERS.stream(player) not in self._retry_ms:
                    log.warning("A transfer will be sent again")
                return False
            state = transfers.record_response(self._handler, player, pending.transfer, response)
            if response.result == "refused":
                log.error("A transfer is parked")
        return True

    def close(self) -> None:
        """Waits for the calls under way."""
        self._closing.set()
        self._threads.shutdown(cancel_futures=True)
        self._wallet.close()

    def _attempt(self, stream: str) -> None:
        try:
            if self._send_or_log(stream):
                self._retry_ms.pop(stream, None)
            else:
                self._postpone(stream)
        finally:
            self._in_flight.discard(stream)

    def _send_or_log(self, stream: str) -> bool:
        try:
            return self.send_all(stream.partition("/")[2])
        except Exception as error:
            trace = None if isinstance(error, STORE_FAILURES) else error
            structlog.get_logger().error(
                "Transfers could not be sent", stream=stream, error=str(error), exc_info=trace
            )
            return False

    def _postpone(self, stream: str) -> None:
        """Schedules the next attempt, with exponential backoff."""
        wait_ms = self._retry_ms.get(stream, FIRST_RETRY_MS)
        self._retry_ms[stream] = min(2 * wait_ms, MAX_RETRY_MS)
        try:
            self._reschedule(stream, wait_ms)
        except STORE_FAILURES:
            self._closing.wait(wait_ms / 1000)

    def _reschedule(self, stream: str, wait_ms: int) -> None:
        until = self._handler.clock() + round(wait_ms * random.uniform(0.8, 1.2))
        self._handler.log.reschedule(OUTBOX, stream, until)
