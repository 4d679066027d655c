"""Runs commands with optimistic concurrency: decide on cached state, and retry on a conflict."""

import random
import threading
import time
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import TypeVar

from casino.refusals import Reason, Refusal
from casino.shuffle import Entropy
from events import append as a
from events.aggregate import Aggregate, AggregateType, S
from events.aggregate_cache import AggregateCache
from events.commit import Commit, E
from events.errors import STORE_FAILURES, StoreError
from events.idempotency import stored_record
from service.clock import dating
from service.clock.sources import Clock
from service.commands.compatibility import Compatibility
from service.commands.request import (
    KEY_REUSED,
    SYSTEM,
    CommandResult,
    Idempotency,
    Outcome,
    Request,
)
from service.commands.unit_of_work import UnitOfWork
from service.process.metrics import ProcessMetrics

TIMEOUT_S = 3.0  # to wait for a stream's lock, and again to retry conflicts
LOCKS = 4096
RETRIES_WITHOUT_PAUSE = 3
READ = "read"  # the intent of a unit of work that only reads

_CLOCK_WRONG = Reason("clock_wrong", "Nothing can be written under this clock.", retryable=True)

T = TypeVar("T")


class Busy(StoreError):
    def __init__(self) -> None:
        super().__init__("The command could not get its turn in time.")


