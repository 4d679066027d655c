"""Keeps a temporary refusal from stopping a browser's EventSource for good."""

import flask

from service.api.live.messages import retry
from service.api.live.sse import MEDIA_TYPE

BUSY_RETRY_MS = 2000


def install(app: flask.Flask) -> None:
    app.after_request(_ask_to_retry)


def _ask_to_retry(response: flask.Response) -> flask.Response:
    """Turns a 429 or 503 into a 200 with `retry:`. After any other status, EventSource gives up."""
    if response.status_code in (429, 503) and flask.request.endpoint == "stream_table":
        wait_ms = max(BUSY_RETRY_MS, 1000 * int(response.headers["Retry-After"]))
        response.set_data(b": %b\n%b\n" % (response.get_data(), retry(wait_ms)))
        response.status_code, response.mimetype = 200, MEDIA_TYPE
    return response
