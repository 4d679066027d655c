"""Sends concurrent calls of one script together, so they share a round trip and an fsync."""

import threading
from typing import Any

from redis import ConnectionError, TimeoutError

from events.store import Call, Store

MAX_TOGETHER = 256


class _Waiter:
    __slots__ = ("call", "leads", "reply", "woken")

    def __init__(self, call: Call) -> None:
        self.call = call
        self.leads = False
        self.reply: Any = None
        self.woken = threading.Lock()
        self.woken.acquire()


class Gathering:
    """One trip is under way at a time, and whoever arrives meanwhile goes in the next.

    Nobody waits for a trip to fill, and there is no thread: one of its callers makes each trip.
    """

    def __init__(self, store: Store, script: str) -> None:
        self._store, self._script = store, script
        self._guard = threading.Lock()
        self._waiting: list[_Waiter] = []
        self._under_way = False

    def run(self, keys: list[str], args: list[Any]) -> Any:
        me = _Waiter((keys, args))
        with self._guard:
            self._waiting.append(me)
            me.leads, self._under_way = not self._under_way, True
        if not me.leads:
            self._await_turn(me)
        if me.leads:
            self._travel()
        if isinstance(me.reply, Exception):
            raise me.reply
        return me.reply

    def _await_turn(self, me: _Waiter) -> None:
        try:
            me.woken.acquire()
        except BaseException:  # killed while waiting: the others must not wait for this one
            with self._guard:
                self._waiting = [waiter for waiter in self._waiting if waiter is not me]
            if me.leads:
                self._hand_over()
            raise

    def _travel(self) -> None:
        with self._guard:
            party, self._waiting = self._waiting[:MAX_TOGETHER], self._waiting[MAX_TOGETHER:]
        replies: list[Any] | None = None
        try:
            replies = self._send([waiter.call for waiter in party])
            if isinstance(replies[0], TimeoutError):
                # Those who came meanwhile would only wait as long again.
                with self._guard:
                    party, self._waiting = party + self._waiting, []
                replies += replies[:1] * (len(party) - len(replies))
        finally:
            self._hand_over()  # first, so that the next trip runs while these answers are rendered
            replies = replies or [ConnectionError("The trip was interrupted.")] * len(party)
            for waiter, reply in zip(party, replies, strict=True):
                waiter.reply = reply
                if not waiter.leads:
                    waiter.woken.release()

    def _send(self, calls: list[Call]) -> list[Any]:
        try:
            if len(calls) == 1:
                return [self._store.run(self._script, *calls[0])]
            return self._store.run_many(self._script, calls)
        except Exception as error:
            return [error] * len(calls)

    def _hand_over(self) -> None:
        with self._guard:
            self._under_way = bool(self._waiting)
            if self._waiting:
                self._waiting[0].leads = True
                self._waiting[0].woken.release()
