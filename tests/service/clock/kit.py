"""A machine whose clock a test can set, with a Redis on it or elsewhere."""

from service.clock.sources import CheckedClock
from service.commands.request import new_id
from service.settings.process import ClockSettings
from tests.kit import Casino, Client

HOUR_MS = 3_600_000
YEAR_MS = 365 * 24 * HOUR_MS


class Machine(CheckedClock):
    """Its clock is `error_ms` off the casino's, which is true. Redis's is `redis_error_ms` off."""

    def __init__(self, casino, error_ms=0):
        self.true, self.error_ms, self.redis_error_ms = casino.clock, error_ms, error_ms
        super().__init__(
            casino.house.log, ClockSettings(), lambda: self.true.now + self.error_ms, self.true
        )

    def set(self, error_ms):
        """Redis is on this machine too."""
        self.error_ms = self.redis_error_ms = error_ms

    def _redis_time(self):
        return self.true.now + self.redis_error_ms


def started(casino, error_ms=0):
    """The casino in a new process, which starts with its clock that far off."""
    process = Casino(casino.environ, Machine(casino, error_ms), casino._nonces)
    casino._others.append(process)
    process.operator = Client(process, casino.operator.token)
    process.croupier = Client(process, casino.croupier.token)
    return process


def deposit(process, player="ann"):
    body = {"reference": new_id(), "currency": "EUR", "amount": 1}
    return process.operator.send("POST", f"/v1/players/{player}/deposits", body)
