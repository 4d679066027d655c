"""Limits requests that need no credential. `dispatch` counts the rest, once it knows the caller."""

import flask

from service.api.rate_limits import RATE_LIMITED, RateLimits, RateLimitSettings
from service.api.route import ANYONE, ROUTES
from service.house import House

__all__ = ["RATE_LIMITED", "install"]  # the API's description lists a hook's 429 for every route

PROBES = {"get_health", "get_readiness"}  # a 429 would take the server out of its pool


def install(app: flask.Flask, house: House) -> None:
    limits = app.extensions["rate_limits"] = RateLimits(house.settings(RateLimitSettings))
    exempt = PROBES | {route.function.__name__ for route in ROUTES if route.roles != ANYONE}

    def count() -> None:
        if flask.request.endpoint not in exempt:
            limits.count_anonymous(flask.request)

    app.before_request(count)
