"""Generates a report. Any number of runs may start, but only the last one can finish it."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

import structlog

from casino.refusals import Refusal
from events.errors import STORE_FAILURES, LogDamaged
from events.files import CHUNK, File, Files
from events.store import Store
from service.commands import currencies
from service.commands.handler import CommandHandler
from service.commands.request import SYSTEM, Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.projections.projector import Projector
from service.reports import aggregates
from service.reports.aggregates import ALL, BACKLOG, LIST_PREFIX, REPORTS, Report, ReportEvent
from service.reports.content import ReportContent
from service.reports.formats import as_csv, as_html, as_json
from service.reports.kinds import (
    bets,
    evidence,
    ledger,
    payout_audit,
    player_statement,
    revenue,
    rtp,
    significant_events,
)
from service.reports.source import Source
from service.reports.views import progress_key
from service.signing.keyring import Keyring

MAX_ATTEMPTS = 3
FIRST_RUN = 2  # the version after the request
PROGRESS_EVERY_S = 0.5
PROGRESS_TTL_S = 3600
READING_SHARE = 0.9  # of the progress; the rest is writing the files
FORMATS = {"json": as_json.render, "csv": as_csv.render, "html": as_html.render}
KINDS = {
    "payout_audit": payout_audit,
    "rtp": rtp,
    "ledger": ledger,
    "significant_events": significant_events,
    "evidence": evidence,
    "revenue": revenue,
    "bets": bets,
    "player_statement": player_statement,
}


class Stopped(Exception):
    """The worker was told to stop."""


class RunProgress:
    """Publishes how far a run has got, and interrupts it when the worker is told to stop."""

    def __init__(self, store: Store, id: str, stop: threading.Event) -> None:
        self._store, self._id, self._stop = store, id, stop
        self._next = 0.0

    def advance(self, share: float) -> None:
        if self._stop.is_set():
            raise Stopped
        if (now := time.monotonic()) >= self._next:
            self._next = now + PROGRESS_EVERY_S
            key = progress_key(self._store, self._id)
            self._store.redis.set(key, round(share * READING_SHARE, 3), ex=PROGRESS_TTL_S)


def make(
    handler: CommandHandler, projector: Projector, keyring: Keyring, id: str, stop: threading.Event
) -> None:
    """Makes one attempt at a report, unless it has already ended."""
    report = _record(handler, id, _begin)
    if report is None:
        return
    if report.status == "running":
        try:
            ending = _run(handler, projector, keyring, report, RunProgress(handler.store, id, stop))
        except Exception as error:
            ending = _after_failure(report, error)
        _record(handler, id, lambda current: ending if current.run == report.run else None)
    _drop_unused_files(handler, id)


def _begin(report: Report) -> ReportEvent:
    if report.attempts < MAX_ATTEMPTS:
        return aggregates.ReportStarted(report.id)
    reason = f"Its worker died or lost the store in each of {MAX_ATTEMPTS} attempts."
    return aggregates.failed(report, reason)


def _after_failure(report: Report, error: Exception) -> ReportEvent:
    """Returns the event to record, or raises the error again if another attempt may do better."""
    if isinstance(error, Stopped):
        return aggregates.ReportInterrupted(report.id)
    if isinstance(error, LogDamaged | Refusal):
        return aggregates.failed(report, str(error))
    if isinstance(error, STORE_FAILURES) or report.attempts < MAX_ATTEMPTS:
        raise error
    structlog.get_logger().error("A report failed", report=report.id, exc_info=error)
    # An error's message could quote a hidden card.
    reason = f"{MAX_ATTEMPTS} attempts failed with {type(error).__name__}. See the worker's log."
    return aggregates.failed(report, reason)


def _run(
    handler: CommandHandler,
    projector: Projector,
    keyring: Keyring,
    report: Report,
    progress: RunProgress,
) -> ReportEvent:
    """Reads the log, writes the report's files, and returns the event that finishes it."""
    spec, files = report.spec, Files(handler.store)
    written: dict[str, File] = {}
    with ReportContent(report, handler.read(currencies.known)) as content:
        KINDS[spec.kind].fill(content, Source(handler, projector, keyring, spec, progress.advance))
        for format, chunks in _rendered(content):
            name = f"{_folder(report.id)}{report.run}.{format}"
            written[format] = files.write(name, _interruptible(chunks, progress))
    return aggregates.finished(report, content.ok, content.finding_count, written)


def _rendered(content: ReportContent) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yields the format and the bytes of each of the report's files."""
    for format, render in FORMATS.items():
        yield format, map(str.encode, render(content))
    for section in content.sections:
        yield LIST_PREFIX + section.name, map(str.encode, as_csv.render_list(content, section))
    for format, attachment in content.attachments.items():
        attachment.seek(0)
        yield format, iter(partial(attachment.read, CHUNK), b"")


def _interruptible(chunks: Iterator[bytes], progress: RunProgress) -> Iterator[bytes]:
    for chunk in chunks:
        progress.advance(1)
        yield chunk


def _record(
    handler: CommandHandler, id: str, choose: Callable[[Report], ReportEvent | None]
) -> Report | None:
    """Appends the chosen event to a report that has not ended, and if so returns the report."""

    def decide(work: UnitOfWork) -> Outcome:
        report = work.state(REPORTS, id)
        if report and report.ended_at is None and (event := choose(report)):
            work.emit(REPORTS, id, [event])
            if isinstance(event, aggregates.ReportFinished | aggregates.ReportFailed):
                work.emit(BACKLOG, ALL, [aggregates.Removed(id)])
        return work.outcome(REPORTS, id)

    done = handler.run(Request(SYSTEM), "make_report", REPORTS.stream(id), decide)
    return done.aggregate.state if done.outcome.changed and done.aggregate else None


def _drop_unused_files(handler: CommandHandler, id: str) -> None:
    """Deletes the files of runs that were killed, or superseded by a later run."""
    report, files = handler.current(REPORTS, id).state, Files(handler.store)
    if report and report.ended_at is not None and report.run > FIRST_RUN:
        used = {file.name for file in report.finished.files.values()} if report.finished else set()
        files.delete(set(files.names(_folder(id))) - used)


def _folder(id: str) -> str:
    return f"reports/{id}/"
