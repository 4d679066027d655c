"""How far one webhook's delivery has got, and which message to try when.

The log is the queue, so this is a cursor and three bounded lists, however long an outage lasts.
"""

import random

import msgspec
from msgspec import Struct

from events.redis.lease import Lease
from events.store import Store
from service.settings.jobs import MAX_TIMEOUT_MS
from service.webhooks.messages import CLOCK_SKEW_MS, Message
from service.webhooks.reply import Reply

MAX_RETRYING = 100
MAX_FAILED = 100
MAX_RECENT = 20

FIRST_RETRY_MS = 5000
LONGEST_RETRY_MS = 6 * 3_600_000
MAX_STRIKES = 12
STRIKES_TO_MAKE_ROOM = 3

FIRST_PAUSE_MS = 1000
LONGEST_PAUSE_MS = 60_000
REJECTIONS_TO_PAUSE = 5
FAILURES_TO_LOOK_AHEAD = 8

JITTER = 0.2  # the most that is added to a wait, as a fraction of it
LEASE_TO_SPARE_MS = 5000
LONGEST_LEASE_MS = MAX_TIMEOUT_MS + LEASE_TO_SPARE_MS


class Delivery(Struct):
    """The attempts at one message. A strike is a failure that an outage does not explain."""

    message: Message
    attempts: int = 0
    strikes: int = 0
    reply: Reply | None = None
    tried_at: int | None = None
    due_at: int = 0
    delivered_before: int = 0  # the webhook's count, at this message's last failure
    overtaken: bool = False  # whether the endpoint has accepted another between its failures


class Progress(Struct):
    """One webhook's saved state.

    Every message up to `position` has been tried, as have the next commit's before `index`.
    """

    position: int
    index: int = 0
    redeliveries: int = 0  # how many redelivery requests have been applied
    delivered: int = 0
    given_up: int = 0
    failures: int = 0  # in a row
    paused_until: int = 0
    retrying: list[Delivery] = []
    failed: list[Delivery] = []
    recent: list[Delivery] = []
    pause_ms: int = LONGEST_PAUSE_MS  # the whole length of the pause that ends at `paused_until`
    gone: bool = False  # the endpoint responded with 410, and the operator has not resumed
    resumes: int = 0  # how many requests to resume have been applied

    def may_send(self, now: int) -> bool:
        return not self.gone and now >= self.paused_until

    def resume(self) -> None:
        self.gone, self.paused_until = False, 0

    def end_future_waits(self, now: int) -> None:
        """Ends each wait that began in the future, since a clock that was ahead set it."""
        latest = now + CLOCK_SKEW_MS
        if self.paused_until - self.pause_ms > latest:
            self.paused_until = 0
        for delivery in self.retrying:
            if (delivery.tried_at or 0) > latest:
                delivery.due_at = 0

    def due(self, now: int) -> Delivery | None:
        first = min(self.retrying, key=lambda delivery: delivery.due_at, default=None)
        return first if first and first.due_at <= now else None

    def next_of(self, waiting: int) -> int:
        """Returns the index of the new message to try: 0, unless that has kept failing.

        Only trying a later one can tell an outage from a run of messages that are all rejected.
        """
        stuck = len(self.retrying) >= MAX_RETRYING and self.failures >= FAILURES_TO_LOOK_AHEAD
        return self.failures // 2 % waiting if stuck else 0

    def delivery_of(self, message: Message) -> Delivery:
        return next((d for d in self.retrying if d.message == message), Delivery(message))

    def send_again(self, message: Message) -> None:
        self.drop(message)
        self.retrying.append(Delivery(message))

    def drop(self, message: Message) -> None:
        for deliveries in (self.retrying, self.failed, self.recent):
            deliveries[:] = [each for each in deliveries if each.message != message]

    def record_attempt(self, delivery: Delivery, reply: Reply, now: int) -> bool:
        """Records a reply, and schedules any retry.

        Returns False if a new message failed and the retry list is full. The cursor must then
        stay before that message.
        """
        is_new = delivery not in self.retrying
        self.drop(delivery.message)
        delivery.attempts += 1
        delivery.reply, delivery.tried_at = reply, now
        if reply.accepted:
            self.delivered, self.failures = self.delivered + 1, 0
            self.recent = [*self.recent, delivery][-MAX_RECENT:]
            return True
        self.failures += 1
        self._strike(delivery, reply, now)
        kept = not is_new or self._make_room()
        self.gone = reply.gone
        rejects_everything = is_new and self.failures >= REJECTIONS_TO_PAUSE
        if reply.unavailable or rejects_everything or not kept:
            self._pause(reply, now)
        if delivery.strikes >= MAX_STRIKES:
            self._give_up(delivery)
        elif kept:
            self.retrying.append(delivery)
        return kept

    def _pause(self, reply: Reply, now: int) -> None:
        backoff_ms = min(FIRST_PAUSE_MS << min(self.failures - 1, 16), LONGEST_PAUSE_MS)
        asked_ms = reply.retry_after_ms if reply.unavailable else 0
        self.pause_ms = _with_jitter(max(backoff_ms, asked_ms))
        self.paused_until = now + self.pause_ms

    def _strike(self, delivery: Delivery, reply: Reply, now: int) -> None:
        overtaken = delivery.attempts > 1 and self.delivered > delivery.delivered_before
        delivery.overtaken |= overtaken
        delivery.delivered_before = self.delivered
        if overtaken or not reply.unavailable:
            delivery.strikes += 1
        backoff_ms = min(FIRST_RETRY_MS * 3 ** max(0, delivery.strikes - 1), LONGEST_RETRY_MS)
        delivery.due_at = now + _with_jitter(max(backoff_ms, reply.retry_after_ms))

    def _make_room(self) -> bool:
        if len(self.retrying) < MAX_RETRYING:
            return True
        for delivery in self.retrying:
            if delivery.overtaken and delivery.strikes >= STRIKES_TO_MAKE_ROOM:
                self._give_up(delivery)
                return True
        return False

    def _give_up(self, delivery: Delivery) -> None:
        self.drop(delivery.message)
        self.given_up += 1
        self.failed = [*self.failed, delivery][-MAX_FAILED:]


