"""Complete exports of the log."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import flask
from marshmallow import Schema, ValidationError, validates_schema

from casino.refusals import Reason, Refusal
from service.access.roles import AUDITOR, OPERATOR
from service.api import fields
from service.api.route import Call, route
from service.audit.exports.records import LATEST, MAX_KEPT
from service.exports.planning import NOTHING_TO_EXPORT, ROUND_OVERDUE, Period, plan_export
from service.exports.writing import Export

MEDIA_TYPE = "application/octet-stream"

# A download outlasts its turn in the scheduler, so it has limits of its own.
MAX_AT_ONCE = 2
REST = 3  # after each piece, for this many times as long as it took to make
MAX_REST_S = 1.0

TOO_MANY_EXPORTS = Reason(
    "too_many_exports", f"This server is already sending {MAX_AT_ONCE} exports.", retryable=True
)


class ExportQuery(Schema):
    start = fields.Time("The export starts at the last close before this.", data_key="from")
    end = fields.Time("It ends once the log has passed this.", data_key="to")
    checkpoint = fields.matching(
        f"^[0-9]{{1,15}}(,[0-9]{{1,15}}){{0,{MAX_KEPT - 1}}}$",
        f"Must be up to {MAX_KEPT} sizes, with commas between. A size is a checkpoint's line 2.",
        metadata={"description": "The sizes of kept checkpoints to add proofs for, with commas."},
    )

    @validates_schema
    def _in_order(self, query: dict[str, Any], **_: Any) -> None:
        for name, key in (("start", "from"), ("end", "to")):
            if not 0 <= query.get(name, 0) <= LATEST:
                raise ValidationError("Must be from 1970 to 9999, in UTC.", key)
        if "start" in query and "end" in query and query["end"] <= query["start"]:
            raise ValidationError("Must be after `from`.", "to")


@route(
    "GET",
    "/v1/export",
    OPERATOR | AUDITOR,
    query=ExportQuery(),
    long_read=True,
    refusals=[NOTHING_TO_EXPORT, ROUND_OVERDUE, TOO_MANY_EXPORTS],
    media_types=[MEDIA_TYPE],
)
def get_export(call: Call) -> flask.Response:
    """A gap-free run of the log, which `redfelt verify` checks with no server.

    The gzipped file is streamed, and may have any size. It names every player and balance. Commits
    of live rounds are withheld. `redfelt verify` refuses a download that was cut short.
    """
    house, query = call.house, call.query
    sizes = [int(size) for size in query.get("checkpoint", "").split(",") if size]
    period = Period(query.get("start"), query.get("end"))
    with ExitStack() as held:
        held.callback(_take_slot().release)
        plan = plan_export(house.handler, house.tlog, house.keyring, period, sizes)
        export = Export(house.log, house.tlog, house.keyring, plan)
        slot = held.pop_all()
    headers = {"Content-Disposition": f'attachment; filename="{export.file_name}"'}
    body = _with_rests(export.chunks(), slot)
    response = flask.Response(body, content_type=MEDIA_TYPE, headers=headers)
    response.call_on_close(slot.close)  # the body may never be read
    return response


def _take_slot() -> threading.Semaphore:
    extensions = flask.current_app.extensions
    slots: threading.Semaphore = extensions.setdefault("exports", threading.Semaphore(MAX_AT_ONCE))
    if not slots.acquire(blocking=False):
        raise Refusal(TOO_MANY_EXPORTS)
    return slots


def _with_rests(pieces: Iterator[bytes], slot: ExitStack) -> Iterator[bytes]:
    """Yields the pieces with a pause before each, to leave most of the time to other requests."""
    with slot:
        began = time.monotonic()
        for piece in pieces:
            time.sleep(min(REST * (time.monotonic() - began), MAX_REST_S))
            if piece:  # an empty chunk would end the body
                yield piece
            began = time.monotonic()
