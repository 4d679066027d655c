"""Requests reports, for a user and for each day."""

from msgspec.structs import replace

from casino.refusals import Reason, Refusal
from events.commit import header
from events.log import Log
from service.audit.closes import records
from service.clock.sources import is_ahead
from service.commands.handler import CommandHandler
from service.commands.players import existing_player
from service.commands.request import SYSTEM, Outcome, Request, new_id
from service.commands.tables import existing_table
from service.commands.unit_of_work import UnitOfWork
from service.reports import aggregates, periods
from service.reports.aggregates import ALL, BACKLOG, REPORTS, Backlog, ReportSpec
from service.settings.jobs import KINDS, ReportSettings

GRACE_MS = 60_000  # after midnight, for machines whose clocks are behind
CLOSE_WAIT_MS = 3 * 3_600_000  # several times what closing a busy day takes

TOO_MANY_REPORTS = Reason(
    "too_many_reports", "Too many reports are waiting. Ask again later.", retryable=True
)


def backlog(handler: CommandHandler) -> Backlog:
    return handler.current(BACKLOG, ALL).state or Backlog()


def request_report(
    handler: CommandHandler, settings: ReportSettings, request: Request, spec: ReportSpec
) -> str:
    """Adds a report to the backlog, and returns its id."""
    id, limit = new_id(), settings.max_queued_reports

    def decide(work: UnitOfWork) -> Outcome:
        if spec.table:
            existing_table(work, spec.table)
        if spec.player:
            existing_player(work, spec.player)
        unfinished = (work.state(BACKLOG, ALL) or Backlog()).unfinished
        if sum(not daily for daily in unfinished.values()) >= limit:
            raise Refusal(TOO_MANY_REPORTS, f"Up to {limit} reports can wait. Ask again later.")
        # Read inside `decide`, so it is read again after a recovery, which reuses positions.
        _add(work, settings, id, replace(spec, position=handler.log.position()))
        return work.outcome(REPORTS, id)

    done = handler.run(request, "request_report", BACKLOG.stream(ALL), decide)
    return done.outcome.stream.partition("/")[2]


def request_daily_reports(handler: CommandHandler, settings: ReportSettings) -> bool:
    """Requests the reports of the first ended day that has none. Returns False if none is due.

    Missed days are requested one after another, so users' reports get their turns between them.
    """
    before = backlog(handler)
    zone = settings.report_time_zone
    kinds = [kind for kind in KINDS if kind in settings.daily_kinds]
    start = before.daily_until or _first_day(handler.log, zone)
    has_unfinished_daily = any(before.unfinished.values())
    if not kinds or start is None or has_unfinished_daily:
        return False
    end = periods.next_midnight(start, zone)
    if handler.clock() < end + GRACE_MS or _waits_for_close(handler, start, end):
        return False

    def decide(work: UnitOfWork) -> Outcome:
        if (work.state(BACKLOG, ALL) or Backlog()).daily_until == before.daily_until:
            work.emit(BACKLOG, ALL, [aggregates.DayRequested(end)])
            position = handler.log.position()
            for kind in kinds:
                spec = ReportSpec(kind, position, zone, settings.large_win, start, end, daily=True)
                _add(work, settings, new_id(), spec)
        return work.outcome(BACKLOG, ALL)

    done = handler.run(Request(SYSTEM), "order_daily_reports", BACKLOG.stream(ALL), decide)
    return done.outcome.changed


def _waits_for_close(handler: CommandHandler, start: int, end: int) -> bool:
    """Whether a day's reports should wait for the close of the day before, which they start from.

    They wait only so long after the day's end, or after the newest close while closes catch up.
    """
    newest, now = handler.current(records.CLOSES, records.ALL), handler.clock()
    signed_at = 0 if is_ahead(newest.time, now) else newest.time
    if now >= max(end, signed_at) + CLOSE_WAIT_MS:
        return False
    unclosed = handler.log.read(newest.state.position if newest.state else 0, 1)
    return any(header(first).time < start for first in unclosed)


def _first_day(log: Log, zone: str) -> int | None:
    """Returns the start of the day of the log's first commit, or None if the log is empty."""
    if not (entries := log.read(0, 1)):
        return None
    return periods.start_of(periods.day_of(header(entries[0]).time, zone), zone)


def _add(work: UnitOfWork, settings: ReportSettings, id: str, spec: ReportSpec) -> None:
    if spec.kind == "significant_events" and settings.large_wins:
        spec = replace(spec, large_wins=settings.large_wins)
    work.emit(REPORTS, id, [aggregates.requested(id, spec)])
    work.emit(BACKLOG, ALL, [aggregates.Added(id, spec.daily)])
