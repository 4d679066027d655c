"""Gives the application its feed, and keeps a passing refusal from stopping an EventSource."""

import flask

from service.api.live.feed import Feed
from service.api.live.messages import retry
from service.api.live.stream import MEDIA_TYPE
from service.house import House

BUSY_RETRY_MS = 2000


def install(app: flask.Flask, house: House) -> None:
    app.extensions["feed"] = Feed(house)
    app.after_request(_ask_to_retry)


def _ask_to_retry(response: flask.Response) -> flask.Response:
    """After any status but 200, an EventSource gives up for good."""
    if response.status_code in (429, 503) and flask.request.endpoint == "stream_table":
        response.set_data(b": %b\n%b\n" % (response.get_data(), retry(BUSY_RETRY_MS)))
        response.status_code, response.mimetype = 200, MEDIA_TYPE
    return response
