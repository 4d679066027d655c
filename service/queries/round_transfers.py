"""A round's transfers to the operator's wallet, read from its players' streams."""

from collections.abc import Iterable
from itertools import islice

from casino.player.events import TransferEvent
from casino.table.events import RoundOpened, SeatTaken
from events.commit import Entry, header
from events.log import Log
from service.commands.aggregate_types import PLAYERS, TABLES
from service.projections.transfers import SORTED_SETS
from service.queries.history import FoundRound, History
from service.queries.transfers import TransferView, shown_transfer

MAX_COMMITS = 10_000  # of each player's, from the round's opening

# Where a transfer was requested (the position and the event's index), and how it stands.
_Requested = tuple[tuple[int, int], TransferView]


def round_transfers(log: Log, history: History, found: FoundRound) -> list[TransferView]:
    """Returns them as they stand now, in the order of their requests. Awards are left out."""
    if found.table.wallet != "operator":
        return []
    stream, first_version = TABLES.stream(found.table.id), found.round.first_version
    (first,) = log.read_stream(stream, first_version - 1, 1)
    (last,) = log.read_stream(stream, found.last_version - 1, 1)
    # The players' ends of the round's last commit follow it, in the same append.
    end = last.position + header(last).follows if found.round.ending else log.position()
    requested: list[_Requested] = []
    for player in _seated(log.scan_stream(stream, first_version - 1, found.last_version), found):
        entries = islice(history.player_entries(player, first.position), MAX_COMMITS)
        requested += _transfers_in(entries, f"{found.table.id}/{found.round.number}", end)
    return [view for _, view in sorted(requested, key=lambda pair: pair[0])]


def _seated(entries: Iterable[Entry], found: FoundRound) -> set[str]:
    """Everyone who had a seat, since a player whose debit failed has no stake in the round."""
    players: set[str] = set()
    for entry in entries:
        if b'"round.opened/' in entry.body or b'"seat.taken/' in entry.body:
            for event in TABLES.decode(entry).events:
                if isinstance(event, SeatTaken):
                    players.add(event.player)
                elif isinstance(event, RoundOpened) and event.round == found.round.number:
                    players.update(seat.player for seat in event.stacks)
    return players


def _transfers_in(entries: Iterable[Entry], round: str, end: int) -> Iterable[_Requested]:
    """Reads up to the position `end`, and on from there while a transfer is open."""
    requested_at: dict[str, tuple[int, int]] = {}
    latest: dict[str, TransferView] = {}
    still_open: set[str] = set()
    for entry in entries:
        if entry.position > end and not still_open:
            break
        commit = PLAYERS.decode(entry)
        for index, event in enumerate(commit.events):
            if not isinstance(event, TransferEvent):
                continue
            view = shown_transfer(event, commit.time)
            if view.round == round and view.dispute is None:
                requested_at.setdefault(view.id, (entry.position, index))
                latest[view.id] = view
                if view.status in SORTED_SETS:
                    still_open.add(view.id)
                else:
                    still_open.discard(view.id)
    return [(requested_at[id], view) for id, view in latest.items()]