class CommandHandler:
    """Decides commands and appends their events.

    `append` writes to the log. It is the data-loss detector, or in a recovery the fence's appender.
    """

    def __init__(
        self,
        cache: AggregateCache,
        append: Callable[[a.Append], a.AppendResult],
        entropy: Entropy,
        clock: Clock,
        process_metrics: ProcessMetrics,
    ) -> None:
        self.cache, self.clock = cache, clock
        self.log, self.store = cache.log, cache.log.store
        self._append, self._entropy, self._process_metrics = append, entropy, process_metrics
        self.compatibility = Compatibility(self.store)
        self.on_conflict: Callable[[str], None] = lambda stream: None
        self._locks = [threading.Lock() for _ in range(LOCKS)]

    def run(
        self, request: Request, intent: str, stream: str, decide: Callable[[UnitOfWork], Outcome]
    ) -> CommandResult:
        """Run one command, or raise its `Refusal`.

        `stream` names the most contended stream that it writes. This process's commands for that
        stream run one at a time, so that they do not conflict with each other.
        """
        began, result = perf_counter(), "failed"
        try:
            done = self._run_locked(request, intent, stream, decide)
            result = "applied" if done.outcome.changed else "unchanged"
            return done
        except Refusal:
            result = "refused"
            raise
        except STORE_FAILURES:
            result = "unknown"
            raise
        finally:
            result = "replayed" if request.replayed else result
            self._process_metrics.time("command", intent, result, perf_counter() - began)

    def read(self, look: Callable[[UnitOfWork], T]) -> T:
        """Call `look` on a consistent view of several aggregates, and return its result."""
        seen = []

        def decide(work: UnitOfWork) -> Outcome:
            seen.append(look(work))
            return Outcome("", 0, changed=False)

        self._run_with_retries(Request(SYSTEM), READ, decide)
        return seen[-1]

    def current(self, aggregate_type: AggregateType[S, E], id: str) -> Aggregate[S]:
        """Load one aggregate, as the store had it at some moment during this call."""
        return self.current_many(aggregate_type, [id])[0]

    def current_many(
        self, aggregate_type: AggregateType[S, E], ids: Iterable[str]
    ) -> list[Aggregate[S]]:
        """Load several distinct aggregates in one call. Unlike `read`, busy ones cost no retry."""
        known = {stream: self.cache.cached(stream) for stream in map(aggregate_type.stream, ids)}
        versions = ((stream, each.expected_version) for stream, each in known.items())
        probe = a.Append(READ, [a.StreamWrite(stream, head, head) for stream, head in versions])
        give_up = time.monotonic() + TIMEOUT_S
        while isinstance(reply := self._append(probe), a.ConcurrencyConflict):
            for each in reply.streams:
                known[each.stream] = self.cache.catch_up(aggregate_type, known[each.stream], each)
            if reply.streams:
                break
            if time.monotonic() > give_up:  # a recovery came between
                raise Busy
        return list(known.values())

    def has_record(self, request: Request) -> bool:
        """Whether an earlier request with the same idempotency key has had its outcome."""
        return bool(request.idempotency and stored_record(self.store, request.idempotency.key))

    def refuse(self, request: Request, intent: str, refusal: Refusal) -> None:
        """Raise the refusal, and record it as the request's outcome.

        It returns only if a repeat of the request has succeeded meanwhile.
        """

        def decide(work: UnitOfWork) -> Outcome:
            raise refusal

        if request.idempotency is None:
            raise refusal
        self._run_with_retries(request, intent, decide)

    def commit_of(self, aggregate_type: AggregateType[S, E], done: CommandResult) -> Commit[E]:
        """The commit that a command made, or that the first of its repeats made."""
        id = aggregate_type.id_of(done.outcome.stream)
        assert id is not None
        return done.commit or self.cache.commit(aggregate_type, id, done.outcome.version)

    def _run_locked(
        self, request: Request, intent: str, stream: str, decide: Callable[[UnitOfWork], Outcome]
    ) -> CommandResult:
        lock = self._locks[hash(stream) % LOCKS]
        if not lock.acquire(timeout=TIMEOUT_S):
            raise Busy
        try:
            outcome, work, written = self._run_with_retries(request, intent, decide)
        finally:
            lock.release()
        if work is None:
            return CommandResult(outcome)
        _, before = work.read.get(outcome.stream, (None, None))
        after = written.get(outcome.stream, before)
        is_outcome = after is not None and after.version == outcome.version
        made = [each.commit for each in work.changes if each.commit.stream == outcome.stream]
        commit = made[-1] if outcome.changed else None
        return CommandResult(outcome, after if is_outcome else None, commit)

    def _run_with_retries(
        self, request: Request, intent: str, decide: Callable[[UnitOfWork], Outcome]
    ) -> tuple[Outcome, UnitOfWork | None, dict[str, Aggregate[object]]]:
        """Decide and append until no conflict is left. A repeated request has no unit of work."""
        idempotency, holder = request.idempotency, None
        attempts, give_up = 0, time.monotonic() + TIMEOUT_S
        while True:
            work, result = self._decide(request, intent, holder, decide)
            # A refusal goes to the store too, so that a stale cache never refuses wrongly.
            reply, written = self._send(work, result, idempotency)
            match reply:
                case a.Appended():
                    for stream, aggregate in written.items():
                        self.cache.remember(stream, aggregate)
                    if isinstance(result, Refusal):
                        is_clock = result.reason is _CLOCK_WRONG
                        raise dating.ClockWrong(result.detail) if is_clock else result
                    return result, work, written
                case a.DuplicateRequest(record):
                    assert idempotency is not None
                    if not idempotency.matches(record):
                        raise Refusal(KEY_REUSED)
                    request.replayed = True
                    return idempotency.replay(record), None, {}
                case a.UniquenessViolation(found):
                    holder = found
                case a.ConcurrencyConflict(streams):
                    if intent != READ:
                        self._process_metrics.conflict(intent)
                    for stale in streams:
                        self.on_conflict(stale.stream)
                        self.cache.catch_up(*work.read[stale.stream], stale)
            attempts += 1
            if attempts > RETRIES_WITHOUT_PAUSE:
                if time.monotonic() > give_up:
                    raise Busy
                time.sleep(random.uniform(0, 0.001) * min(attempts, 10))

    def _decide(
        self,
        request: Request,
        intent: str,
        holder: str | None,
        decide: Callable[[UnitOfWork], Outcome],
    ) -> tuple[UnitOfWork, Outcome | Refusal]:
        # The clock is checked before it is read, since the check may accept a step.
        problem = None if intent == READ else self.clock.problem()
        work = UnitOfWork(self.cache, request.id, request.actor, intent, self.clock())
        work.entropy, work.compatibility = self._entropy, self.compatibility
        work.claim_holder = holder
        _, work.log_time = self.clock.log_time()
        result = _attempt(work, decide)
        if work.changes and (problem := problem or dating.log_ahead(work, work.log_time)):
            work.changes.clear()
            result = Refusal(_CLOCK_WRONG, problem)
        for change in work.changes:
            self.compatibility.require_readable(change.commit.events)
        return work, request.within_quota(result, appends=bool(work.changes))

    def _send(
        self, work: UnitOfWork, result: Outcome | Refusal, idempotency: Idempotency | None
    ) -> tuple[a.AppendResult, dict[str, Aggregate[object]]]:
        """A retryable refusal gets no idempotency record, but an earlier record overrides it."""
        retryable = isinstance(result, Refusal) and result.reason.retryable
        new_record = idempotency.record(result) if idempotency and not retryable else None
        append, written = work.seal(new_record)
        reply = self._append(append)
        if idempotency and retryable and (record := stored_record(self.store, idempotency.key)):
            return a.DuplicateRequest(record), written
        return reply, written


def _attempt(work: UnitOfWork, decide: Callable[[UnitOfWork], Outcome]) -> Outcome | Refusal:
    try:
        return decide(work)
    except Refusal as refusal:
        work.roll_back()
        return refusal
