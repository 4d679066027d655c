"""The drill's wallet: it keeps a statement, and spoils calls when it is told to."""

import json
import threading
import time
from collections import Counter, deque
from decimal import Decimal

from beexar import WalletError
from msgspec import Struct

from tests.wallet import Ledger, Wallet

TIMEOUT_S = 1.0  # Redfelt's, for one call


class Booking(Struct, frozen=True):
    """`gain` is the player's, in cents. A rollback has its bet's id in `original`."""

    id: str
    type: str
    player: str
    round_id: str
    gain: int
    original: str | None


class StatementLedger(Ledger):
    def __init__(self):
        super().__init__()
        self.statement = []
        self.cashier = Counter()  # what each player has paid in, less what they took out, in cents
        self.to_refuse = Counter()  # how many more of each type of transaction
        self.refused_wins = deque()  # each one's player and id

    def move(self, player, cents):
        """A deposit at the operator's cashier, or a withdrawal of up to what is there."""
        with self._lock:
            cents = max(cents, -self.cents(player))
            self.cashier[player] += cents
            self.balances[player] += Decimal(cents) / 100

    def _book(self, request, id, type, round, gain):
        if self.to_refuse[type] > 0:
            self.to_refuse[type] -= 1
            if type == "win":
                self.refused_wins.append((request.account_id, id))
            raise WalletError.player_disabled()
        super()._book(request, id, type, round, gain)
        original = request.transactions[0].original_id_provider if type == "rollback" else None
        booking = Booking(id, type, request.account_id, round, int(gain * 100), original)
        self.statement.append(booking)


class Spoiler:
    """Handles the next `count` transactions of the given types with `spoil(handle)`."""

    def __init__(self, types, count, spoil):
        self.types, self.left, self.spoil = types, count, spoil


class UnreliableWallet(Wallet):
    def __init__(self):
        super().__init__(StatementLedger())
        self.spoilers = []
        self.counts = Counter()
        self.refusals = {}  # by transaction: the latest code that it was refused with
        self.times_refused = Counter()
        # A call that hung, or whose sender was frozen, can arrive after its repeat was refused.
        self.booked_after_refusal = set()
        self._late, self._lock = [], threading.Lock()

    def handle(self, route, body, signature):
        if route == "/balance":
            return super().handle(route, body, signature)
        (given,) = json.loads(body).get("transactions", [{"type": "finish"}])

        def dispatch():
            status, answer = Wallet.handle(self, route, body, signature)
            id = given.get("id_provider")
            if status == 400:
                self.refusals[id] = json.loads(answer)["meta"]["api_code"]
                with self._lock:
                    self.times_refused[id] += 1
            elif id in self.refusals:
                self.booked_after_refusal.add(id)
            return status, answer

        return self._spoil_for(given["type"])(dispatch)

    def paid_while_parked(self, parked, times_parked):
        """Which of the parked ids were booked late, through no fault of Redfelt's.

        Each parking must have had a refusal of its own, or it was an accepted call that was parked.
        """
        late = self.booked_after_refusal.intersection(parked)
        return {id for id in late if times_parked[id] <= self.times_refused[id]}

    def later(self, seconds, handle):
        """Handles a call after its response has gone."""
        timer = threading.Timer(seconds, handle)
        self._late.append(timer)
        timer.start()

    def hang(self, seconds, handle):
        """Keeps the caller waiting, and handles the call afterwards."""
        self.later(seconds, handle)
        time.sleep(seconds)

    def await_late_calls(self):
        for timer in self._late:
            timer.join()

    def _spoil_for(self, type):
        with self._lock:
            self.counts[type] += 1
            for spoiler in self.spoilers:
                if spoiler.left > 0 and type in spoiler.types:
                    spoiler.left -= 1
                    return spoiler.spoil
        return lambda handle: handle()
