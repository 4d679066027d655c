"""A round whose seed may be out is never played on: after a loss, every open round is voided.

Each step can be repeated, so any process may finish a recovery that another began.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import structlog
from msgspec import Struct

from casino.event import Event
from casino.shuffle import Entropy
from casino.table.commands import Void
from casino.table.state import Voiding
from events.append import Fenced
from events.commit import Actor
from events.errors import StoreError
from events.fence import Cause, Fence, Gate, HalfRestored, Loss
from events.kind import Kind
from events.log import Log
from events.lookout import Lookout
from events.marks import Marks
from events.store import Store
from events.streams import Streams
from service.commands import tables
from service.commands.kinds import TABLES
from service.commands.request import Outcome, Request
from service.commands.runner import PATIENCE_S, Runner, Work
from service.monitoring.meters import Meters
from service.settings import StoreSettings

RECOVERY = Actor("system", "recovery")
WHY = {
    "restore": "the casino was restored from a backup",
    "lost_tail": "the store lost its newest commits",
    "failover": "a failover may have lost commits",
    "operator": "the operator reported a loss",
}


class RecoveryStarted(Event, frozen=True, tag="recovery.started/1"):
    """The log ended at `position`, and is known to have reached `seen`."""

    epoch: int
    cause: Cause
    position: int
    seen: int
    reason: str


class Latest(Struct, frozen=True):
    epoch: int


class Recoveries(Kind[Latest, RecoveryStarted]):
    prefix = "recoveries"
    state_type = Latest

    def fold(
        self, state: Latest | None, events: Sequence[RecoveryStarted], version: int, time: int
    ) -> Latest:
        return Latest(events[-1].epoch)


RECOVERIES = Recoveries([RecoveryStarted])
ALL = "all"


class Recovery:
    """Commands that append through `lookout` notice a loss, and recover before they go on."""

    def __init__(self, log: Log, marks: Marks, entropy: Entropy, clock: Callable[[], int]) -> None:
        self.marks = marks
        self.lookout = Lookout(log, marks, self._finish_in_turn)
        self._log, self._entropy, self._clock = log, entropy, clock
        self._fence, self._turn = Fence(log.store), threading.Lock()
        log.store.after_lossy_failover(self._fence_off)

    def finish_if_needed(self) -> None:
        if self.lookout.review().loss:
            self.finish()

    def report_loss(self, note: str) -> int:
        """For a loss that no mark shows. Gives how many rounds were voided."""
        standing = self.lookout.review()
        if not standing.loss:
            loss = Loss("operator", standing.position, note)
            self._fence.put_up(standing.epoch, self.marks.highest(), loss)
        return self.finish()

    def finish(self) -> int:
        """Returns once the fence is down. Gives how many rounds the recovery voided."""
        voided = 0
        while (standing := self._fence.standing()).loss:
            if standing.restoring:
                raise HalfRestored
            with suppress(Fenced):  # another process has finished it, or there was a further loss
                epoch = standing.epoch
                voided = void_open_rounds(self.behind_fence(epoch), epoch, standing.loss)
                if self._fence.take_down(epoch):
                    structlog.get_logger().warning(
                        "Recovered from a loss", cause=standing.loss.cause, voided_rounds=voided
                    )
        return voided

    def behind_fence(self, epoch: int) -> Runner:
        """Its own cache and queues, since the command that met the fence may hold one of those."""
        gate = Gate(self._log, epoch)
        return Runner(Streams(self._log), gate, self._entropy, self._clock, Meters())

    def _finish_in_turn(self) -> None:
        if not self._turn.acquire(timeout=PATIENCE_S):
            raise StoreError("The casino is recovering from a loss, and will be back shortly.")
        try:
            self.finish()
        finally:
            self._turn.release()

    def _fence_off(self, primary: Store) -> None:
        """That is enough before a new primary is used: the first command to meet it recovers."""
        fence, seen = Fence(primary), self.marks.highest()
        standing = fence.standing()
        fence.put_up(standing.epoch, seen, Loss("failover", max(seen.position, standing.position)))


def marks_of(chosen: StoreSettings) -> Marks:
    marks = Marks()
    try:
        marks.keep_in(chosen.folder / "marks" / chosen.namespace)
    except OSError as error:
        structlog.get_logger().warning(
            "The data folder cannot be written, so a tail lost while this process is down "
            "will go unnoticed here",
            error=str(error),
        )
    return marks


def void_open_rounds(runner: Runner, epoch: int, loss: Loss) -> int:
    voiding = Voiding(_record(runner, epoch, loss), RECOVERY.id)
    streams = {stream for stream, _ in runner.streams.log.heads(TABLES.stream(""))}
    return sum(_void(runner, stream.partition("/")[2], voiding) for stream in sorted(streams))


def _record(runner: Runner, epoch: int, loss: Loss) -> str:
    """Gives the voids' reason. Its number tells them from those of any other recovery."""
    end = runner.streams.log.position()

    def decide(work: Work) -> Outcome:
        head = work.head(RECOVERIES, ALL)
        if head.state is None or head.state.epoch != epoch:
            reason = f"Recovery {head.version + 1}: {WHY[loss.cause]}. {loss.note}".strip()
            started = RecoveryStarted(epoch, loss.cause, end, loss.seen, reason)
            work.emit(RECOVERIES, ALL, [started])
        return work.outcome(RECOVERIES, ALL)

    done = runner.run(Request(RECOVERY), "recover", RECOVERIES.stream(ALL), decide)
    return f"Recovery {done.outcome.version}: {WHY[loss.cause]}."


def _void(runner: Runner, id: str, voiding: Voiding) -> bool:
    """Whether this recovery has voided a round at the table, now or earlier."""

    def is_done(work: Work) -> bool:
        last = tables.existing_table(work, id).last_round
        return bool(last and last.ending and last.ending.void == voiding)

    def decide(work: Work) -> Outcome:
        # Overdue deadlines are not applied first: they would deal, and show the seed.
        round = tables.existing_table(work, id).round
        if round and not is_done(work):
            tables.apply(work, id, Void(round.number, voiding.reason, voiding.author, reveal=False))
        return work.outcome(TABLES, id)

    done = runner.run(Request(RECOVERY), "recover", TABLES.stream(id), decide)
    return done.outcome.changed or runner.read(is_done)
