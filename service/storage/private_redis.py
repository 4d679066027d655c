"""The durable Redis that Redfelt keeps for itself under the data folder.

Any command may start it, and the last one to finish stops it.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from urllib.parse import quote

from redis import BusyLoadingError, ConnectionError, RedisError, TimeoutError

from events.durability import DURABLE
from events.store import Store
from service.settings import SetupError, StoreSettings

MAX_SOCKET_PATH = 100
START_TIMEOUT_S = 30  # to start listening; loading a large log may then take as long as it needs
STOP_TIMEOUT_S = 30


def find_server(named: str | None = None) -> str:
    """A virtual environment's own server was put there on purpose, so it beats the PATH's."""
    named = named or os.environ.get("REDFELT_REDIS_SERVER")
    places = [os.environ.get("PATH", ""), str(Path(sys.prefix, "bin"))]
    if sys.prefix != sys.base_prefix and not named:
        places.reverse()
    for place, name in product(places, [named] if named else ["redis-server", "valkey-server"]):
        if found := shutil.which(name, path=place):
            return found
    raise SetupError(
        f"There is no {named or 'redis-server or valkey-server'} program. Install Redis 7.0 or "
        "later (`apt install redis-server`, `brew install redis`), or set REDFELT_REDIS_URL."
    )


class PrivateRedis:
    def __init__(self, settings: StoreSettings) -> None:
        self.folder = settings.folder / "redis"
        self._program = settings.redis_server
        self._socket = _socket_path(self.folder)
        self.url = f"unix://{quote(str(self._socket))}"
        self._store = Store(self.url, settings.namespace)
        self._process: subprocess.Popen[bytes] | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with (self.folder / "users.lock").open("w") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            self.ensure()
            try:
                yield
            finally:
                with suppress(BlockingIOError):
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._stop()

    def ensure(self) -> None:
        """Start the server unless it is running, and wait until it has loaded its data."""
        if self._process:
            self._process.poll()
        with (self.folder / "start.lock").open("w") as starting:
            fcntl.flock(starting, fcntl.LOCK_EX)
            if not self.is_running():
                self._start()
                self._await_answer()

    def is_running(self) -> bool:
        """The server holds a lock for life. A ping would miss a frozen one that has the files."""
        with (self.folder / "server.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def _start(self) -> None:
        options = DURABLE | {
            "port": "0",
            "unixsocket": str(self._socket),
            "unixsocketperm": "600",
            "dir": str(self.folder),
            "pidfile": "redis.pid",
            "logfile": "redis.log",
            "save": "",
        }
        command = [find_server(self._program)]
        command += [word for name, value in options.items() for word in (f"--{name}", value)]
        quiet = subprocess.DEVNULL
        with (self.folder / "server.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._process = subprocess.Popen(
                command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=[lock.fileno()]
            )

    def _await_answer(self) -> None:
        give_up = time.monotonic() + START_TIMEOUT_S
        while self.is_running() and time.monotonic() < give_up:
            try:
                self._store.call("PING")
                return
            except BusyLoadingError:
                give_up = time.monotonic() + START_TIMEOUT_S
            except (ConnectionError, TimeoutError):
                pass
            time.sleep(0.02)
        raise SetupError(f"The private Redis did not start. See {self.folder / 'redis.log'}.")

    def _stop(self) -> None:
        with suppress(RedisError):
            self._store.call("SHUTDOWN")
        give_up = time.monotonic() + STOP_TIMEOUT_S
        while self.is_running() and time.monotonic() < give_up:
            time.sleep(0.01)
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)


def url_of(chosen: StoreSettings) -> str:
    return chosen.redis_url or PrivateRedis(chosen).url


def _socket_path(folder: Path) -> Path:
    """In the folder, unless that is longer than a socket's name may be."""
    if len(os.fsencode(folder / "redis.sock")) <= MAX_SOCKET_PATH:
        return folder / "redis.sock"
    # Not TMPDIR, which can differ between two commands that must find the same socket.
    short = Path("/tmp", f"redfelt-{os.getuid()}")
    short.mkdir(mode=0o700, exist_ok=True)
    if short.lstat().st_uid != os.getuid():
        raise SetupError(f"{short} belongs to another user. Use a shorter --data-dir.")
    return short / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.sock"
