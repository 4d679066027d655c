"""Simulated time. One task runs at a time, in an order that only the seed decides."""

import heapq
import itertools

from greenlet import getcurrent, greenlet


class Scheduler:
    def __init__(self):
        self.now = 0.0  # in milliseconds
        self._waiting, self._order = [], itertools.count()
        self._main = getcurrent()

    @property
    def in_task(self):
        return getcurrent().parent is self._main

    def spawn(self, work, after_ms=0):
        task = greenlet(work, parent=self._main)
        self._wake(task, after_ms)
        return task

    def sleep(self, ms):
        if self.in_task:
            self._wake(getcurrent(), ms)
            self._main.switch()

    def run(self, until, within_ms):
        """Gives False if the time ran out first."""
        give_up = self.now + within_ms
        while not until():
            if not self._waiting or self.now > give_up:
                return False
            self.now, _, task = heapq.heappop(self._waiting)
            task.switch()
        return True

    def end(self):
        while self._waiting:
            self._waiting.pop()[2].throw()

    def _wake(self, task, after_ms):
        heapq.heappush(self._waiting, (self.now + after_ms, next(self._order), task))


class Lock:
    """Stands in for `threading.Lock`, which would stop every task and not just the waiting one."""

    def __init__(self, scheduler):
        self._scheduler, self._held = scheduler, False

    def acquire(self, blocking=True, timeout=-1):
        give_up = self._scheduler.now + timeout * 1000
        while self._held:
            if not blocking or (timeout >= 0 and self._scheduler.now >= give_up):
                return False
            self._scheduler.sleep(1)
        self._held = True
        return True

    def release(self, *_):
        self._held = False

    __enter__, __exit__ = acquire, release
