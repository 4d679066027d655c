"""Reports."""

from itertools import chain
from typing import Any, Literal

import flask
import msgspec
from marshmallow import Schema, ValidationError, validates
from marshmallow.fields import String
from msgspec import Struct
from msgspec.structs import replace

from casino.player.wallet import PLAYER_NOT_FOUND
from casino.refusals import Reason, Refusal
from casino.table.reasons import TABLE_NOT_FOUND
from events.files import File, Files
from events.read_models.pagination import page
from service.access.roles import STAFF
from service.api import fields
from service.api.pagination import NewestFirstQuery, Page, page_of, window
from service.api.problems import Invalid
from service.api.route import Call, route
from service.projections.states import streams_of
from service.reports import periods, requests
from service.reports.aggregates import LIST_PREFIX, REPORTS, Report, ReportSpec
from service.reports.formats.as_html import POLICY
from service.reports.results import RtpResult
from service.reports.views import ReportView, view_of
from service.settings.jobs import KINDS, zone_names

REPORT_NOT_FOUND = Reason("report_not_found", "There is no such report.")
NOT_DONE = Reason("report_not_done", "The report has no files until it is done.")
NO_SUCH_FORMAT = Reason("format_not_found", "Only an `evidence` report has that format.")
NO_SUCH_LIST = Reason("list_not_found", "The report has no CSV of that list.")

MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "evidence": "application/octet-stream",
}

_EXAMPLE = ReportView(
    "5f0c1d7e9a3b4c6d8e2f1a0b", "rtp", "done", 1.0, 1042, "2026-01-04T23:00:00.000Z",
    "2026-01-05T23:00:00.000Z", "Europe/Malta", None, None, False, "2026-01-06T08:00:00.000Z",
    "2026-01-06T08:00:01.250Z", None, True, 0, dict.fromkeys(("json", "csv", "html"), "9b" * 32),
    dict.fromkeys(("findings", "currencies", "tables", "days"), "4c" * 32),
)  # fmt: skip
_NOBODY_PLAYED = RtpResult(
    _EXAMPLE.id, _EXAMPLE.start, _EXAMPLE.end, _EXAMPLE.time_zone, None, None, _EXAMPLE.position,
    True, 0, [], 0, [], [], [], [], [], [],
)  # fmt: skip


class ReportAccepted(Struct, frozen=True):
    id: str
    status: Literal["queued"]


def _bound(name: str, meaning: str) -> String:
    about = {"description": f"{meaning} A date, or a time; with no offset, in `time_zone`."}
    return fields.matching(periods.BOUND_PATTERN, periods.BOUND_HELP, data_key=name, metadata=about)


class ReportRequest(Schema):
    kind = fields.one_of(KINDS, required=True)
    start = _bound("from", "The period's start, included.")
    end = _bound("to", "The period's end, excluded.")
    time_zone = String(metadata={"description": "An IANA zone. The casino's own if left out."})
    table = fields.identifier()
    player = fields.player_id()

    @validates("time_zone")
    def _known(self, zone: str, **_: Any) -> None:
        if zone not in zone_names():
            raise ValidationError("Must be an IANA time zone, like Europe/Malta or UTC.")


class FormatQuery(Schema):
    format = fields.one_of(MEDIA_TYPES, load_default="json")
    result = fields.one_of(
        ("true", "false"),
        load_default="true",
        metadata={"description": "With `false`, the JSON leaves out `result`, which can be large."},
    )


@route(
    "POST",
    "/v1/reports",
    STAFF,
    body=ReportRequest(),
    example={"kind": "rtp", "from": "2026-01-05", "to": "2026-01-06", "time_zone": "Europe/Malta"},
    response=ReportAccepted,
    statuses={202: "Queued."},
    refusals=[TABLE_NOT_FOUND, PLAYER_NOT_FOUND, requests.TOO_MANY_REPORTS],
    response_example=ReportAccepted(_EXAMPLE.id, "queued"),
)
def request_report(call: Call) -> ReportAccepted:
    """Ask for a report on the log as it stands now."""
    settings, body = call.house.config.reports, call.body
    zone = body.get("time_zone", settings.report_time_zone)
    start, end = _moment(body.get("start"), "from", zone), _moment(body.get("end"), "to", zone)
    if start is not None and end is not None and end <= start:
        raise Invalid({"to": "Must be after `from`. It is excluded, so for one day give the next."})
    table, player = body.get("table"), body.get("player")
    if body["kind"] == "player_statement" and not player:
        raise Invalid({"player": "A statement needs a player."})
    if body["kind"] == "player_statement" and table:
        raise Invalid({"table": "A statement covers every table. For one, ask for `bets`."})
    spec = ReportSpec(body["kind"], 0, zone, settings.large_win, start, end, table, player)
    id = requests.request_report(call.house.handler, settings, call.request, spec)
    return ReportAccepted(id, "queued")


