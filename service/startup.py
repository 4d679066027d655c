"""Opening a casino: every check that must pass before anything is served."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from redis import RedisError, ResponseError

from events.errors import LogDamaged, explained, raise_if_unavailable
from events.recovery.fence import Fence, HalfRestored
from events.redis.durability import DURABLE
from events.store import Store
from service.house import House
from service.settings import SetupError
from service.settings.config import Config
from service.settings.store import StoreSettings
from service.signing.keyring import Keyring
from service.signing.retirement import load_retirements
from service.storage.archive_location import object_store_of
from service.storage.high_water_marks import (
    drop_other_high_water_marks,
    has_served,
    inherit_high_water_mark,
)
from service.storage.private_redis import PrivateRedis, url_of


def connect_store(config: Config) -> Store:
    """Connects, and checks that Redis responds and is durable, without writing to it."""
    settings = config.store
    store = _store(config)
    try:
        if not store.check_durable():
            needed = ", ".join(f"{name} {value}" for name, value in DURABLE.items())
            structlog.get_logger().warning(
                "Redis does not allow CONFIG or INFO, so its durability could not be confirmed",
                needed=needed,
            )
    except RedisError as error:
        advice = "Check" if settings.redis_url else "Run `redfelt up`, or set"
        raise SetupError(
            f"Redis cannot be used: {explained(error).rstrip('.')}. {advice} REDFELT_REDIS_URL."
        ) from None
    return store


def open_house(config: Config, *, create: bool = False) -> House:
    """Opens the casino for a long-running process, and first recovers from any data loss."""
    config.check()
    house = _checked_house(config, create)
    if house.tlog.policy:  # reading it refuses a bad file
        from service.witnesses.cosigning import witness_updaters  # httpcore is slow to import

        witness_updaters(house.tlog)  # refuses a witness with no usable URL
    house.recovery.finish_if_needed()
    return house


def _checked_house(config: Config, create: bool, afresh: bool = False) -> House:
    """With `create`, a store that is still empty gets new secrets if it has none."""
    settings = config.store
    path, store = settings.secrets_path, connect_store(config)
    served = has_served(settings)  # asked first, since another process may be making the casino
    first_key, fence = store.first_key_id(), Fence(store).state()
    if fence.restoring:
        raise HalfRestored
    # Before `open`: while the store has no format, it refuses running processes' writes too.
    if served and first_key is None and not afresh:
        raise _lost_store(settings, "The store is empty")
    store.open()
    if first_key and not path.exists():
        raise SetupError(
            f"This casino's secrets file is missing from {path}. Put it back, or point "
            "REDFELT_SECRETS_FILE at it: open rounds cannot be dealt without it."
        )
    keyring = Keyring.create(path) if create and not path.exists() else Keyring(path)
    if first_key is None:
        store.set_first_key_id(keyring.ids[0])
    if store.first_key_id() not in keyring.ids:
        raise SetupError(f"{path} holds another casino's secrets. Use this store's own file.")
    house = House(store, keyring, config)
    try:
        load_retirements(house.log, keyring)
    except (LogDamaged, ResponseError, ValueError) as error:
        raise_if_unavailable(error)  # `redfelt audit` and `recover` must open a damaged store
    high_water_mark = house.recovery.high_water_mark
    if served and first_key is None:
        high_water_mark.forget()
        drop_other_high_water_marks(settings)
    elif fence.position:
        inherit_high_water_mark(high_water_mark, settings, fence.epoch)
    return house


def _lost_store(settings: StoreSettings, finding: str) -> SetupError:
    advice = "Check REDFELT_REDIS_URL, put" if settings.redis_url else "Put"
    return SetupError(
        f"{finding}, but {settings.folder} has served a casino in the namespace "
        f"{settings.namespace}. Nothing was changed. {advice} Redis's files back, or run `redfelt "
        "restore FILE`. To give up that casino and begin a new one, run `redfelt init --afresh`."
    )


def require_redis_files(private: PrivateRedis, settings: StoreSettings) -> None:
    """Refuses to start Redis if its files are lost, as it would put empty ones in their place."""
    private.require_manifest()
    if has_served(settings) and not private.manifest.exists():
        raise _lost_store(settings, f"Redis's data is missing from {private.manifest.parent}")


@contextmanager
def running_redis(
    config: Config, *, create: bool = False, afresh: bool = False
) -> Iterator[PrivateRedis | None]:
    """Keeps the private Redis running for the block, unless the casino has its own.

    With `afresh` it may start empty in a folder that has served a casino.
    """
    settings = config.store
    if settings.redis_url:
        yield None
        return
    private = PrivateRedis(settings)
    if not afresh:
        require_redis_files(private, settings)
    if not create and not private.folder.exists():
        raise SetupError(
            f"There is no casino in {settings.folder}. Give its --data-dir, set "
            "REDFELT_REDIS_URL, or start a new one with `redfelt up`."
        )
    with private.running():
        yield private


@contextmanager
def visit(config: Config, *, create: bool = False, afresh: bool = False) -> Iterator[House]:
    """Opens the casino for one command, whether or not `redfelt up` is running.

    It recovers from a loss only once it runs a command, so an audit sees the store as it is.
    """
    with running_redis(config, create=create, afresh=afresh):
        house = _checked_house(config, create, afresh)
        house.recovery.waits_until_done = True
        try:
            yield house
        finally:
            house.store.close()


def reopen_house(config: Config) -> House:
    """Opens the casino without checks, which the parent process has made. Redis may be down."""
    secrets_path = config.store.secrets_path
    return House(_store(config), Keyring(secrets_path), config)


def _store(config: Config) -> Store:
    settings = config.store
    object_store = object_store_of(config.archive, settings)
    return Store(url_of(settings), settings.namespace, object_store)
