"""The API plus the demo's routes, which give a local browser play-money chips and a session.

These routes are no part of the API. Only `redfelt up --demo` loads them, through `application`.
"""

import ipaddress
import re
from functools import partial

import flask
from marshmallow import Schema
from msgspec import Struct

from casino.refusals import Refusal
from service.api import fields
from service.api.dispatch import Dispatcher
from service.api.problems import FORBIDDEN
from service.api.route import ANYONE, Call, Route
from service.api.server import wsgi
from service.demo.players import VISITOR_PREFIX, new_visitor_id, sign_in
from service.demo.tables import VISITED, table_with_room, visited_tables

CHIPS = 10_000
BUY_IN = 1_000

_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


class Demo(Struct, frozen=True):
    games: list[str]


class Visitor(Struct, frozen=True):
    token: str
    table: str
    buy_in: int
    seated: bool = False


class VisitorRequest(Schema):
    game = fields.one_of(list(VISITED), required=True)
    token = fields.text(500)  # a returning visitor's


def describe_demo(call: Call) -> Demo:
    return Demo(list(VISITED))


def admit_visitor(call: Call) -> Visitor:
    """Gives a new visitor chips and a session. One who brings a live token keeps theirs."""
    house, game = call.house, call.body["game"]
    if known := _returning_visitor(call):
        for held in visited_tables(house.handler, game):
            if held.seat_of(known):
                return Visitor(call.body["token"], held.id, BUY_IN, seated=True)
        return Visitor(call.body["token"], table_with_room(house.handler, game), BUY_IN)
    table = table_with_room(house.handler, game)
    id = new_visitor_id()
    name = f"Guest {id[-3:].upper()}"
    token = sign_in(house.handler, house.keyring, house.config.sessions, id, name, CHIPS)
    return Visitor(token, table, BUY_IN)


def _returning_visitor(call: Call) -> str | None:
    try:
        player = call.house.credentials.authenticate(call.body.get("token", "")).player
    except Refusal:
        return None
    return player if player and player.startswith(VISITOR_PREFIX) else None


_ROUTES = (
    Route("GET", "/demo", ANYONE, describe_demo),
    Route(
        "POST",
        "/demo/visitors",
        ANYONE,
        admit_visitor,
        body=VisitorRequest(),
        statuses={201: "Admitted."},
        idempotency="never",
    ),
)


def add_demo_routes(app: flask.Flask) -> flask.Flask:
    dispatcher: Dispatcher = app.extensions["dispatcher"]

    def view(route: Route) -> flask.Response:
        _require_local(flask.request)
        return dispatcher.dispatch(route)

    for route in _ROUTES:
        app.add_url_rule(route.path, route.name, partial(view, route), methods=[route.method])
    return app


def application() -> flask.Flask:
    return add_demo_routes(wsgi.application())


def _require_local(http: flask.Request) -> None:
    """Refuses a request unless it comes from the demo's own page on this machine.

    A loopback address is not enough: a proxy has one, and so has any site open in the browser.
    """
    headers, host = http.headers, http.headers.get("Host", "")
    if not _is_loopback(http.remote_addr) or any(name in headers for name in _PROXY_HEADERS):
        raise Refusal(FORBIDDEN, "The demo is only for the machine that it runs on.")
    if not _LOCAL_HOST.fullmatch(host):  # another site's name can be made to resolve to us
        raise Refusal(FORBIDDEN, "Open the demo at 127.0.0.1 or localhost.")
    is_own_origin = headers.get("Origin") in (None, f"http://{host}")
    if not is_own_origin or headers.get("Sec-Fetch-Site") not in (None, "none", "same-origin"):
        raise Refusal(FORBIDDEN, "The demo takes no requests from other sites.")


def _is_loopback(peer: str | None) -> bool:
    try:
        return ipaddress.ip_address(peer or "").is_loopback
    except ValueError:
        return False
