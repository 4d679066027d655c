"""Gives the application its pulse, and lets a scraper in without a staff key."""

import hmac
from functools import partial
from typing import Annotated

import flask
from msgspec import Meta

from service.api.routes.metrics import metrics_response
from service.house import House
from service.monitoring.pulse import Pulse, Vitals
from service.settings import Settings, SetupError

ENDPOINT = "get_metrics"
MIN_TOKEN = 24


class MetricsSettings(Settings, frozen=True):
    metrics_token: Annotated[
        str | None,
        Meta(description="A bearer token for `/metrics` alone, of at least 24 characters."),
    ] = None

    def check(self) -> None:
        token = self.metrics_token
        if token and not (len(token) >= MIN_TOKEN and token.isascii()):
            raise SetupError(f"REDFELT_METRICS_TOKEN must be {MIN_TOKEN} or more ASCII characters.")


def install(app: flask.Flask, house: House) -> None:
    extensions = app.extensions
    extensions["pulse"] = Pulse(house, lambda: Vitals(streams=extensions["feed"].open_streams))
    if token := house.settings(MetricsSettings).metrics_token:
        app.before_request(partial(_answer_scraper, house, token))


def _answer_scraper(house: House, token: str) -> flask.Response | None:
    """Anyone else goes on to the route, which is for staff."""
    if flask.request.endpoint != ENDPOINT or flask.request.method == "OPTIONS":
        return None
    scheme, _, given = flask.request.headers.get("Authorization", "").partition(" ")
    fits = given.isascii() and hmac.compare_digest(given.strip(), token)
    return metrics_response(house) if fits and scheme.lower() == "bearer" else None
