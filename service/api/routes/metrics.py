"""Metrics for Prometheus."""

from contextlib import suppress

import flask
from redis import ResponseError

from service.access.roles import STAFF
from service.api.route import Call, route
from service.house import House
from service.monitoring.metrics import scrape


@route("GET", "/metrics", STAFF, answer=str, media_types=["text/plain"])
def get_metrics(call: Call) -> flask.Response:
    """The whole casino's metrics, in Prometheus's text format.

    Every API process gives the same figures, so scrape one address. The token in
    `REDFELT_METRICS_TOKEN` opens this route too, and no other.
    """
    return metrics_response(call.house)


def metrics_response(house: House) -> flask.Response:
    with suppress(ResponseError):  # a full Redis can still be read
        flask.current_app.extensions["pulse"].beat()
    return flask.Response(scrape(house), content_type="text/plain; version=0.0.4; charset=utf-8")
