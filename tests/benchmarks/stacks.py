"""Redfelt, the peer and the ceiling as running servers, each new and empty."""

import http.client
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from service.api.server.gunicorn import gunicorn_command, listen
from service.settings import read
from service.settings.api import ServerSettings
from service.settings.store import StoreSettings
from service.storage.private_redis import PrivateRedis
from tests.benchmarks.machine import Failed, process, require_alive, scratch, wait_for
from tests.benchmarks.peer.application import RedDog
from tests.benchmarks.peer.stores import STORES
from tests.running import Up, clean_environ, free_port

HOST = "127.0.0.1"
CHIPS = 10**9
# Raised, not off, so that every request is still counted.
RATE_LIMITS = {f"REDFELT_{name}RATE_LIMIT": "1000000" for name in ("PLAYER_", "KEY_", "ADDRESS_")}


@dataclass
class Server:
    port: int
    operator_key: str | None = None
    environ: dict = field(default_factory=dict)

    def call(self, method, path, token=None, body=None):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        if path.endswith("/buy-ins"):
            headers["Idempotency-Key"] = "first"
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=60)) as connection:
            connection.request(method, path, body and json.dumps(body), headers if token else {})
            response = connection.getresponse()
            answer = response.read()
        if response.status >= 300:
            raise Failed(f"{method} {path} gave {response.status}: {answer[:500]!r}")
        return json.loads(answer)

    def is_ready(self):
        try:
            self.call("GET", "/readyz")
        except (OSError, Failed):
            return False
        return True

    def seat(self, tables, seats, **settings):
        """Opens full tables, and gives the players' tokens by table."""
        return self.open_tables("t", tables, seats, seated=True, **settings)

    def open_tables(self, prefix, tables, seats, seated=False, **settings):
        """Opens tables, each with its players funded, and gives their tokens by table."""
        names = [f"{prefix}{number}" for number in range(tables)]
        if not self.operator_key:
            return {name: ["0" * 70] * seats for name in names}
        with ThreadPoolExecutor(4) as pool:
            tokens = pool.map(lambda name: self._open(name, seats, seated, settings), names)
            return dict(zip(names, tokens, strict=True))

    def _open(self, table, seats, seated, settings):
        key, tokens = self.operator_key, []
        body = {"id": table, "game": "red_dog", "currency": "EUR", "settings": settings}
        self.call("POST", "/v1/tables", key, body)
        for player in (f"{table}-{seat}" for seat in range(seats)):
            deposit = {"reference": player, "currency": "EUR", "amount": CHIPS}
            self.call("POST", f"/v1/players/{player}/deposits", key, deposit)
            session = self.call("POST", f"/v1/players/{player}/sessions", key, {"name": player})
            tokens.append(session["token"])
            if seated:
                self.call("POST", f"/v1/tables/{table}/buy-ins", tokens[-1], {"amount": CHIPS})
        return tokens


def _web_settings(options):
    """Empty leaves the count of API processes to Redfelt."""
    return {"REDFELT_WEB_WORKERS": str(options.web_workers or "")}


@contextmanager
def redfelt(options, **more):
    settings = RATE_LIMITS | _web_settings(options) | more
    with scratch(options) as folder, Up(folder / "casino", **settings) as up:
        yield Server(int(up.port), up.operator_key, {"REDFELT_DATA_DIR": str(up.folder)})
        if "A process died" in (output := up.output.read_text()):
            raise Failed(f"One of Redfelt's processes died:\n{output[-2000:]}")


@contextmanager
def ceiling(options):
    with scratch(options) as folder, listen(HOST, 0) as listener:
        redis = PrivateRedis(StoreSettings(data_dir=str(folder)))
        chosen = read(ServerSettings, _web_settings(options))
        command = gunicorn_command(chosen, listener, "tests.benchmarks.ceiling:application()")
        how = {"env": clean_environ(CEILING_REDIS_URL=redis.url), "pass_fds": [listener.fileno()]}
        with redis.running(), process(command, folder / "api.out", **how) as api:
            server = Server(listener.getsockname()[1])
            wait_for(server.is_ready, api)
            yield server


class Serving(NamedTuple):
    """How the peer is served, written such as `granian:1:4`."""

    server: str
    workers: int
    threads: int

    @classmethod
    def parse(cls, text):
        server, workers, threads = text.split(":")
        if server not in ("granian", "gunicorn") or min(int(workers), int(threads)) < 1:
            raise ValueError(text)
        return cls(server, int(workers), int(threads))

    def __str__(self):
        return f"{self.server}:{self.workers}:{self.threads}"

    def command(self, port):
        app = "tests.benchmarks.peer.web:application"
        if self.server == "granian":
            own = ["--interface=wsgi", "--http=1", "--no-ws", f"--host={HOST}", f"--port={port}"]
            own += [f"--blocking-threads={self.threads}", "--factory", app]
        else:
            own = [f"--bind={HOST}:{port}", "--worker-class=gthread", f"--threads={self.threads}"]
            own += ["--keep-alive=75", "--no-control-socket", f"{app}()"]
        shared = [f"--workers={self.workers}", "--log-level=warning"]
        return [sys.executable, "-m", self.server, *shared, *own]


def servings(store):
    """The ways worth trying. SQLite has one writer at a time, so it wants few threads."""
    cores = max(2, min(os.cpu_count() or 1, 8))
    few, many = (1, 4) if store == "sqlite" else (2, 8)
    granian = [(1, few), (1, many), (cores, few), (cores, many), (cores + 1, few)]
    gunicorn = [(1, many), (cores, many)]
    return [Serving("granian", *g) for g in granian] + [Serving("gunicorn", *g) for g in gunicorn]


@contextmanager
def peer(options, store, serving, encoder="marshmallow"):
    with scratch(options) as folder, STORES[store](folder) as settings:
        RedDog(settings).close()  # makes its tables, which the workers would race to do
        # A lone writer's cache is always current.
        forward = "n" if serving.workers == 1 else "y"
        env = clean_environ(**settings, PEER_ENCODER=encoder, AGGREGATE_CACHE_FASTFORWARD=forward)
        for_api = env | {"CREATE_TABLE": "n"}
        server = Server(free_port(), settings["PEER_SECRET"])
        follow = [sys.executable, "-m", "tests.benchmarks.peer.projection"]
        with (
            process(serving.command(server.port), folder / "api.out", env=for_api) as api,
            process(follow, folder / "projector.out", env=env) as projector,
        ):
            wait_for(server.is_ready, api)
            try:
                yield server
            finally:
                require_alive(api)
            require_alive(projector)
