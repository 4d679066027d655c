"""Turning SIGINT and SIGTERM into an orderly stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def stop_on_signal() -> threading.Event:
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        # From a thread: the interrupted code may be holding the event's own lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return stop


@contextmanager
def children_spared_ctrl_c() -> Iterator[None]:
    """A terminal signals its whole group, but Redis must outlast the commands still under way."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
