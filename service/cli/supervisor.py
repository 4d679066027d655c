"""Keeps child processes running until a signal says to stop."""

import ctypes
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import structlog

RESTART_PAUSE_S = 1.0  # between starts of a child that keeps dying
STOP_TIMEOUT_S = 15
_PR_SET_PDEATHSIG = 1


class Child:
    def __init__(
        self, name: str, command: list[str], environ: Mapping[str, str], fds: Sequence[int] = ()
    ) -> None:
        self.name = name
        self._command, self._environ, self._fds = command, environ, fds
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at = 0.0
        self.deaths = 0

    def keep_running(self) -> None:
        if self._process and self._process.poll() is not None:
            status, self._process = self._process.returncode, None
            self.deaths += 1
            structlog.get_logger().error("A process died", process=self.name, status=status)
        if not self._process and time.monotonic() - self._started_at >= RESTART_PAUSE_S:
            self._started_at = time.monotonic()
            self._process = subprocess.Popen(
                self._command,
                env=self._environ,
                pass_fds=self._fds,
                stdin=subprocess.DEVNULL,
                preexec_fn=_die_with_parent if sys.platform == "linux" else None,
            )

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def await_end(self, give_up: float) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0, give_up - time.monotonic()))
            self._process.kill()
            self._process.wait()


def stop_all(children: Sequence[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    give_up = time.monotonic() + STOP_TIMEOUT_S
    for child in children:
        child.await_end(give_up)


def _die_with_parent() -> None:
    """Or a child would keep the port after `kill -9` of its parent."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
