"""Keeps the child processes and the private Redis running, until a signal says to stop."""

import ctypes
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import structlog

from service.process.disks import space_at
from service.settings import SetupError
from service.settings.store import StoreSettings
from service.startup import require_redis_files
from service.storage.private_redis import PrivateRedis

WATCH_S = 0.1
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


def supervise(
    children: list[Child], redis: PrivateRedis | None, store: StoreSettings, stop: threading.Event
) -> Iterator[None]:
    """Restarts whatever has died, and yields after each pass, until `stop` is set."""
    while not stop.is_set():
        try:
            if redis:
                _keep_redis_running(redis, store)
        except (SetupError, OSError) as error:
            structlog.get_logger().error(str(error))
            stop.wait(1)
        for child in children:
            if not stop.is_set():  # Ctrl-C reaches the children too, and that is no death
                child.keep_running()
        yield
        stop.wait(WATCH_S)


def _keep_redis_running(redis: PrivateRedis, store: StoreSettings) -> None:
    if not redis.is_running():
        disk_full = space_at(store.folder).is_full
        structlog.get_logger().error("A process died", process="redis", disk_full=disk_full)
    elif not redis.socket.exists():
        structlog.get_logger().error("Redis's socket is gone", socket=str(redis.socket))
    else:
        return
    require_redis_files(redis, store)
    redis.ensure()


def stop_all(children: Sequence[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    give_up = time.monotonic() + STOP_TIMEOUT_S
    for child in children:
        child.await_end(give_up)


def _die_with_parent() -> None:
    """Has the kernel stop this child when its parent dies, so that it frees the port."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
