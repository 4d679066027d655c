"""The master keys. They live in a file, never in Redis, so the log reveals no cards."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import structlog
from msgspec import Meta, Struct

from casino.shuffle import SealedSeed
from events.disk import write_private
from events.errors import StoreError
from service.settings import SetupError

RECHECK_S = 1.0
MAX_FILE_BYTES = 2**20  # over 14,000 master keys
YEAR_10000_MS = 253_402_300_800_000  # from then on, a time cannot be written as a date


class KeyMissing(StoreError):
    pass


_Key = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
_Time = Annotated[int, Meta(ge=0, lt=YEAR_10000_MS)]


class SecretsFile(Struct, omit_defaults=True):
    """The contents of the secrets file.

    The last master key is the current one. Earlier ones stay, for what they sealed or signed.
    `next_key` is on its way to every machine, and nothing is sealed or signed with it yet.
    `retired` gives, by key id, the time in milliseconds from which a key is not to be trusted.
    """

    format: Literal[1]
    master_keys: Annotated[list[_Key], Meta(min_length=1)]
    next_key: _Key | None = None
    retired: dict[str, _Time] = {}


class Keyring:
    """The master keys in a secrets file. It rereads the file, so a rotation needs no restart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._keys: dict[str, bytes] = {}
        self._retired: dict[str, int] = {}
        self._reload_at = time.monotonic() + RECHECK_S
        self._last_warning = ""
        self._adopt(_read(path))

    @classmethod
    def create(cls, path: Path) -> "Keyring":
        _write(path, SecretsFile(1, [secrets.token_hex(32)]))
        return cls(path)

    @property
    def ids(self) -> list[str]:
        """The keys' ids, oldest first, including the next key's."""
        self._keep_fresh()
        return list(self._keys)

    @property
    def current_id(self) -> str:
        """The key in use. A file that missed the end of a rotation still has it as the next."""
        self._keep_fresh()
        if self._current_id in self._retired and self.next_id:
            return self.next_id
        return self._current_id

    @property
    def signing_id(self) -> str:
        """The key to sign or seal with. Raises `KeyMissing` rather than give a retired one."""
        key_id = self.current_id
        if key_id in self._retired:
            raise KeyMissing(
                f"Master key {key_id} is retired, and this machine's secrets file has no later "
                "one. Copy the file from the machine where the key was rotated."
            )
        return key_id

    @property
    def retired(self) -> Mapping[str, int]:
        """When each retired key stopped being trustworthy, by id."""
        self._keep_fresh()
        return self._retired

    def note_retired(self, retired: Mapping[str, int]) -> None:
        """Adds retirements, in memory only. None is ever undone, and the earliest date stands."""
        self._retired = earliest(self._retired, retired)

    def retire(self, key_id: str, at: int) -> None:
        stored = _read(self.path)
        stored.retired = earliest(stored.retired, {key_id: at})
        _write(self.path, stored)
        self._adopt(stored)

    def require(self, key_id: str) -> None:
        if key_id not in self._keys:
            self.reload()
        if key_id not in self._keys:
            raise KeyMissing(
                f"Master key {key_id} is not in this machine's secrets file. "
                "Copy the file from the machine where the key was rotated."
            )

    def derive(self, key_id: str, purpose: str) -> bytes:
        """Returns 32 secret bytes for one purpose, which reveal nothing of those for another."""
        self.require(key_id)
        return hmac.digest(self._keys[key_id], purpose.encode(), "sha256")

    def seal(self) -> SealedSeed:
        return SealedSeed(self.signing_id, secrets.token_hex(16))

    def open(self, sealed: SealedSeed) -> bytes:
        return self.derive(sealed.key_id, f"seed:{sealed.nonce}")

    def add_next(self) -> str:
        """Adds a next key to the file, unless it has one, and returns that key's id."""
        stored = _read(self.path)
        if stored.next_key is None:
            stored.next_key = secrets.token_hex(32)
            _write(self.path, stored)
        self._adopt(stored)
        return _id_of(stored.next_key)

    def use_next(self) -> None:
        """Makes the next key the current one, in the file."""
        stored = _read(self.path)
        if stored.next_key is None or _id_of(stored.next_key) != self.next_id:
            raise SetupError(f"{self.path} changed during the rotation. Run it again.")
        stored = SecretsFile(1, [*stored.master_keys, stored.next_key], retired=stored.retired)
        _write(self.path, stored)
        self._adopt(stored)

    def reload(self) -> None:
        """Rereads the file. If it is half copied, gone or another casino's, nothing changes."""
        self._reload_at = time.monotonic() + RECHECK_S
        try:
            stored = _read(self.path)
            if self._current_id not in map(_id_of, stored.master_keys):
                raise SetupError(f"The secrets file {self.path} has lost the current master key.")
        except SetupError as error:
            if str(error) != self._last_warning:
                structlog.get_logger().warning("The secrets were not reloaded", error=str(error))
            self._last_warning = str(error)
        else:
            self._last_warning = ""
            self._adopt(stored)

    def _keep_fresh(self) -> None:
        if time.monotonic() >= self._reload_at:
            self.reload()

    def _adopt(self, stored: SecretsFile) -> None:
        keys = filter(None, [*stored.master_keys, stored.next_key])
        self._keys = self._keys | {_id_of(key): bytes.fromhex(key) for key in keys}
        self._current_id = _id_of(stored.master_keys[-1])
        self.next_id = stored.next_key and _id_of(stored.next_key)
        self.note_retired(stored.retired)


def earliest(known: Mapping[str, int], more: Mapping[str, int]) -> dict[str, int]:
    """Merges two sets of retirement dates, keeping the earlier date of each key."""
    return {**known, **{id: min(at, known.get(id, at)) for id, at in more.items()}}


def _id_of(key: str) -> str:
    """Returns a key's id. It is a fingerprint, so a wrong key can never pass for the right one."""
    return hashlib.sha256(b"key id:" + bytes.fromhex(key)).hexdigest()[:12]


def _read(path: Path) -> SecretsFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        return msgspec.json.decode(content.decode("utf-8-sig"), type=SecretsFile)
    except FileNotFoundError:
        raise SetupError(
            f"There is no secrets file at {path}. Point REDFELT_SECRETS_FILE or --data-dir at "
            "this casino's, or start a new casino with `redfelt up` or `redfelt init`."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise SetupError(f"The secrets file {path} cannot be read: {error}.") from None


def _write(path: Path, stored: SecretsFile) -> None:
    write_private(path.resolve(), msgspec.json.format(msgspec.json.encode(stored)) + b"\n")
