"""A round whose seed may be out is never played on: after a loss, every open round is voided.

Each step can be repeated, so any process may finish a recovery that another began.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress

import structlog
from msgspec import Struct

from casino.event import Event
from casino.table.commands import Void
from casino.table.state import Voiding
from events.append import Fenced
from events.commit import Actor
from events.errors import StoreError
from events.fence import Cause, Fence, Gate, HalfRestored, Loss
from events.kind import Kind
from events.lookout import Lookout
from events.marks import Marks
from events.store import Store
from events.streams import Streams
from service.commands import tables
from service.commands.kinds import TABLES
from service.commands.request import Outcome, Request
from service.commands.runner import PATIENCE_S, Runner, Work
from service.house import House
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


def watch(house: House) -> Lookout:
    """From now on the house's commands notice a loss, and recover before they go on."""
    recovering = threading.Lock()

    def recover_in_turn() -> None:
        if not recovering.acquire(timeout=PATIENCE_S):
            raise StoreError("The casino is recovering from a loss, and will be back shortly.")
        try:
            recover(house)
        finally:
            recovering.release()

    lookout = Lookout(house.log, marks_of(house.settings(StoreSettings)), recover_in_turn)
    house.runner.append = lookout
    house.store.after_lossy_failover(lambda primary: _fence_off(primary, lookout.marks))
    return lookout


def _fence_off(primary: Store, marks: Marks) -> None:
    """That is enough before a new primary is used: the first command to meet it recovers."""
    fence, seen = Fence(primary), marks.highest()
    standing = fence.standing()
    fence.put_up(standing.epoch, seen, Loss("failover", max(seen.position, standing.position)))


def lookout_of(house: House) -> Lookout:
    current = house.runner.append
    return current if isinstance(current, Lookout) else watch(house)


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


def recover_if_needed(house: House) -> None:
    if lookout_of(house).review().loss:
        recover(house)


def report_loss(house: House, note: str) -> int:
    """For a loss that no mark shows. Gives how many rounds were voided."""
    lookout, fence = lookout_of(house), Fence(house.store)
    standing = lookout.review()
    if not standing.loss:
        loss = Loss("operator", standing.position, note)
        fence.put_up(standing.epoch, lookout.marks.highest(), loss)
    return recover(house)


def recover(house: House) -> int:
    """Returns once the fence is down. Gives how many rounds the recovery voided."""
    fence, voided = Fence(house.store), 0
    while (standing := fence.standing()).loss:
        if standing.restoring:
            raise HalfRestored
        with suppress(Fenced):  # another process has finished it, or there was a further loss
            voided = void_open_rounds(behind_fence(house, standing.epoch), standing.loss)
            if fence.take_down(standing.epoch):
                structlog.get_logger().warning(
                    "Recovered from a loss", cause=standing.loss.cause, voided_rounds=voided
                )
    return voided


class RecoveryRunner(Runner):
    epoch: int


def behind_fence(house: House, epoch: int) -> RecoveryRunner:
    """Its own cache and queues, since the command that met the fence may hold one of those."""
    runner = RecoveryRunner(Streams(house.log), house.keyring, house.clock)
    runner.epoch, runner.append = epoch, Gate(house.log, epoch)
    return runner


def void_open_rounds(runner: RecoveryRunner, loss: Loss) -> int:
    voiding = Voiding(_record(runner, loss), RECOVERY.id)
    streams = {stream for stream, _ in runner.streams.log.heads(TABLES.stream(""))}
    return sum(_void(runner, stream.partition("/")[2], voiding) for stream in sorted(streams))


def _record(runner: RecoveryRunner, loss: Loss) -> str:
    """Gives the voids' reason. Its number tells them from those of any other recovery."""
    end = runner.streams.log.position()

    def decide(work: Work) -> Outcome:
        head = work.head(RECOVERIES, ALL)
        if head.state is None or head.state.epoch != runner.epoch:
            reason = f"Recovery {head.version + 1}: {WHY[loss.cause]}. {loss.note}".strip()
            started = RecoveryStarted(runner.epoch, loss.cause, end, loss.seen, reason)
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
