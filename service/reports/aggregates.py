"""The aggregates of reports: one for each report, and a backlog of those still to be made."""

from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from casino.event import Event, Staff
from events.aggregate import AggregateType
from events.files import File
from service.settings.jobs import Format1Kind, ReportKind

Status = Literal["queued", "running", "done", "failed"]

LIST_PREFIX = "list."


class ReportSpec(Struct, frozen=True):
    """What a report covers. It reads the log up to and including `position`."""

    kind: ReportKind
    position: int
    time_zone: str
    large_win: int
    start: int | None = None
    end: int | None = None
    table: str | None = None
    player: str | None = None
    daily: bool = False
    large_wins: dict[str, str] | UnsetType = UNSET  # by currency, in place of `large_win`

    @property
    def fits_schema_1(self) -> bool:
        """Whether Redfelt 1.0.0 could make this report. Its events then have schema version 1."""
        return self.kind in get_args(Format1Kind) and not self.large_wins

    def is_before(self, time: int) -> bool:
        return self.start is not None and time < self.start

    def is_after(self, time: int) -> bool:
        return self.end is not None and time >= self.end

    def holds(self, time: int) -> bool:
        """Whether a time is within the period."""
        return not self.is_before(time) and not self.is_after(time)

    def concerns(self, table: str | None, player: str | None) -> bool:
        """Whether this table and player pass the report's filters."""
        return self.table in (None, table) and self.player in (None, player)


class ReportEvent(Event, frozen=True):
    report: Staff[str]


class ReportRequested(ReportEvent, frozen=True, tag="report.requested/1", rename={"spec": "order"}):
    spec: ReportSpec


class ReportStarted(ReportEvent, frozen=True, tag="report.started/1"):
    """A worker began a run. Only the run that started last can finish the report."""


class ReportInterrupted(ReportEvent, frozen=True, tag="report.interrupted/1"):
    """The worker was told to stop, so this run does not count as an attempt."""


class ReportFinished(ReportEvent, frozen=True, tag="report.finished/1"):
    kind: Staff[ReportKind]
    position: Staff[int]
    ok: Staff[bool]
    finding_count: Staff[int]
    files: dict[str, File]  # by format, and each list's CSV under LIST_PREFIX and its name


class ReportFailed(ReportEvent, frozen=True, tag="report.failed/1"):
    kind: Staff[ReportKind]
    reason: Staff[str]


# Only a report that needs version 2 has it, so that the others go on during a rolling upgrade.
class ReportRequested2(ReportRequested, frozen=True, tag="report.requested/2"):
    pass


class ReportFinished2(ReportFinished, frozen=True, tag="report.finished/2"):
    pass


class ReportFailed2(ReportFailed, frozen=True, tag="report.failed/2"):
    pass


class Report(Struct, frozen=True, rename={"spec": "order"}):
    id: str
    spec: ReportSpec
    requested_at: int
    status: Status = "queued"
    attempts: int = 0
    run: int = 0  # the version at which the last run started
    ended_at: int | None = None
    finished: ReportFinished | ReportFinished2 | None = None
    reason: str | None = None


def requested(id: str, spec: ReportSpec) -> ReportRequested:
    return (ReportRequested if spec.fits_schema_1 else ReportRequested2)(id, spec)


def finished(report: Report, ok: bool, findings: int, files: dict[str, File]) -> ReportFinished:
    spec = report.spec
    event_type = ReportFinished if spec.fits_schema_1 else ReportFinished2
    return event_type(report.id, spec.kind, spec.position, ok, findings, files)


def failed(report: Report, reason: str) -> ReportFailed:
    event_type = ReportFailed if report.spec.fits_schema_1 else ReportFailed2
    return event_type(report.id, report.spec.kind, reason)


class Reports(AggregateType[Report, ReportEvent]):
    prefix = "report"
    state_type = Report

    def fold(
        self, state: Report | None, events: Sequence[ReportEvent], version: int, time: int
    ) -> Report:
        for event in events:
            if isinstance(event, ReportRequested):
                state = Report(event.report, event.spec, time)
            assert state is not None
            match event:
                case ReportStarted():
                    state = replace(
                        state, status="running", attempts=state.attempts + 1, run=version
                    )
                case ReportInterrupted():
                    state = replace(state, status="queued", attempts=state.attempts - 1)
                case ReportFinished():
                    state = replace(state, status="done", ended_at=time, finished=event)
                case ReportFailed():
                    state = replace(state, status="failed", ended_at=time, reason=event.reason)
        assert state is not None
        return state


class BacklogEvent(Event, frozen=True):
    pass


class Added(BacklogEvent, frozen=True, tag="report_backlog.added/1"):
    report: str
    daily: bool


class Removed(BacklogEvent, frozen=True, tag="report_backlog.removed/1"):
    report: str


class DayRequested(BacklogEvent, frozen=True, tag="report_backlog.day_ordered/1"):
    """The daily reports of the day that ends at `until` were requested."""

    until: int


class Backlog(Struct, frozen=True):
    unfinished: dict[str, bool] = {}  # oldest first; true for a daily report
    daily_until: int | None = None


class Backlogs(AggregateType[Backlog, BacklogEvent]):
    prefix = "report_backlog"
    state_type = Backlog

    def fold(
        self, state: Backlog | None, events: Sequence[BacklogEvent], version: int, time: int
    ) -> Backlog:
        state = state or Backlog()
        unfinished, daily_until = dict(state.unfinished), state.daily_until
        for event in events:
            match event:
                case Added():
                    unfinished[event.report] = event.daily
                case Removed():
                    unfinished.pop(event.report, None)  # a stale cache may not know it
                case DayRequested():
                    daily_until = event.until
        return Backlog(unfinished, daily_until)


REPORTS = Reports(
    [
        ReportRequested,
        ReportRequested2,
        ReportStarted,
        ReportInterrupted,
        ReportFinished,
        ReportFinished2,
        ReportFailed,
        ReportFailed2,
    ]
)
BACKLOG = Backlogs([Added, Removed, DayRequested])
ALL = "all"
