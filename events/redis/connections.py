"""redis-py, with the defaults that are unsafe for money turned off."""

from typing import Any, TypeVar

import hiredis
from redis import BlockingConnectionPool, Connection, Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from events.redis.url import BadUrl

TIMEOUT_S = 3.0
MAX_CONNECTIONS = 64

R = TypeVar("R", bound=Redis)


class CommandPacker:
    """Has hiredis encode a command's arguments. redis-py would first encode each one in Python."""

    def pack(self, name: str | bytes, *arguments: Any) -> list[bytes]:
        try:
            return [hiredis.pack_command((*name.split(), *arguments))]  # as in `SCRIPT LOAD`
        except TypeError:  # redis-py takes a few more types, and has its own error for the rest
            return list(Connection().pack_command(name, *arguments))  # type: ignore[no-untyped-call]


def connect(client_class: type[R], options: dict[str, Any], timeout_s: float | None = None) -> R:
    """Makes a client. It avoids `from_url`, where an option in the URL would override ours."""
    timeout_s = timeout_s or TIMEOUT_S
    options = options | {
        "max_connections": MAX_CONNECTIONS,
        "timeout": timeout_s,
        "socket_timeout": timeout_s,
        "socket_connect_timeout": timeout_s,
        # A command sent again after a timeout can be applied twice.
        "retry": Retry(NoBackoff(), 0),
        # Reply shapes differ by protocol.
        "protocol": 2,
        "decode_responses": False,
        "command_packer": CommandPacker(),
    }
    try:
        # The ordinary pool raises when it is full.
        pool = BlockingConnectionPool(**options)  # type: ignore[no-untyped-call]
        pool.connection_class(**pool.connection_kwargs)  # an unknown option fails here, not later
    except Exception:
        raise BadUrl(
            "an option is unknown or has a wrong value. The usual ones are confirmations, "
            "sentinel_username, sentinel_password, ssl_ca_certs, ssl_certfile and ssl_keyfile"
        ) from None
    client = client_class(connection_pool=pool)
    for command in ("XRANGE", "XREAD"):
        client.set_response_callback(command, lambda reply, **_: reply)  # we parse these ourselves
    return client
