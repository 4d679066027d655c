"""Adds to ledger entries why their money moved. A stored row holds only the posting."""

from collections.abc import Sequence
from typing import Any, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from casino.dispute.events import Author
from casino.event import Viewer, name_of
from casino.player.events import Adjusted, Deposited, Transaction, Withdrawn
from casino.table.events import BetRefunded, CashedOut, PayoutMade, RoundVoided
from events.commit import Commit
from events.log import Log
from events.pacing import paced
from service.commands.aggregate_types import PLAYERS, TABLES
from service.queries.ledgers import LedgerEntry

E = TypeVar("E", bound=LedgerEntry)

_EXPLAINED = {
    name_of(kind): kind
    for kind in (PayoutMade, BetRefunded, CashedOut, Deposited, Withdrawn, Adjusted)
}


def explained(log: Log, entries: Sequence[E], viewer: Viewer) -> list[E]:
    """Returns the entries, with what their commits say of why the money moved."""
    positions = {entry.position for entry in entries if entry.type in _EXPLAINED}
    commits: dict[int, Commit[Any]] = {}
    for position in paced(sorted(positions)):
        for stored in log.read(position - 1, 1, position):
            commits[position] = (TABLES if TABLES.id_of(stored.stream) else PLAYERS).decode(stored)
    return [
        replace(entry, **_explanation(entry, commits[entry.position], viewer))
        if entry.position in commits
        else entry
        for entry in entries
    ]


def _explanation(entry: LedgerEntry, commit: Commit[Any], viewer: Viewer) -> dict[str, Any]:
    author = Author(commit.actor.role, commit.actor.id) if viewer.staff else UNSET
    of_type = (event for event in commit.events if type(event) is _EXPLAINED.get(entry.type))
    event = next((each for each in of_type if each.player == entry.player), None)
    match event:
        case PayoutMade():
            return {"outcome": event.outcome, "staked": event.staked, "returned": event.returned}
        case BetRefunded():
            voids = (each for each in commit.events if isinstance(each, RoundVoided))
            return {"reason": next((void.reason for void in voids), UNSET)}
        case CashedOut() if viewer.staff:
            return {"by": event.by}
        case Adjusted():
            return {"reason": event.reason, "dispute": event.dispute or UNSET, "author": author}
        case Transaction():
            return {"author": author}
    return {}
