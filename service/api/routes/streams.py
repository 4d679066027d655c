"""A table's live updates."""

import re

import flask
import marshmallow
from msgspec import Struct

from casino.table.reasons import TABLE_NOT_FOUND
from service.access.roles import ALL_ROLES
from service.api import fields
from service.api.live import tickets
from service.api.live.listener import Listener
from service.api.live.messages import StreamUpdate
from service.api.live.sse import MEDIA_TYPE, open_stream
from service.api.route import Call, route
from service.api.server.gunicorn import TRY_WRITE


class StreamTicket(Struct, frozen=True):
    ticket: str


class StreamQuery(marshmallow.Schema):
    ticket = marshmallow.fields.String(
        metadata={"description": "A stream ticket, in place of the Authorization header."}
    )
    after = fields.Digits(
        0,
        fields.MAX_NUMBER,
        metadata={"description": "The last version seen. A `Last-Event-ID` header overrides it."},
    )
    last_event_id = marshmallow.fields.String(
        data_key="lastEventId",
        metadata={"description": "`Last-Event-ID`, as EventSource polyfills send it."},
    )
    ping_ms = fields.Digits(
        1000,
        60_000,
        metadata={"description": "Send a `ping` event after at most this long a silence."},
    )


@route(
    "GET",
    "/v1/tables/{table}/stream",
    ALL_ROLES,
    query=StreamQuery(),
    response=StreamUpdate,
    refusals=[TABLE_NOT_FOUND],
    media_types=[MEDIA_TYPE],
    takes_ticket=True,
    joins_table=True,
)
def stream_table(call: Call) -> flask.Response:
    """A table's updates, as server-sent events.

    Each message's `id` is a version, and its `data` an update. The first is the current view or,
    after `Last-Event-ID`, the first update missed. A busy server sends `retry:` and closes.
    """
    http, last_seen = flask.request, call.query.get("after")
    if given := http.headers.get("Last-Event-ID") or call.query.get("last_event_id"):
        last_seen = int(given) if re.fullmatch("[0-9]{1,16}", given) else -1
    connection, try_write = http.environ.get("gunicorn.socket"), http.environ.get(TRY_WRITE)
    listener = Listener(call.caller, call.path["table"], connection, try_write)
    feed = flask.current_app.extensions["feed"]
    return open_stream(feed, call.house.history, listener, last_seen, call.query.get("ping_ms"))


@route(
    "POST",
    "/v1/tables/{table}/stream-tickets",
    ALL_ROLES,
    response=StreamTicket,
    statuses={201: "Issued."},
    refusals=[TABLE_NOT_FOUND],
    idempotency="never",
    response_example=StreamTicket("rft_3f9c2a71d0be_5b22706c61796572_8c1d5e0a7b42"),
)
def create_stream_ticket(call: Call) -> StreamTicket:
    """A ticket for a browser's EventSource.

    It opens this table's stream as the caller, any number of times, until their credential ends.
    """
    call.house.history.game_of(call.path["table"])  # refuses an unknown table
    return StreamTicket(tickets.issue(call.house.keyring, call.caller, call.path["table"]))
