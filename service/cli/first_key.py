"""A new casino's first operator key."""

from events.commit import Actor
from events.disk import write_private
from service.access.keys import all_keys, create_key
from service.commands.request import Request
from service.house import House
from service.settings import StoreSettings

COMMAND_LINE = Actor("system", "command-line")


def ensure_operator_key(house: House) -> str:
    """Says where the key is. A casino that has had keys gets no new one unasked."""
    path = house.settings(StoreSettings).folder / "operator.key"
    if not house.runner.read(all_keys):
        key = create_key(house.runner, Request(COMMAND_LINE), "operator", "operator")
        write_private(path, f"{key}\n".encode())
    if path.exists():
        return f"Operator key: {path}"
    return "For an operator key, run: redfelt keys create --role operator --name NAME"
