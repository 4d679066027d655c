"""Lists and counts transfers. Each is shown from its latest event in the log."""

import math
from collections.abc import Iterable, Iterator

from msgspec import Struct

from casino.player.events import PlayerEvent, TransferEvent
from casino.player.transfer import TransferType, WalletResponse
from casino.times import Timestamp, timestamp
from events.commit import Commit, Entry, header
from events.errors import ReadModelsDamaged
from events.log import SCAN_PAGE, Log
from events.pacing import paced
from events.read_models.models import ReadModels
from events.read_models.pagination import Window
from service.commands.aggregate_types import PLAYERS
from service.projections.states import stored_aggregate
from service.projections.transfers import (
    EVENTS_PER_COMMIT,
    SORTED_SETS,
    STATUS_AFTER,
    TransferStatus,
    event_number,
    member,
)

SEARCHED = 2000  # commits that one page looks through


class TransferView(Struct, frozen=True):
    """A call to the operator's wallet. `time` is when it took its status.

    `round` is our id for the round, and `round_id` the one that the wallet was given.
    `reason` is the operator's, if the transfer was marked as settled.
    """

    id: str
    type: TransferType
    status: TransferStatus
    player: str
    table: str
    round: str
    round_id: str
    currency: str
    amount: int
    original: str | None
    dispute: str | None
    time: Timestamp
    response: WalletResponse | None
    reason: str | None


class OpenTransfers(Struct, frozen=True):
    """`since` is when the oldest of them took this status."""

    count: int
    since: int | None


# A page, and the next one's cursor.
_Found = tuple[list[TransferView], int | None]


def shown_transfer(event: TransferEvent, time: int) -> TransferView:
    """The transfer as this event left it."""
    transfer = event.transfer
    return TransferView(
        id=transfer.id,
        type=transfer.type,
        status=STATUS_AFTER[type(event)],
        player=event.player,
        table=transfer.table,
        round=f"{transfer.table}/{transfer.round}",
        round_id=transfer.round_id,
        currency=transfer.currency,
        amount=transfer.amount,
        original=transfer.original,
        dispute=transfer.dispute,
        time=timestamp(time),
        response=getattr(event, "response", None),
        reason=getattr(event, "reason", None),
    )


def open_transfers(log: Log, models: ReadModels) -> dict[TransferStatus, OpenTransfers]:
    """Counts the pending and the parked transfers, at a cost that does not grow with them."""
    counted = {}
    for status, sorted_set in SORTED_SETS.items():
        oldest = models.members(sorted_set, 0, math.inf, 1).values()
        times = [header(_entry_at(log, number)).time for number in oldest]
        counted[status] = OpenTransfers(models.size(sorted_set), min(times, default=None))
    return counted


def listed(
    log: Log, models: ReadModels, window: Window, status: TransferStatus | None, player: str | None
) -> _Found:
    """Returns one page, most recently changed first, and the next page's cursor."""
    if status in SORTED_SETS:
        return _from_sorted_set(log, models, window, SORTED_SETS[status], player)
    return _search(log, models, window, status, player)


def _from_sorted_set(
    log: Log, models: ReadModels, window: Window, sorted_set: str, player: str | None
) -> _Found:
    start = window.cursor or math.inf
    if player is None:
        numbers = list(models.members(sorted_set, start, 0, window.limit + 1).values())
    else:
        state = stored_aggregate(models, PLAYERS, player).state
        names = [member(player, id) for id in (state.transfers if state else ())]
        scores = models.scores(sorted_set, names)
        numbers = sorted((number for number in scores if number and number <= start), reverse=True)
    found = []
    for number in paced(numbers[: window.limit]):
        commit = PLAYERS.decode(_entry_at(log, number))
        event = commit.events[number % EVENTS_PER_COMMIT]
        assert isinstance(event, TransferEvent)
        found.append(shown_transfer(event, commit.time))
    return found, numbers[window.limit] if len(numbers) > window.limit else None


def _search(
    log: Log, models: ReadModels, window: Window, status: TransferStatus | None, player: str | None
) -> _Found:
    """Reads backwards through the log, or through the player's stream.

    The cursor is an event's number: by position in the log, or by version in the stream.
    """
    newest = stored_aggregate(models, PLAYERS, player).version if player else models.position()
    start = _last_event_of(newest)
    if window.cursor:
        start = min(start, window.cursor)
    last = start // EVENTS_PER_COMMIT
    after = max(last - SEARCHED, 0)
    found: list[TransferView] = []
    for entry, commit in _commits_backwards(log, player, after, last):
        for index, view in _transfers_backwards(commit):
            in_log = event_number(entry.position, index)
            cursor = event_number(commit.version, index) if player else in_log
            is_wanted = cursor <= start and status in (None, view.status)
            if is_wanted and _is_latest(models, view, in_log):
                if len(found) == window.limit:
                    return found, cursor
                found.append(view)
    return found, _last_event_of(after) if after else None


def _last_event_of(commit: int) -> int:
    """The highest number that an event of this commit could have."""
    return event_number(commit + 1, 0) - 1


def _commits_backwards(
    log: Log, player: str | None, after: int, until: int
) -> Iterator[tuple[Entry, Commit[PlayerEvent]]]:
    """Yields the commits that may hold a transfer, by position or by the player's version."""
    for end in range(until, after, -SCAN_PAGE):
        start = max(end - SCAN_PAGE, after)
        entries: Iterable[Entry] = (
            log.scan_stream(PLAYERS.stream(player), start, end)
            if player
            else log.read(start, end - start, end)
        )
        for entry in paced(reversed(list(entries))):
            if b'"transfer.' in entry.body and PLAYERS.id_of(entry.stream):
                yield entry, PLAYERS.decode(entry)


def _transfers_backwards(commit: Commit[PlayerEvent]) -> Iterator[tuple[int, TransferView]]:
    for index, event in reversed(list(enumerate(commit.events))):
        if isinstance(event, TransferEvent):
            yield index, shown_transfer(event, commit.time)


def _is_latest(models: ReadModels, view: TransferView, number: int) -> bool:
    """Whether no later event has changed the transfer. None changes a finished one."""
    if view.status not in SORTED_SETS:
        return True
    return models.scores(SORTED_SETS[view.status], [member(view.player, view.id)]) == [number]


def _entry_at(log: Log, number: int) -> Entry:
    position = number // EVENTS_PER_COMMIT
    entries = log.read(position - 1, 1, position)
    if not entries:
        raise ReadModelsDamaged(f"A transfer is listed at position {position}, which is not there.")
    return entries[0]
