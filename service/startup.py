"""Opening a casino: every check that must pass before anything is served."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

import structlog
from redis import RedisError

from events.durability import DURABLE, check_durable
from events.fence import Fence, HalfRestored
from events.store import Store
from service import settings
from service.house import House
from service.master_keys.keyring import Keyring
from service.settings import SetupError, StoreSettings
from service.storage.private_redis import PrivateRedis, url_of
from service.storage.shelving import ArchiveSettings, shelf_of


def open_store(environ: Mapping[str, str]) -> Store:
    """A store that is already running."""
    chosen = settings.read(StoreSettings, environ)
    store = _store(environ)
    try:
        if not check_durable(store):
            needed = ", ".join(f"{name} {value}" for name, value in DURABLE.items())
            structlog.get_logger().warning(
                "Redis does not allow CONFIG, so its durability could not be checked", needed=needed
            )
        store.open()
    except RedisError as error:
        advice = "Check" if chosen.redis_url else "Run `redfelt up`, or set"
        raise SetupError(
            f"Redis cannot be used: {str(error).rstrip('.')}. {advice} REDFELT_REDIS_URL."
        ) from None
    return store


def open_house(environ: Mapping[str, str], *, create: bool = False) -> House:
    """For a process that serves: if the log has lost its tail, it recovers first."""
    house = _checked_house(environ, create)
    house.recovery.finish_if_needed()
    return house


def _checked_house(environ: Mapping[str, str], create: bool) -> House:
    """With `create`, a store that is still empty gets new secrets if it has none."""
    for kind in settings.declared():
        settings.read(kind, environ)
    path = settings.read(StoreSettings, environ).secrets_path
    store = open_store(environ)
    if Fence(store).standing().restoring:
        raise HalfRestored
    meta = store.key("meta")
    first_key = store.call("HGET", meta, "first_key")
    if first_key and not path.exists():
        raise SetupError(
            f"This casino's secrets file is missing from {path}. Put it back, or point "
            "REDFELT_SECRETS_FILE at it: open rounds cannot be dealt without it."
        )
    keyring = Keyring.create(path) if create and not path.exists() else Keyring(path)
    if first_key is None:
        store.call("HSETNX", meta, "first_key", keyring.ids[0])
    if store.call("HGET", meta, "first_key").decode() not in keyring.ids:
        raise SetupError(f"{path} holds another casino's secrets. Use this store's own file.")
    house = House(store, keyring, environ)
    marks = house.recovery.marks
    if first_key is None and (seen := marks.highest().position):
        structlog.get_logger().warning(
            "The store is empty, though this machine has seen a log there. If that was lost, "
            "restore a backup into an empty store",
            position=seen,
        )
        marks.forget()
    return house


@contextmanager
def running_redis(environ: Mapping[str, str], *, create: bool = False) -> Iterator[None]:
    """Keep the private Redis running for the block, unless the casino has its own."""
    chosen = settings.read(StoreSettings, environ)
    with ExitStack() as stack:
        if not chosen.redis_url:
            private = PrivateRedis(chosen)
            if not create and not private.folder.exists():
                raise SetupError(
                    f"There is no casino in {chosen.folder}. Give its --data-dir, set "
                    "REDFELT_REDIS_URL, or start a new one with `redfelt up`."
                )
            stack.enter_context(private.running())
        yield


@contextmanager
def visit(environ: Mapping[str, str], *, create: bool = False) -> Iterator[House]:
    """The casino for one command, whether or not `redfelt up` is running.

    It recovers from a loss only once it runs a command, so an audit sees the store as it is.
    """
    with running_redis(environ, create=create):
        house = _checked_house(environ, create)
        try:
            yield house
        finally:
            house.store.close()


def reopen_house(environ: Mapping[str, str]) -> House:
    """For a process whose parent made the checks. It starts even while Redis is away."""
    secrets_path = settings.read(StoreSettings, environ).secrets_path
    return House(_store(environ), Keyring(secrets_path), environ)


def _store(environ: Mapping[str, str]) -> Store:
    chosen = settings.read(StoreSettings, environ)
    shelf = shelf_of(settings.read(ArchiveSettings, environ), chosen)
    return Store(url_of(chosen), chosen.namespace, shelf)
