"""Idempotency records. Only an append stores one."""

from events.store import Store

MEMOS = "memo:"


def stored_memo(store: Store, key: str) -> bytes | None:
    found: bytes | None = store.call("GET", store.key(MEMOS + key))
    return found
