"""Turning SIGINT and SIGTERM into an orderly stop."""

import signal
import threading


def stop_on_signal() -> threading.Event:
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        # From a thread: the interrupted code may be holding the event's own lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return stop
