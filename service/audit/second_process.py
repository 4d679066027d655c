"""A second process, for the parts of a long audit that need nothing from the auditor's state."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from events.errors import StoreError
from events.log import Log
from service.process.stopping import exit_with_parent, terminal_signals_blocked

T = TypeVar("T")

_log: Log  # only in the second process, which has connections of its own


class SecondProcessDied(ChildProcessError):
    def __init__(self) -> None:
        super().__init__(
            "The audit's second process ended before its work was done, so there is no result. "
            "Check whether the system ran out of memory, and run the audit again."
        )


class SecondProcess:
    """Runs tasks one after another, in the order in which they were started."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def start(self, task: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """Starts `task(log, *arguments)`, and returns a function that waits for its result."""
        with _explaining_death():
            future = self._executor.submit(_run, task, *arguments)

        def result() -> T:
            with _explaining_death():
                return future.result()

        return result


@contextmanager
def second_process(open_log: Callable[[], Log]) -> Iterator[SecondProcess]:
    """Forks, which saves importing everything again. Enter it before any thread is started.

    The process is killed when the block ends, even in the middle of a task.
    """
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, context, _set_up, (open_log,)) as executor:
        with terminal_signals_blocked(), _explaining_death():
            pid = executor.submit(os.getpid).result()  # the first task makes it fork
        try:
            yield SecondProcess(executor)
        finally:
            for child in multiprocessing.active_children():
                if child.pid == pid:
                    child.kill()


@contextmanager
def _explaining_death() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise SecondProcessDied from None


def _set_up(open_log: Callable[[], Log]) -> None:
    global _log
    exit_with_parent()
    _log = open_log()


def _run(task: Callable[..., T], *arguments: Any) -> T:
    try:
        return task(_log, *arguments)
    except StoreError as error:
        # A subclass with arguments of its own cannot be unpickled, which would look like a death.
        raise StoreError(str(error)) from error
