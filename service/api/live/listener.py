"""One open live stream, as the feed sees it."""

import math
import queue
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from service.access.roles import Caller
from service.api.live.messages import Message, SnapshotMessage

MAX_BEHIND = 512  # updates waiting for one client
MAX_STALL_S = 20.0  # for one write


class Listener:
    """Passes the feed's messages to one client.

    Waking the stream's own thread costs more than the write does. So while that thread has nothing
    to do, the feed writes to the client itself, by `try_write`, which never waits. If the client
    is slow, the thread is woken to finish the write, and later messages queue for it.
    """

    __slots__ = (
        "_connection",
        "_inbox",
        "_is_idle",
        "_try_write",
        "_version",
        "_viewer",
        "_written_at",
        "caller",
        "ended",
        "expires_at",
        "table",
        "writing_since",
    )

    def __init__(
        self,
        caller: Caller,
        table: str,
        connection: socket.socket | None,
        try_write: Callable[[bytes], bool] | None,
    ) -> None:
        self.caller, self.table, self._viewer = caller, table, caller.viewer
        self._connection, self._try_write = connection, try_write
        self._inbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._is_idle = False
        self._version = 0  # of the last message
        self._written_at = 0.0
        self.expires_at = math.inf  # when its credential does
        self.ended = False
        self.writing_since: float | None = None

    def deliver(self, message: Message, now: int) -> None:
        """Writes or queues a message of the feed's. It never waits."""
        if self._is_idle and self._try_write and now < self.expires_at:
            if data := self.render(message):
                self._written_at = time.monotonic()
                if not self._try_write(data):
                    self._wake(None)
        elif self._inbox.qsize() >= MAX_BEHIND:
            self.end()  # it loses nothing: it can reconnect from the last update that it read
        elif not self.ended:
            self._wake(message)

    def render(self, message: Message) -> bytes:
        """Returns the message as this client sees it, or nothing if the client has had it."""
        if message.version <= self._version and not isinstance(message, SnapshotMessage):
            return b""
        self._version = message.version
        return message.render(self._viewer)

    def wait(self, silence_s: float, most_s: float) -> Message | None:
        """Waits for a message that the stream's own thread must write.

        Returns None if the stream has ended, has been silent for `silence_s`, or has a write to
        finish, and also after `most_s`.
        """
        self._written_at = time.monotonic()
        give_up = self._written_at + most_s
        self._is_idle = self._inbox.empty() and not self.ended
        try:
            while (wait_s := min(self._written_at + silence_s, give_up) - time.monotonic()) > 0:
                with suppress(queue.Empty):
                    return self._inbox.get(timeout=wait_s)
            return None
        finally:
            self._is_idle = False

    def end(self) -> None:
        if self.ended:
            return
        self.ended = True
        self._wake(None)
        if self.writing_since is not None and self._connection:
            # Only a shutdown frees a blocked write. On a duplicate of the socket it gives the
            # writer an ordinary broken pipe, not a gevent error that gunicorn logs as a crash.
            with suppress(OSError), self._connection.dup() as copy:
                copy.shutdown(socket.SHUT_RDWR)

    def finish(self) -> None:
        """Forgets the connection, which may go on to carry other requests."""
        self._connection = self._try_write = None

    def is_stalled(self) -> bool:
        since = self.writing_since
        return since is not None and time.monotonic() - since > MAX_STALL_S

    def has_hung_up(self) -> bool:
        """Whether the client has closed. It sends nothing after its request, so any read is EOF."""
        if self._connection is None:
            return False
        poll = select.poll()
        poll.register(self._connection, select.POLLIN)
        return bool(poll.poll(0))

    def _wake(self, message: Message | None) -> None:
        self._is_idle = False
        self._inbox.put(message)
