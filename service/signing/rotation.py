"""Changing the master key. A new one is used only once every live process holds it."""

import fcntl
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from events.store import Store
from service.process.heartbeat import Process, live_processes
from service.settings import SetupError
from service.signing.keyring import Keyring

POLL_S = 0.1


def require_keys(store: Store, keyring: Keyring) -> None:
    """Raises `KeyMissing` if this machine lacks a key in use, as after a missed rotation."""
    for key_id in store.call("SMEMBERS", _in_use_key(store)):
        keyring.require(key_id.decode())


def note_in_use(store: Store, *key_ids: str) -> None:
    store.call("SADD", _in_use_key(store), *key_ids)


def rotate(store: Store, keyring: Keyring, wait_s: float) -> list[Process]:
    """Switches to a new key. If processes still lack it after `wait_s`, returns them instead."""
    with rotation_lock(keyring.path):
        require_keys(store, keyring)  # or two files would each have a key that the other lacks
        key_id = keyring.add_next()
        if behind := _wait_until_none(store, lambda each: _lacks(each, keyring, key_id), wait_s):
            return behind
        note_in_use(store, key_id)
        keyring.use_next()
    return []


def still_using(store: Store, key_id: str, wait_s: float) -> list[Process]:
    """Waits for the live processes to stop using a key, and returns those that have not."""
    return _wait_until_none(store, lambda process: process.current_key_id == key_id, wait_s)


def _wait_until_none(
    store: Store, is_behind: Callable[[Process], bool], wait_s: float
) -> list[Process]:
    """Waits until no live process is behind. After `wait_s`, returns those that still are."""
    give_up = time.monotonic() + wait_s
    while True:
        behind = list(filter(is_behind, live_processes(store)))
        if not behind or time.monotonic() >= give_up:
            return behind
        time.sleep(POLL_S)


def _lacks(process: Process, keyring: Keyring, key_id: str) -> bool:
    """Whether a process lacks a key. One that reads this same file reloads it when it must."""
    here = (socket.gethostname(), str(keyring.path.resolve()))
    return key_id not in process.key_ids and (process.host, process.secrets_file) != here


def _in_use_key(store: Store) -> str:
    return store.key("master_key_ids")


@contextmanager
def rotation_lock(path: Path) -> Iterator[None]:
    """Locks the file's folder, since the file itself is replaced."""
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(f"Another rotation of {path} is under way.") from None
        yield
    finally:
        os.close(folder)
