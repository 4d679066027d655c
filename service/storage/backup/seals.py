"""Checks that a backup belongs to a casino, by its master keys and its seal."""

import hmac
from collections.abc import Sequence

import structlog

from events.backup.incremental import Summary
from events.backup.records import BadBackup
from events.backup.writing import seal
from events.store import Store
from service.settings import SetupError
from service.settings.store import StoreSettings
from service.signing.keyring import Keyring

SEALING = "backup"  # the purpose from which the seal's secret is derived


def master_keys_of(backups: Sequence[Summary]) -> list[str]:
    """Returns the ids of the master keys that a chain needs, the casino's first in front."""
    return list(dict.fromkeys(id for backup in backups for id in backup.end.master_keys))


def sealing_secret(keyring: Keyring, master_keys: Sequence[str]) -> bytes:
    """Derives it from the oldest key that is not retired, so it changes only after a leak."""
    key_id = next((id for id in master_keys if id not in keyring.retired), master_keys[0])
    return keyring.derive(key_id, SEALING)


def require_secrets(backups: Sequence[Summary], chosen: StoreSettings) -> Keyring:
    path, needed = chosen.secrets_path, master_keys_of(backups)
    if not path.exists():
        raise SetupError(
            f"The secrets file is missing from {path}, and a backup holds no secrets. Copy the "
            "casino's own there, or point REDFELT_SECRETS_FILE at it. Master keys: "
            f"{', '.join(needed)}."
        )
    keyring = Keyring(path)
    if lacking := [id for id in needed if id not in keyring.ids]:
        whose = "is an older copy" if lacking != needed else "is another casino's"
        raise SetupError(f"The secrets file {path} {whose}. It lacks: {', '.join(lacking)}.")
    for backup in backups:
        _require_seal(backup, keyring)
    return keyring


def require_own(backup: Summary, store: Store, keyring: Keyring) -> None:
    """Refuses a backup that this casino did not write."""
    if backup.casino != store.first_key_id():
        raise BadBackup("foreign", f"{backup.path} is a backup of another casino.")
    _require_seal(backup, keyring)


def _require_seal(backup: Summary, keyring: Keyring) -> None:
    key_id = _sealed_by(backup, keyring)
    if key_id is None:
        detail = f"{backup.path}: The backup was changed by someone without its secrets."
        raise BadBackup("wrong_seal", detail)
    if key_id in keyring.retired:  # not refused, since every backup from before a leak is such
        structlog.get_logger().warning(
            "The backup was sealed with a retired key, so a thief could have changed it",
            backup=str(backup.path),
            key_id=key_id,
        )


def _sealed_by(backup: Summary, keyring: Keyring) -> str | None:
    end = backup.end
    for key_id in set(end.master_keys).intersection(keyring.ids):
        expected = seal(keyring.derive(key_id, SEALING), end.sha256, end.master_keys)
        if hmac.compare_digest(expected.encode(), end.seal.encode()):
            return key_id
    return None
