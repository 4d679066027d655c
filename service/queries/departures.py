"""Why a player left a table. Only they are told, so it is not in the table's updates."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from casino.player.events import WalletCashedOut
from casino.refusals import Reason, Refusal
from casino.table.events import CashedOut, CashOutBy, SeatLeaving, TableEvent
from casino.table.state import WalletKind
from casino.times import Timestamp, timestamp
from events.commit import Commit, header
from events.log import Log
from service.commands.aggregate_types import PLAYERS, TABLES
from service.queries.backwards import newest_first
from service.queries.history import History, TableAt

MAX_SEARCHED = 5000  # commits of the player's, and of the table's
MAX_APPEND = 200  # more commits than lie between a table's cash-out and the wallet's end of it

DEPARTURE_NOT_FOUND = Reason("departure_not_found", "The player has not left this table lately.")

DepartureReason = Literal["own", "idle", "limit", "exclusion", "table_closed", "operator"]

_BY_INTENT: dict[str, DepartureReason] = {"set_limits": "limit", "exclude": "exclusion"}
_BY_CAUSE: dict[CashOutBy, DepartureReason] = {
    "player": "own",
    "timeout": "idle",
    "operator": "operator",
    "rule": "table_closed",
}


class Departure(Struct, frozen=True):
    """`amount` is the stack that went to the wallet.

    While the departure is `pending` until the round's end, it is null.
    """

    reason: DepartureReason
    pending: bool
    time: Timestamp
    currency: str
    amount: int | None
    wallet: WalletKind


def latest_departure(log: Log, history: History, id: str, player: str) -> Departure:
    now = history.table(id)
    table, seat = now.table, now.table.seat_of(player)
    if seat and not seat.leaving:
        raise Refusal(DEPARTURE_NOT_FOUND, "The player is seated.")
    version = now.version if seat else _version_of_cash_out(log, id, player)
    steps = _leaving_steps(log, id, player, version)
    commit, event = next(steps)
    time = commit.time
    amount = event.amount if isinstance(event, CashedOut) else None
    # A seat with a stake in play is cashed out by rule, and its `seat.leaving` has the reason.
    if isinstance(event, CashedOut) and event.by == "rule":
        began_leaving = any(_is_leaving(each, player) for each in commit.events)
        if began_leaving or _was_leaving(history.table_at(id, commit.version - 1), player):
            commit, event = next(steps)
    reason = _reason(commit, event)
    return Departure(reason, bool(seat), timestamp(time), table.currency, amount, table.wallet)


def _reason(commit: Commit[TableEvent], event: CashedOut | SeatLeaving) -> DepartureReason:
    """The intent explains a commit's first departure. Any others follow from the round's end."""
    first = next(each for each in commit.events if isinstance(each, CashedOut | SeatLeaving))
    if event is first and commit.intent in _BY_INTENT:
        return _BY_INTENT[commit.intent]
    return _BY_CAUSE[event.by]


def _version_of_cash_out(log: Log, table: str, player: str) -> int:
    """Finds the table's version at the player's last cash-out there.

    It searches the player's stream, as the table's may have grown far since.
    """
    for entry in islice(newest_first(log, PLAYERS.stream(player)), MAX_SEARCHED):
        events = PLAYERS.decode(entry).events
        if any(isinstance(each, WalletCashedOut) and each.table == table for each in events):
            before = log.read(entry.position - MAX_APPEND, MAX_APPEND, entry.position)
            at_table = [each for each in before if each.stream == TABLES.stream(table)]
            return header(at_table[-1]).version
    raise Refusal(DEPARTURE_NOT_FOUND)


def _leaving_steps(
    log: Log, table: str, player: str, version: int
) -> Iterator[tuple[Commit[TableEvent], CashedOut | SeatLeaving]]:
    """Yields the player's cash-outs and notices of leaving, from a version backwards."""
    for entry in islice(newest_first(log, TABLES.stream(table), version), MAX_SEARCHED):
        commit = TABLES.decode(entry)
        for event in reversed(commit.events):
            if isinstance(event, CashedOut | SeatLeaving) and event.player == player:
                yield commit, event
    raise Refusal(DEPARTURE_NOT_FOUND)


def _is_leaving(event: TableEvent, player: str) -> bool:
    return isinstance(event, SeatLeaving) and event.player == player


def _was_leaving(at: TableAt, player: str) -> bool:
    seat = at.table.seat_of(player)
    return seat is not None and seat.leaving
