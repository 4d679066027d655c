"""Checkpoints: a signed running hash of the whole log, for auditors to keep somewhere else."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from casino.event import Event, Moment, Staff
from casino.times import timestamp
from events.aggregate import AggregateType
from events.commit import GENESIS, chain
from events.errors import LogDamaged
from events.log import Log
from events.recovery.loss_detection import DataLossDetector
from events.subscription import Cursor, Subscription
from service.commands.handler import CommandHandler
from service.commands.request import Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.signing import jws
from service.signing.claims import CHECKPOINT, Checkpoint
from service.signing.keyring import Keyring

MAX_STEP = 100_000  # commits that one checkpoint adds; a longer backlog takes several


class CheckpointSigned(Event, frozen=True, tag="checkpoint.signed/1"):
    position: Staff[int]
    hash: Staff[str]
    signed_at: Staff[Moment[int]]
    jws: Staff[str]


class Latest(Struct, frozen=True):
    checkpoint: CheckpointSigned


class Checkpoints(AggregateType[Latest, CheckpointSigned]):
    prefix = "checkpoints"
    state_type = Latest

    def fold(
        self, state: Latest | None, events: Sequence[CheckpointSigned], version: int, time: int
    ) -> Latest:
        return Latest(events[-1])


CHECKPOINTS = Checkpoints([CheckpointSigned])
ALL = "all"
STREAM = CHECKPOINTS.stream(ALL)


def latest(handler: CommandHandler) -> CheckpointSigned | None:
    state = handler.current(CHECKPOINTS, ALL).state
    return state.checkpoint if state else None


def stored(log: Log, after: int, until: int) -> Iterator[CheckpointSigned]:
    """Yields the checkpoints in a range of their stream's versions."""
    for entry in log.scan_stream(STREAM, after, until):
        yield from CHECKPOINTS.decode(entry).events


def sign_checkpoint(
    handler: CommandHandler, loss_detector: DataLossDetector, keyring: Keyring, request: Request
) -> CheckpointSigned | None:
    """Returns the newest checkpoint, signing one first if other commits followed the last."""
    log_end = Subscription.at_end(handler.log)
    loss_detector.review()  # raises the high-water mark, so a loss during the append is noticed
    last = latest(handler)
    start, start_hash = (last.position, _signed_hash(keyring, last)) if last else (0, GENESIS)
    position, running, has_new_commits = _extend_hash(
        handler.log, start, start_hash, log_end.cursor.position
    )
    now = handler.clock()
    claims = Checkpoint(handler.store.namespace, position, running, timestamp(now))
    signed = CheckpointSigned(position, running, now, jws.sign(keyring, CHECKPOINT, claims))

    def decide(work: UnitOfWork) -> Outcome:
        state = work.state(CHECKPOINTS, ALL)
        # A hash over lost commits would contradict the log for ever, as would all that follow it.
        log_end.read(1)  # raises LogWentBack if any was lost
        if has_new_commits and (state is None or state.checkpoint.position < position):
            work.emit(CHECKPOINTS, ALL, [signed])
        return work.outcome(CHECKPOINTS, ALL)

    version = handler.run(request, "sign_checkpoint", STREAM, decide).outcome.version
    return next(stored(handler.log, version - 1, version)) if version else None


def _extend_hash(log: Log, start: int, running: str, until: int) -> tuple[int, str, bool]:
    """Chains the commits after `start` onto the running hash, about `MAX_STEP` of them at most.

    Returns the position reached, the hash there, and whether any commit was not a checkpoint.
    """
    subscription, has_new_commits = Subscription(log, Cursor(start)), False
    for entries in subscription.pages(min(until, start + MAX_STEP)):
        for entry in entries:
            running = chain(running, entry.body)
            has_new_commits = has_new_commits or entry.stream != STREAM
    return subscription.cursor.position, running, has_new_commits


def _signed_hash(keyring: Keyring, last: CheckpointSigned) -> str:
    """Returns a checkpoint's hash once verified, or we could end up signing a rewritten log."""
    try:
        claims = jws.verify(
            last.jws, CHECKPOINT, Checkpoint, jws.keys_without_retirements(keyring)
        ).claims
    except jws.BadSignature as error:
        raise LogDamaged(f"The last checkpoint's signature {error}. Run `redfelt audit`.") from None
    if claims.position != last.position:
        raise LogDamaged("The last checkpoint was edited. Run `redfelt audit`.")
    return claims.hash
