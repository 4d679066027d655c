"""How the store can fail."""

from redis import RedisError


class StoreError(Exception):
    """The message says what is wrong and what to do."""


class LogDamaged(StoreError):
    """A commit is missing, unreadable, or not the one that its hash promises."""


class ReadModelsDamaged(StoreError):
    def __init__(self, detail: str) -> None:
        super().__init__(f"{detail} Run `redfelt rebuild`.")


STORE_FAILURES = (RedisError, StoreError)
