"""What the wallet does wrong, and where our processes are killed or frozen."""

import signal
import threading
import time
from functools import partial

from service.operator_wallet.staking import GIVE_UP_MS
from tests.drills import traps
from tests.drills.faults import Faults, soon
from tests.drills.scenarios.wallet.server import TIMEOUT_S, Spoiler
from workers.consumers.outbox import LEASE_MS

EVERY_TYPE = ("bet", "win", "rollback", "finish")
FAILURES = (
    None,  # it hangs up
    (500, b'{"code": "internal"}'),
    (502, b"<html>Bad Gateway</html>"),
    (200, b'{"balance": "1.'),
    (400, b'{"meta": {"api_code": "999"}}'),
)
KEPT_FROM_CRASHES = (
    "API killed",
    "worker killed",
    "Redis killed",
    "Redis replies dropped",
    "API replies dropped",
)
MAX_SKEW_MS = 10  # more would only slow the drill, since a win is due by its writer's clock

_trapping = threading.Lock()  # one trap at a time


class WalletFaults(Faults):
    """The wallet's own faults, and some of those of `crashes`."""

    def __init__(self, rig, room, rng):
        super().__init__(rig, room, rng)
        self._wallet = rig.wallet
        of_crashes = {name: kind for name, kind in self.kinds.items() if self._keeps(name)}
        of_wallet = {
            "wallet hangs": partial(self._spoil, EVERY_TYPE, self._hang),
            "wallet fails before booking": partial(self._spoil, EVERY_TYPE, self._fail),
            "wallet fails after booking": partial(self._spoil, EVERY_TYPE, self._book_and_fail),
            "wallet books bets late": partial(self._spoil, ("bet",), self._fail_and_book),
            "wallet refuses wins": partial(self._refuse, "win"),
        }
        # A frozen API wakes after its debit was given up, and a frozen worker after its lease.
        past_give_up = partial(self._wake, TIMEOUT_S + GIVE_UP_MS / 1000 + 1)
        past_lease = partial(self._wake, LEASE_MS / 1000 + 1)
        others = {
            "wallet refuses bets": partial(self._refuse, "bet"),
            **self._at_steps("API killed", traps.API_STEPS, self._kill),
            **self._at_steps("worker killed", traps.WORKER_STEPS, self._kill),
            **self._at_steps("API frozen", ("debit recorded", "debit answered"), past_give_up),
            **self._at_steps("worker frozen", ("credit recorded",), past_lease),
        }
        self._own = of_wallet | others
        self.kinds = of_crashes | {
            name: (None, None, 4 if name in of_wallet else 1) for name in self._own
        }

    def strike(self, name):
        return self._own[name]() if name in self._own else super().strike(name)

    def skew_clock(self, part):
        part.set_clock(self._rng.randint(-MAX_SKEW_MS, MAX_SKEW_MS))

    def _keeps(self, name):
        return name in KEPT_FROM_CRASHES

    def _spoil(self, types, how):
        count = self._rng.randint(5, 30)
        spoiler = Spoiler(types, count, how)
        self._wallet.spoilers = [*self._wallet.spoilers, spoiler]
        soon(lambda: spoiler.left == 0)
        left, spoiler.left = spoiler.left, 0
        return left < count

    def _hang(self, handle):
        """Half of these calls are handled in the end, when Redfelt has long given up."""
        seconds = TIMEOUT_S * self._rng.uniform(1.05, 2)
        self._wallet.hang(seconds, self._rng.choice((handle, lambda: None)))

    def _fail(self, handle):
        return self._rng.choice(FAILURES)

    def _book_and_fail(self, handle):
        handle()
        return self._fail(handle)

    def _fail_and_book(self, handle):
        """As behind a gateway that gives up. The bet arrives before its rollback, or after."""
        self._wallet.later(self._rng.choice((0.002, 0.02, 0.2, 2)), handle)
        return 504, b"Gateway Timeout"

    def _refuse(self, type):
        to_refuse = self._wallet.ledger.to_refuse
        to_refuse[type] = count = self._rng.randint(3, 10)
        soon(lambda: to_refuse[type] == 0)
        return to_refuse.pop(type, 0) < count

    def _at_steps(self, name, steps, fault):
        return {f"{name} at {step}": partial(self._at_step, step, fault) for step in steps}

    def _at_step(self, step, fault):
        """It counts only if a process has halted at that very step."""
        folder = self._rig.folder
        with _trapping:
            trap = traps.trap_file(folder, step)
            trap.touch()
            soon(lambda: not trap.exists())
            trap.unlink(missing_ok=True)
            for part in self._rig.parts:
                if (caught := traps.caught_file(folder, step, part.name)).exists():
                    caught.unlink()
                    break
            else:
                return False
        with part.busy:
            return fault(part)

    def _wake(self, after_s, part):
        time.sleep(after_s)
        part.signal(signal.SIGCONT)
        return True


class MixedFaults(WalletFaults):
    """Every fault of `crashes` and of `wallet`."""

    def deck(self):
        """Those that stop no process come twice as often, since a new start takes much CPU."""
        deck = super().deck()
        return deck + [name for name in deck if name.startswith("wallet") or "dropped" in name]

    def _keeps(self, name):
        return True
