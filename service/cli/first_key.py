"""A new casino's first operator key."""

from itertools import count
from pathlib import Path

import structlog

from events.disk import write_private
from service.access.keys import all_keys, create_key
from service.commands.handler import CommandHandler
from service.commands.request import COMMAND_LINE, Request
from service.settings.store import StoreSettings


def ensure_operator_key(handler: CommandHandler, settings: StoreSettings) -> str:
    """Makes an operator key if the casino has never had a key. Returns a line on where it is."""
    path = settings.folder / "operator.key"
    if not handler.read(all_keys):
        _set_aside(path)
        key = create_key(handler, Request(COMMAND_LINE), "operator", "operator")
        write_private(path, f"{key}\n".encode())
    if path.exists():
        return f"Operator key: {path}"
    return "For an operator key, run: redfelt keys create --role operator --name NAME"


def _set_aside(path: Path) -> None:
    """Renames an earlier casino's key file. The key works again if that casino is restored."""
    if path.exists():
        names = (path.with_name(f"{path.name}.{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        structlog.get_logger().warning("An earlier operator key was moved", to=str(kept))
