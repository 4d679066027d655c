"""Redis's defaults lose data, so its settings are checked before anything is written."""

from typing import TYPE_CHECKING

from redis import ResponseError

from events.errors import StoreError
from events.location import CLUSTER

if TYPE_CHECKING:
    from events.store import Store

DURABLE = {
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
    "maxmemory-policy": "noeviction",
}
MIN_MAJOR_VERSION = 7


def check_durable(store: "Store") -> bool:
    """Refuse a Redis that could lose data. False means that it would not let us look."""
    try:
        server = store.redis.info("server")
        mode = server.get("redis_mode") or server.get("server_mode")  # the second is Valkey's
        if mode == "sentinel" or (mode == CLUSTER and store.location.setup != CLUSTER):
            raise StoreError(f"That address is in {mode} mode. Use a redis+{mode}:// URL.")
        version = str(server["redis_version"])
        if int(version.partition(".")[0]) < MIN_MAJOR_VERSION:
            raise StoreError(f"Redis {version} is too old. Use Redis 7.0 or later, or Valkey.")
        found = {name: store.redis.config_get(name).get(name) for name in DURABLE}
    except ResponseError:
        return False
    wrong = [
        f"`{name} {needed}` (it is `{found[name]}`)"
        for name, needed in DURABLE.items()
        if found[name] != needed
    ]
    if wrong:
        raise StoreError(
            f"This Redis could lose data. Set {', '.join(wrong)} in its configuration."
        )
    return True
