"""Keeps a process's cache current while other processes write to the same aggregates.

A command that finds its aggregate stale is decided and sent twice. When that happens often, it is
cheaper to read the other processes' commits from the log as they come.
"""

import threading
import time
from contextlib import suppress
from typing import Any

from events.aggregate import AggregateType
from events.aggregate_cache import AggregateCache
from events.errors import STORE_FAILURES
from events.subscription import Subscription

MIN_CONFLICTS = 20  # within a second
FOLLOW_S = 60.0  # it then stops, to see whether there would still be conflicts
BATCHING_PAUSE_S = 0.008
WAIT_MS = 250
BATCH = 128


class CacheFollower:
    def __init__(self, cache: AggregateCache, aggregate_type: AggregateType[Any, Any]) -> None:
        self._cache, self._aggregate_type = cache, aggregate_type
        self._second = self._conflicts = 0
        self._following = threading.Lock()

    def note_conflict(self, stream: str) -> None:
        """Counts a concurrency conflict, and starts to follow the log if there have been many."""
        if self._aggregate_type.id_of(stream) is None:
            return
        second = int(time.monotonic())
        self._conflicts = self._conflicts + 1 if second == self._second else 1
        self._second = second
        if self._conflicts >= MIN_CONFLICTS and self._following.acquire(blocking=False):
            threading.Thread(target=self._follow, name="cache follower", daemon=True).start()

    def _follow(self) -> None:
        # Giving up is safe, since every append checks its versions.
        try:
            with suppress(*STORE_FAILURES):
                subscription = Subscription.at_end(self._cache.log)
                until = time.monotonic() + FOLLOW_S
                while time.monotonic() < until:
                    self._step(subscription)
        finally:
            self._following.release()

    def _step(self, subscription: Subscription) -> None:
        if not (entries := subscription.read(BATCH)):
            subscription.wait(WAIT_MS)
            return
        for entry in entries:
            self._cache.follow(self._aggregate_type, entry)
        subscription.advance(entries[-1])
        if len(entries) < BATCH:
            time.sleep(BATCHING_PAUSE_S)