@route(
    "GET",
    "/v1/reports",
    STAFF,
    query=NewestFirstQuery(),
    response=Page[ReportView],
    response_example=Page([_EXAMPLE], None),
)
def list_reports(call: Call) -> Page[ReportView]:
    """Requested and daily reports, by when they were requested."""
    models = call.house.projector.caught_up()
    rows, next_cursor = page(models, streams_of(REPORTS.prefix), window(call.query))
    reports = (_report(call, row.content.decode()) for row in rows)
    return page_of([view_of(call.house.store, report) for report in reports], next_cursor)


@route(
    "GET",
    "/v1/reports/{report}",
    STAFF,
    query=FormatQuery(),
    response=ReportView,
    refusals=[REPORT_NOT_FOUND, NOT_DONE, NO_SUCH_FORMAT],
    response_example=replace(_EXAMPLE, result=msgspec.to_builtins(_NOBODY_PLAYED)),
    media_types=("application/json", "text/csv", "text/html", "application/octet-stream"),
)
def get_report(call: Call) -> ReportView | flask.Response:
    """A report's progress, and its result once it is done.

    A report that is done also comes as `csv` and `html`. For the kind `evidence`, the format
    `evidence` is the signed file that `redfelt verify` checks. Each format also has a route of its
    own, which a generated client needs.
    """
    report = _report(call, call.path["report"])
    if (format := call.query["format"]) != "json":
        return _download(call, report, format)
    view = view_of(call.house.store, report)
    if call.query["result"] == "false":
        return view
    if report.finished is None:
        return replace(view, result=None)
    opening = msgspec.json.encode(view).removesuffix(b"}") + b',"result":'
    return _streamed(call, report.finished.files["json"], "json", opening, b"}")


@route(
    "GET",
    "/v1/reports/{report}/csv",
    STAFF,
    refusals=[REPORT_NOT_FOUND, NOT_DONE],
    media_types=["text/csv"],
)
def get_report_csv(call: Call) -> flask.Response:
    """All the lists of a finished report, in one CSV."""
    return _download(call, _report(call, call.path["report"]), "csv")


@route(
    "GET",
    "/v1/reports/{report}/lists/{name}",
    STAFF,
    refusals=[REPORT_NOT_FOUND, NOT_DONE, NO_SUCH_LIST],
    media_types=["text/csv"],
)
def get_report_list(call: Call) -> flask.Response:
    """One of a finished report's `lists`, as a plain CSV in major units and the report's zone."""
    report, name = _report(call, call.path["report"]), call.path["name"]
    file = _files(report).get(LIST_PREFIX + name)
    if file is None:
        names = ", ".join(view_of(call.house.store, report).lists)
        older = "Redfelt 1.0.0 made this report, with one CSV for all its lists. Ask for it again."
        raise Refusal(NO_SUCH_LIST, f"This report's lists are: {names}." if names else older)
    return _as_file(call, file, "csv", f"{report.spec.kind}-{report.id}-{name}.csv")


@route(
    "GET",
    "/v1/reports/{report}/html",
    STAFF,
    refusals=[REPORT_NOT_FOUND, NOT_DONE],
    media_types=["text/html"],
)
def get_report_html(call: Call) -> flask.Response:
    """A finished report, as a page."""
    return _download(call, _report(call, call.path["report"]), "html")


@route(
    "GET",
    "/v1/reports/{report}/evidence",
    STAFF,
    refusals=[REPORT_NOT_FOUND, NOT_DONE, NO_SUCH_FORMAT],
    media_types=["application/octet-stream"],
)
def get_report_evidence(call: Call) -> flask.Response:
    """The signed file of a finished `evidence` report, which `redfelt verify` checks."""
    return _download(call, _report(call, call.path["report"]), "evidence")


def _moment(text: str | None, name: str, zone: str) -> int | None:
    try:
        return None if text is None else periods.parse_bound(text, zone)
    except ValueError as error:
        raise Invalid({name: str(error)}) from None


def _report(call: Call, id: str) -> Report:
    report = call.house.handler.current(REPORTS, id).state
    if report is None:
        raise Refusal(REPORT_NOT_FOUND)
    return report


def _files(report: Report) -> dict[str, File]:
    if report.finished is None:
        raise Refusal(NOT_DONE, f"The report is {report.status}, so it has no files.")
    return report.finished.files


def _download(call: Call, report: Report, format: str) -> flask.Response:
    file = _files(report).get(format)
    if file is None:
        raise Refusal(NO_SUCH_FORMAT)
    extension = "signed.json" if format == "evidence" else format
    return _as_file(call, file, format, f"{report.spec.kind}-{report.id}.{extension}")


def _as_file(call: Call, file: File, format: str, name: str) -> flask.Response:
    response = _streamed(call, file, format)
    shown = "inline" if format == "html" else "attachment"
    response.headers["Content-Disposition"] = f'{shown}; filename="{name}"'
    response.headers["Content-Security-Policy"] = POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _streamed(
    call: Call, file: File, format: str, before: bytes = b"", after: bytes = b""
) -> flask.Response:
    chunks = Files(call.house.store).read(file.name, file.sha256)
    # The first is read now, while a missing file can still be reported as a problem.
    body = chain([before + next(chunks)], chunks, [after])
    length = {"Content-Length": str(len(before) + file.size + len(after))}
    return flask.Response(body, content_type=MEDIA_TYPES[format], headers=length)