def _with_jitter(wait_ms: int) -> int:
    """Lengthens a wait at random, so that senders that failed together do not return together."""
    return wait_ms + round(wait_ms * random.uniform(0, JITTER))


class ProgressStore:
    """Keeps one webhook's progress in Redis.

    Only the holder of the lease can save, so a worker that stalled cannot undo another's work.
    """

    _lease: Lease  # set by `acquire`

    def __init__(self, store: Store, id: str) -> None:
        self._store = store
        self._key = store.key(f"webhook:{id}")
        self._lease_name = f"webhook_lease:{id}"

    def load(self, start: int) -> Progress:
        """Returns the saved progress. If there is none, everything after `start` is sent."""
        stored = self._store.call("GET", self._key)
        return msgspec.json.decode(stored, type=Progress) if stored else Progress(start)

    def load_at(self, start: int, now: int) -> Progress:
        """Returns the saved progress, without the waits that a wrong clock set."""
        progress = self.load(start)
        progress.end_future_waits(now)
        return progress

    def acquire(self, lease_ms: int) -> int | None:
        """Takes the lease and returns the log's position, or None if another worker has it.

        A loss of any commit up to that position would also lose the lease, so progress that is
        saved within it can never lie beyond a lost tail.
        """
        longest_ms = LONGEST_LEASE_MS + CLOCK_SKEW_MS
        self._lease = Lease(self._store, self._lease_name, lease_ms, longest_ms)
        return self._lease.log_position if self._lease.acquire() else None

    def save(self, progress: Progress) -> bool:
        """Saves, and renews the lease. Returns False, without saving, if the lease was lost."""
        return self._lease.renew(saving={self._key: msgspec.json.encode(progress)})

    def save_and_release(self, progress: Progress) -> None:
        self._lease.release(saving={self._key: msgspec.json.encode(progress)})

    def delete(self) -> None:
        self._store.call("UNLINK", self._key, self._store.key(self._lease_name))
