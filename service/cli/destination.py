"""Checks the name of a file that a command is about to write."""

from pathlib import Path

from service.settings import SetupError
from service.signing.keyring import Keyring


def require_ordinary_file(path: Path, what: str) -> None:
    """Refuses `-`, a pipe or a device. `what` begins the message, as in "A backup"."""
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise SetupError(f"{what} is written to an ordinary file. Give a file's name.")


def require_not_secrets_file(path: Path, keyring: Keyring) -> None:
    if path.exists() and path.samefile(keyring.path):
        raise SetupError(f"{path} is the casino's secrets file. Choose another name.")
