"""`redfelt recover --clock`: brings back to the present what a fast clock left in the future.

No commit changes. The correction is recorded first, and then each player and table is put right.
A run that was interrupted is finished by the next.
"""

from copy import copy

from msgspec import Struct

from casino.player.clock import correct_clock
from casino.table.commands import CashOut, Void
from events.append import version_of
from events.commit import Actor, header
from events.log import Log
from service.access import keys
from service.clock.corrections import ALL, CORRECTIONS, ClockCorrected
from service.clock.dating import CORRECT_CLOCK, ClockWrong, is_stuck
from service.clock.sources import is_ahead
from service.commands import tables
from service.commands.aggregate_types import PLAYERS, TABLES
from service.commands.handler import CommandHandler
from service.commands.request import Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.queries.backwards import newest_first
from service.reports import aggregates as reports

CLOCK = Actor("system", "clock")
VOID_REASON = "The server's clock was wrong."

# Heartbeats and leases. Redis expires them by its own clock, which may have been as wrong as ours.
_EXPIRING = ("pulses", "job_lease:", "webhook_lease:")


class Recovered(Struct):
    commits: int = 0
    players: int = 0
    tables: int = 0


def recover_clock(handler: CommandHandler, reason: str) -> Recovered:
    if problem := handler.clock.problem():
        raise ClockWrong(problem)
    done, before = Recovered(), None
    while done != before:  # an exclusion that was written meanwhile may be dated ahead too
        before = copy(done)
        _correct_once(handler, reason, done)
    if done.commits:
        for prefix in _EXPIRING:
            handler.store.unlink(handler.store.keys(prefix))
    return done


def _correct_once(handler: CommandHandler, reason: str, done: Recovered) -> None:
    ahead = _streams_ahead(handler.log, handler.clock())
    done.commits += _record(handler, ahead, reason)
    # Players first, since correcting a table cashes its players out.
    for id in filter(None, map(PLAYERS.id_of, ahead)):
        done.players += _correct_player(handler, id)
    for id in filter(None, map(TABLES.id_of, ahead)):
        done.tables += _correct_table(handler, id)


def _streams_ahead(log: Log, now: int) -> dict[str, int]:
    """Returns each stream whose newest commit is from the future, with its version."""
    versions = {stream: version_of(head) for stream, head in log.heads()}
    return {
        stream: version
        for stream, version in sorted(versions.items())
        if is_ahead(header(log.read_stream(stream, version - 1, 1)[0]).time, now)
    }


def _record(handler: CommandHandler, ahead: dict[str, int], reason: str) -> int:
    """Records a correction of the future commits that none has covered. Returns their count."""
    log, now = handler.log, handler.clock()
    named_up_to = _position_of_last_correction(log)
    count, first, last, latest = 0, log.position(), 0, 0
    for stream, version in ahead.items():
        for entry in newest_first(log, stream, version):
            time = header(entry).time
            if entry.position <= named_up_to or not is_ahead(time, now):
                break
            count, latest = count + 1, max(latest, time)
            first, last = min(first, entry.position), max(last, entry.position)
    if not count:
        return 0
    first_day = _days_requested_before(log, ahead.get(reports.BACKLOG.stream(ALL), 0), first)

    def decide(work: UnitOfWork) -> Outcome:
        work.emit(CORRECTIONS, ALL, [ClockCorrected(count, first, last, latest, reason)])
        if first_day is not None:
            work.emit(reports.BACKLOG, ALL, [reports.DayRequested(first_day)])
        return work.outcome(CORRECTIONS, ALL)

    handler.run(Request(CLOCK), CORRECT_CLOCK, CORRECTIONS.stream(ALL), decide)
    return count


def _position_of_last_correction(log: Log) -> int:
    stream = CORRECTIONS.stream(ALL)
    version = version_of(log.head(stream))
    return log.read_stream(stream, version - 1, 1)[0].position if version else 0


def _days_requested_before(log: Log, version: int, first_position: int) -> int | None:
    """Returns how far daily reports had been requested before a position, or 0 for none.

    Returns None if no more were requested after it, so that there is nothing to take back.
    """
    requested_since = False
    for entry in newest_first(log, reports.BACKLOG.stream(ALL), version):
        for event in reports.BACKLOG.decode(entry).events:
            if isinstance(event, reports.DayRequested):
                if entry.position < first_position:
                    return event.until if requested_since else None
                requested_since = True
    return 0 if requested_since else None


def _correct_player(handler: CommandHandler, id: str) -> bool:
    def decide(work: UnitOfWork) -> Outcome:
        if is_stuck(work, PLAYERS, id):
            stream, version = PLAYERS.stream(id), work.load(PLAYERS, id).version
            commits = map(PLAYERS.decode, handler.log.scan_stream(stream, 0, version))
            event = correct_clock(((c.time, e) for c in commits for e in c.events), work.now)
            work.emit(PLAYERS, id, [event])
            if event.ended_sessions:
                work.emit(keys.ACCESS, keys.ALL, [keys.SessionsEnded(id)])
        return work.outcome(PLAYERS, id)

    return handler.run(Request(CLOCK), CORRECT_CLOCK, PLAYERS.stream(id), decide).outcome.changed


def _correct_table(handler: CommandHandler, id: str) -> bool:
    """Voids the round and cashes everyone out, as an excluded player may have been seated."""

    def decide(work: UnitOfWork) -> Outcome:
        if is_stuck(work, TABLES, id):
            if round := tables.existing_table(work, id).round:
                tables.decide_and_emit(work, id, Void(round.number, VOID_REASON, CLOCK.id))
            for seat in tables.existing_table(work, id).seats.values():
                tables.decide_and_emit(work, id, CashOut(seat.player, "operator"))
        return work.outcome(TABLES, id)

    return handler.run(Request(CLOCK), CORRECT_CLOCK, TABLES.stream(id), decide).outcome.changed
