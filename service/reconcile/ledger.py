"""Streams the players' events that a comparison needs, from the log and not from a read model."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from casino.player.events import PlayerEvent
from events.commit import Entry
from events.log import PAGE, Log
from events.progress import Progress
from service.audit.span import Span
from service.commands.aggregate_types import PLAYERS
from service.reconcile.cutoff import Cutoff, MovementType
from service.reconcile.staging import Staging

LoggedEvent = tuple[int, int, PlayerEvent]  # an event after its position and time


def player_events(
    log: Log,
    span: Span,
    position: int,
    in_period: Callable[[int], bool],
    staging: Staging,
    type: MovementType,
    progress: Progress,
) -> Iterator[LoggedEvent]:
    """Yields the players' events in the span, and any others up to `position` that bear on them.

    Unless the span is the whole log it is read twice, first to learn which others those are.
    """
    length = span.until - span.after
    total = length if length == position else 2 * length

    def scan(done: int) -> Iterator[Entry]:
        for entry in log.scan(span.after, span.until):
            if entry.position % PAGE == 0 or entry.position == span.until:
                progress(done + entry.position - span.after, total)
            if PLAYERS.id_of(entry.stream):
                yield entry

    outside: Iterable[Entry] = []
    if length < position:
        cutoff = Cutoff(log, span, position, staging, type)
        cutoff.read(scan(0), in_period)
        outside = cutoff.commits()
    for entry in heapq.merge(outside, scan(total - length), key=attrgetter("position")):
        commit = PLAYERS.decode(entry)
        for event in commit.events:
            yield entry.position, commit.time, event
