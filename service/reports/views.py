"""A report as the API shows it."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from casino.times import Timestamp, optional_timestamp, timestamp
from events.store import Store
from service.reports.aggregates import LIST_PREFIX, Report, Status
from service.settings.jobs import ReportKind


class ReportView(Struct, frozen=True, rename={"start": "from", "end": "to"}):
    """`progress` runs from 0 to 1. A page of reports has no `result`.

    `digests` has each format's SHA-256, and `lists` that of each list's own CSV.
    """

    id: str
    kind: ReportKind
    status: Status
    progress: float
    position: int
    start: Timestamp | None
    end: Timestamp | None
    time_zone: str
    table: str | None
    player: str | None
    daily: bool
    requested_at: Timestamp
    ended_at: Timestamp | None
    reason: str | None
    ok: bool | None
    finding_count: int | None
    digests: dict[str, str]
    lists: dict[str, str] = {}
    result: dict[str, Any] | UnsetType | None = UNSET


def view_of(store: Store, report: Report) -> ReportView:
    spec, finished = report.spec, report.finished
    digests, lists = {}, {}
    for name, file in finished.files.items() if finished else ():
        if name.startswith(LIST_PREFIX):
            lists[name.removeprefix(LIST_PREFIX)] = file.sha256
        else:
            digests[name] = file.sha256
    return ReportView(
        id=report.id,
        kind=spec.kind,
        status=report.status,
        progress=_progress_of(store, report),
        position=spec.position,
        start=optional_timestamp(spec.start),
        end=optional_timestamp(spec.end),
        time_zone=spec.time_zone,
        table=spec.table,
        player=spec.player,
        daily=spec.daily,
        requested_at=timestamp(report.requested_at),
        ended_at=optional_timestamp(report.ended_at),
        reason=report.reason,
        ok=finished.ok if finished else None,
        finding_count=finished.finding_count if finished else None,
        digests=digests,
        lists=lists,
    )


def progress_key(store: Store, id: str) -> str:
    """Where a running report's worker publishes how far it has got."""
    return store.key(f"report_progress:{id}")


def _progress_of(store: Store, report: Report) -> float:
    if report.status == "running":
        return float(store.call("GET", progress_key(store, report.id)) or 0)
    return float(report.status == "done")
