"""Turning SIGINT and SIGTERM into an orderly stop."""

import multiprocessing
import os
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


def exit_with_parent() -> None:
    """Ends this child of `multiprocessing` as soon as its parent ends, even by SIGKILL."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def terminal_signals_blocked() -> Iterator[None]:
    """A child that is started in the block ignores the Ctrl-C or Ctrl-Z that its parent gets."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTSTP])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
