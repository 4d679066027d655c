"""One casino's keys in one Redis."""

from functools import cache
from importlib import resources
from typing import Any

from redis import BlockingConnectionPool, Redis
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.connection import parse_url
from redis.retry import Retry

from events.errors import StoreError

FORMAT = 1

TIMEOUT_S = 3.0
MAX_BLOCK_MS = 1000  # a blocking read must end well within the socket timeout
MAX_CONNECTIONS = 64


class Store:
    def __init__(self, url: str, namespace: str) -> None:
        self.namespace = namespace
        self.redis = _connect(url)
        self._scripts: dict[str, Script] = {}

    def key(self, name: str) -> str:
        """The namespace is the hash tag, so one script can touch any of a casino's keys."""
        return f"{{{self.namespace}}}:{name}"

    def call(self, *command: Any) -> Any:
        return self.redis.execute_command(*command)  # type: ignore[no-untyped-call]

    def run(self, script: str, keys: list[str], args: list[Any]) -> Any:
        """Run `lua/<script>.lua`, loading it again if a restart or failover has lost it."""
        if script not in self._scripts:
            self._scripts[script] = self.redis.register_script(_source(script))
        return self._scripts[script](keys, args)

    def keys(self, prefix: str) -> list[str]:
        found = self.redis.scan_iter(match=self.key(prefix) + "*", count=1000)
        return [key.decode() for key in found]

    def open(self) -> None:
        """Mark a new store with our format, and refuse one that a later version wrote."""
        meta = self.key("meta")
        if self.call("HGET", meta, "format") is None:
            self.call("HSETNX", meta, "format", FORMAT)
        found = int(self.call("HGET", meta, "format"))
        if found > FORMAT:
            raise StoreError(
                f"The store has format {found}, and this Redfelt reads up to {FORMAT}. Upgrade it."
            )

    def close(self) -> None:
        self.redis.connection_pool.disconnect()


def _connect(url: str) -> Redis:
    try:
        # Not `from_url`, where an option in the URL would beat ours.
        options: dict[str, Any] = parse_url(url) | {  # type: ignore[no-untyped-call]
            "max_connections": MAX_CONNECTIONS,
            "timeout": TIMEOUT_S,
            "socket_timeout": TIMEOUT_S,
            "socket_connect_timeout": TIMEOUT_S,
            # A command sent again after a timeout can be applied twice.
            "retry": Retry(NoBackoff(), 0),
            # Reply shapes differ by protocol.
            "protocol": 2,
            "decode_responses": False,
        }
        pool = BlockingConnectionPool(**options)  # type: ignore[no-untyped-call]
        pool.connection_class(**pool.connection_kwargs)  # an unknown option fails here, not later
    except (TypeError, ValueError) as error:
        raise StoreError(f"The Redis URL is not usable: {error}") from error
    client = Redis(connection_pool=pool)
    for command in ("XRANGE", "XREAD"):
        client.set_response_callback(command, lambda reply, **_: reply)
    return client


@cache
def _source(script: str) -> str:
    folder = resources.files("events") / "lua"
    return (folder / "shared.lua").read_text() + (folder / f"{script}.lua").read_text()
