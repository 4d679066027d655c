"""What one process has counted. Counting is an addition in memory; a pulse shares it later."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from weakref import WeakKeyDictionary

from msgspec import Struct

from casino.refusals import Refusal
from events.errors import STORE_FAILURES
from service.commands.request import Done, Outcome, Request
from service.commands.runner import Work
from service.house import House

BOUNDS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)
SLOTS = (*map(str, BOUNDS_S), "+Inf", "sum")

Decide = Callable[[Work], Outcome]
Run = Callable[[Request, str, str, Decide], Done]


class Stakes(Struct, frozen=True):
    position: int
    by_currency: dict[str, int]


class Meters:
    def __init__(self) -> None:
        self._timings: defaultdict[tuple[str, str, object], list[int]] = defaultdict(
            lambda: [0] * len(SLOTS)
        )
        self._conflicts: defaultdict[str, int] = defaultdict(int)
        self.stepped_at: dict[str, float] = {}  # when each worker's loop last got round
        self.stakes: Stakes | None = None

    def time(self, what: str, name: str, outcome: object, seconds: float) -> None:
        """`name` and `outcome` become labels, so neither may come from a user."""
        slots = self._timings[what, name, outcome]
        slots[bisect_left(BOUNDS_S, seconds)] += 1
        slots[-1] += int(seconds * 1e6)

    def totals(self) -> dict[str, int]:
        """By `what|name|outcome|slot`. Sums are in microseconds."""
        found = {f"conflict|{name}||sum": count for name, count in self._conflicts.copy().items()}
        for (what, name, outcome), slots in self._timings.copy().items():
            for slot, count in zip(SLOTS, slots.copy(), strict=True):
                if count:
                    found[f"{what}|{name}|{outcome}|{slot}"] = count
        return found

    def counting(self, run: Run) -> Run:
        def counted(request: Request, intent: str, stream: str, decide: Decide) -> Done:
            began, outcome, conflicts = perf_counter(), "failed", -1
            holder = None

            def attempt(work: Work) -> Outcome:
                nonlocal conflicts, holder
                # Deciding again because a reference turned out to be taken is no conflict.
                conflicts += work.holder == holder
                holder = work.holder
                return decide(work)

            try:
                done = run(request, intent, stream, attempt)
                outcome = "applied" if done.outcome.changed else "unchanged"
                return done
            except Refusal:
                outcome = "refused"
                raise
            except STORE_FAILURES:
                outcome = "unknown"
                raise
            finally:
                outcome = "replayed" if request.replayed else outcome
                self.time("command", intent, outcome, perf_counter() - began)
                if conflicts > 0:
                    self._conflicts[intent] += conflicts

        return counted


_METERS: WeakKeyDictionary[House, Meters] = WeakKeyDictionary()


def meters_of(house: House) -> Meters:
    """From the first call on, the house's commands are counted."""
    if house not in _METERS:
        meters = _METERS[house] = Meters()
        house.runner.run = meters.counting(house.runner.run)  # type: ignore[method-assign,assignment]
    return _METERS[house]
