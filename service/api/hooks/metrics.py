"""Gives the application its pulse, and lets a scraper in without a staff key."""

import hmac
from typing import Annotated

import flask
from flask.typing import ResponseReturnValue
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
    token, for_staff = house.settings(MetricsSettings).metrics_token, app.view_functions[ENDPOINT]

    def for_scrapers_too() -> ResponseReturnValue:
        scheme, _, given = flask.request.headers.get("Authorization", "").partition(" ")
        fits = token and given.isascii() and hmac.compare_digest(given.strip(), token)
        return metrics_response(house) if fits and scheme.lower() == "bearer" else for_staff()  # type: ignore[return-value]

    app.view_functions[ENDPOINT] = for_scrapers_too
