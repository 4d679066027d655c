"""A casino of real processes on loopback: Redis, APIs and workers, with a proxy before Redis."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from events.redis.durability import DURABLE
from service.settings.config import Config
from service.startup import open_house
from service.storage.private_redis import find_server
from tests.drills.launcher import SKEW
from tests.drills.proxy import Proxy, is_commit
from tests.drills.room import Room
from tests.drills.wire import Route
from tests.running import REDFELT, ROOT, clean_environ, eventually, free_port

LAUNCHER = [sys.executable, "-m", "tests.drills.launcher"]
COULD_NOT_RUN = 2  # as when Redis is away at the start
COMMAND_S = 180


def finish(process, timeout_s=COMMAND_S):
    """Waits for a command, and gives its status and output."""
    output, errors = process.communicate(timeout=timeout_s)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


class Part:
    """A process group, started again whenever it ends. A fault holds `busy` while it lasts."""

    def __init__(self, folder, name, command, environ, port=None):
        self.name, self.port, self.busy, self.crashes = name, port, threading.Lock(), []
        self.output, self._clock = folder / f"{name}.out", folder / f"{name}.clock"
        self._clock.write_bytes(SKEW.pack(0))
        self._command, self._environ = command, environ | {"DRILL_CLOCK": str(self._clock)}
        self._process, self._changing = None, threading.RLock()

    def start(self, *flags):
        """The flags are for this run only."""
        with self._changing, self.output.open("a") as output:
            self._process = subprocess.Popen(
                [*self._command, *flags],
                env=self._environ,
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def revive(self):
        with self._changing:
            if self._process and (status := self._process.poll()) is not None:
                self.crashes += [] if status == COULD_NOT_RUN else [status]
                self.start()

    def signal(self, number):
        with self._changing, suppress(ProcessLookupError):
            if self._process:
                os.killpg(self._process.pid, number)

    def kill(self):
        with self._changing:
            self.signal(signal.SIGKILL)
            if self._process:
                self._process.wait()
            self._process = None

    def set_clock(self, skew_ms):
        with self._clock.open("r+b") as file:
            file.write(SKEW.pack(skew_ms))


class Rig:
    """`workers` has the words after `redfelt-worker` for each worker process.

    It has one Redis. A subclass replaces `_start_redis` to play on something else.
    """

    def __init__(self, folder, apis, workers, bugs=(), settings=()):
        self.folder, self._apis, self._workers, self._bugs = folder, apis, workers, bugs
        self.environ = clean_environ(
            REDFELT_DATA_DIR=str(folder / "casino"),
            REDFELT_WEB_WORKERS="1",
            REDFELT_JOB_LEASE_MS="2000",
            **dict(settings),
        )
        self.redis, self.parts, self.proxies = None, [], []

    @staticmethod
    def lacking():
        """Why this machine cannot run the rig, if it cannot."""
        return ""

    @contextmanager
    def running(self):
        with ExitStack() as self._stack:
            url_for_parts = self._start_redis()
            self.house = open_house(Config(self.environ), create=True)
            self._stack.callback(self.house.store.close)
            self._start_redfelt(url_for_parts)
            ended = threading.Event()
            keeper = threading.Thread(target=self._keep, args=(ended,))
            keeper.start()
            self._stack.callback(keeper.join)
            self._stack.callback(ended.set)
            for api in self.apis:
                eventually(lambda api=api: self.answers(api))
            yield self

    def room(self, seed):
        return Room(self.house, seed)

    def command(self, *words, **settings):
        """Starts a `redfelt` command, which is killed with the rig if it is still running."""
        process = subprocess.Popen(
            [*REDFELT, *map(str, words)],
            env=self.environ | self._environ_of("command") | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def redfelt(self, *words, **settings):
        """Runs a `redfelt` command to its end."""
        return finish(self.command(*words, **settings))

    def answers(self, part):
        """A worker has no door to knock at."""
        with suppress(RedisError, OSError, HTTPException):
            if part is self.redis:
                return self.admin.ping()
            if part not in self.apis:
                return True
            with closing(HTTPConnection("127.0.0.1", part.port, timeout=5)) as http:
                http.request("GET", "/healthz")
                return http.getresponse().status == 200
        return False

    def _start_redis(self, prefix=(), folder=None):
        """Sets the URL in `environ`, and gives the one that the APIs and workers use."""
        port, folder = free_port(), folder or self.folder
        options = DURABLE | {"bind": "127.0.0.1", "port": port, "dir": folder, "save": ""}
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        self.redis = self._start("redis", [*prefix, find_server(), *words], clean_environ(), port)
        self.admin = Redis("127.0.0.1", port, socket_timeout=10, retry=Retry(NoBackoff(), 0))
        self._stack.callback(self.admin.close)
        eventually(lambda: self.answers(self.redis))
        self.environ["REDFELT_REDIS_URL"] = f"redis://127.0.0.1:{port}"
        self.to_redis = self._proxy(self.redis, is_commit)
        return f"redis://127.0.0.1:{self.to_redis.port}"

    def _environ_of(self, name):
        """Further variables for one process."""
        return {}

    def _start_redfelt(self, url):
        environ = self.environ | {"REDFELT_REDIS_URL": url, "DRILL_BUGS": " ".join(self._bugs)}
        self.apis, self.to_apis = [], []
        for number in range(1, self._apis + 1):
            port = free_port()
            command = [*LAUNCHER, "serve", "--host", "127.0.0.1", "--port", str(port)]
            self.apis.append(self._start(f"api-{number}", command, environ, port))
            self.to_apis.append(Route(port))
        self.workers = [
            self._start(f"{'+'.join(words)}-{number}", [*LAUNCHER, *words], environ)
            for number, words in enumerate(self._workers, start=1)
        ]

    def _start(self, name, command, environ, port=None):
        part = Part(self.folder, name, command, environ | self._environ_of(name), port)
        self.parts.append(part)
        self._stack.callback(part.kill)
        part.start()
        return part

    def _proxy(self, part, worth_losing):
        self.proxies.append(self._stack.enter_context(closing(Proxy(part.port, worth_losing))))
        return self.proxies[-1]

    def _keep(self, ended):
        while not ended.wait(0.2):
            for part in self.parts:
                part.revive()
