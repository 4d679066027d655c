"""The master keys. They live in a file, never in Redis, so the log does not tell the cards."""

import hashlib
import hmac
import os
import secrets
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from casino.shuffle import SealedSeed
from events.errors import StoreError
from service.settings import SetupError


class KeyMissing(StoreError):
    pass


class SecretsFile(Struct):
    """The last key is the current one. Earlier ones stay, for what they sealed or signed."""

    format: Literal[1]
    master_keys: Annotated[list[Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]], Meta(min_length=1)]


class Keyring:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._keys = _read(path)

    @classmethod
    def create(cls, path: Path) -> "Keyring":
        content = msgspec.json.encode(SecretsFile(1, [secrets.token_hex(32)]))
        write_private(path, msgspec.json.format(content) + b"\n")
        return cls(path)

    @property
    def ids(self) -> list[str]:
        """Oldest first."""
        return list(self._keys)

    @property
    def current_id(self) -> str:
        return next(reversed(self._keys))

    def derive(self, key_id: str, purpose: str) -> bytes:
        """32 secret bytes for one purpose, which tell nothing about those for another."""
        if key_id not in self._keys:
            self._keys = _read(self.path)
        if key_id not in self._keys:
            raise KeyMissing(f"Master key {key_id} is not in this machine's secrets file.")
        return hmac.digest(self._keys[key_id], purpose.encode(), "sha256")

    def seal(self) -> SealedSeed:
        return SealedSeed(self.current_id, secrets.token_hex(16))

    def open(self, sealed: SealedSeed) -> bytes:
        return self.derive(sealed.key_id, f"seed:{sealed.nonce}")


def _read(path: Path) -> dict[str, bytes]:
    try:
        stored = msgspec.json.decode(path.read_text("utf-8-sig"), type=SecretsFile)
    except FileNotFoundError:
        raise SetupError(
            f"There is no secrets file at {path}. Point REDFELT_SECRETS_FILE or --data-dir at "
            "this casino's, or start a new casino with `redfelt up` or `redfelt init`."
        ) from None
    except (OSError, ValueError) as error:
        raise SetupError(f"The secrets file {path} cannot be read: {error}.") from None
    keys = (bytes.fromhex(key) for key in stored.master_keys)
    # An id is the key's fingerprint, so the wrong key can never stand in for the right one.
    return {hashlib.sha256(b"key id:" + key).hexdigest()[:12]: key for key in keys}


def write_private(path: Path, content: bytes) -> None:
    """Mode 600, on disk and whole before it has its name."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
