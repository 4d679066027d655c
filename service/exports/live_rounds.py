"""Finds the commits that could tell a reader something about a round that is being played."""

from casino.table.events import BetPlaced, BetWithdrawn
from events.log import Log
from events.pacing import paced
from service.commands.aggregate_types import TABLES
from service.commands.handler import CommandHandler

TABLES_AT_ONCE = 100


def withheld_from(handler: CommandHandler) -> dict[str, int]:
    """Returns, by stream, the position from which a table's commits must be withheld.

    It asks every table and no index, since a mistake here would give away hidden cards.
    """
    log, found = handler.log, {}
    ids = sorted({stream.partition("/")[2] for stream, _ in log.heads(TABLES.stream(""))})
    for start in paced(range(0, len(ids), TABLES_AT_ONCE)):
        for loaded in handler.current_many(TABLES, ids[start : start + TABLES_AT_ONCE]):
            table = loaded.state
            if table and table.round and table.round.bets:
                stream = TABLES.stream(table.id)
                found[stream] = _first_bet(log, stream, table.round.first_version, loaded.version)
    return found


def _first_bet(log: Log, stream: str, opened: int, newest: int) -> int:
    """Returns the position since which the round has had a stake without a break.

    A bet carries the player's seed, and no card is dealt before one. A table can wait for ever
    after its bets were withdrawn, so those are not withheld.
    """
    position, seats = 0, set[int]()
    for entry in log.scan_stream(stream, opened, newest):
        for event in TABLES.decode(entry).events:
            if isinstance(event, BetPlaced):
                position = position if seats else entry.position
                seats.add(event.seat)
            elif isinstance(event, BetWithdrawn):
                seats.discard(event.seat)
    return position
