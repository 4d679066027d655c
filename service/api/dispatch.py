"""Runs a route: checks the credential, role, path, query and body, and waits for a turn."""

import hashlib
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import lru_cache
from typing import Any

import flask
import msgspec
from marshmallow import Schema, ValidationError
from marshmallow.fields import Field

from casino.refusals import Refusal
from events.commit import Actor
from events.pacing import pacing
from service.access.roles import ALL_ROLES, CROUPIER, Caller
from service.access.tables import require_access
from service.api import problems, tuned_flask
from service.api.authentication import Authentication
from service.api.body import parse_body, receive_body
from service.api.default_headers import REQUEST_ID
from service.api.optional_nulls import without_optional_nulls
from service.api.overload import LoadShedder
from service.api.problems import FORBIDDEN, Invalid, problem_response
from service.api.rate_limits import PROBES, RateLimits, counted_as
from service.api.route import ANYONE, Call, Choice, Route
from service.api.scheduling import COMMANDS, LARGE_BODIES, LONG_READS, SHORT_READS, Lane, Scheduler
from service.api.server.gunicorn import UNTIL_SENT
from service.api.traffic import CALLER
from service.commands.request import Idempotency, Request

LARGE_BODY = 2048  # bytes; parsing more can take milliseconds

_ANONYMOUS = Actor("anyone", "")
_IDEMPOTENCY_KEY = re.compile(r"[ -~]{1,255}")
_NO_FIELDS = Schema()

_encode = msgspec.json.Encoder().encode


class Dispatcher:
    def __init__(
        self,
        new_call: Callable[[Request, Caller | None, dict[str, Any]], Call],
        authentication: Authentication,
        limits: RateLimits,
        scheduler: Scheduler,
        load_shedder: LoadShedder,
    ) -> None:
        self._new_call = new_call
        self._authentication = authentication
        self._limits = limits
        self._scheduler = scheduler
        self._load_shedder = load_shedder

    def dispatch(self, route: Route, /, **path: str) -> flask.Response:
        """The Flask view of every route."""
        http = tuned_flask.current_request()
        request = Request(_ANONYMOUS, http.environ[REQUEST_ID])
        try:
            caller = self._caller(route, request, http, path)
            if caller:
                request.actor = caller.actor
            call = self._new_call(request, caller, _load_path(route, path))
            if caller and "table" in call.path:
                house = call.house
                require_access(house.credentials, house.history, caller, call.path["table"])
            if route.query or http.query_string:
                call.query = load(route.query or _NO_FIELDS, _query(http), "query")
            response = self._run_in_turn(call, route, http)
        except Refusal as refusal:
            response = problem_response(refusal)
        if request.replayed:
            response.headers["Idempotent-Replayed"] = "true"
        return response

    def _caller(
        self, route: Route, request: Request, http: flask.Request, path: Mapping[str, str]
    ) -> Caller | None:
        if route.roles == ANYONE:
            return None
        if not route.public_if or not route.public_if(
            self._new_call(request, None, {}).house.config
        ):
            return self._authorize(route, route.roles, http, path)
        if "HTTP_AUTHORIZATION" in http.environ:  # a known caller keeps their own rate limit
            return self._authorize(route, ALL_ROLES, http, path)
        self._limits.count_anonymous(http)
        return None

    def _authorize(
        self, route: Route, roles: frozenset[str], http: flask.Request, path: Mapping[str, str]
    ) -> Caller:
        if route.takes_ticket and (ticket := _query(http).get("ticket")):
            caller = self._authentication.by_ticket(http, ticket, path["table"])
        else:
            caller = self._authentication.by_header(http)
        http.environ[CALLER] = caller  # so that the log names who got a 403 or a 429
        self._limits.count_caller(caller)
        if caller.role not in roles:
            raise Refusal(FORBIDDEN, f"This route is for: {', '.join(sorted(roles))}.")
        if caller.player and path.get("player", caller.player) != caller.player:
            raise Refusal(FORBIDDEN, "A player may use only their own records.")
        return caller

    def _run_in_turn(self, call: Call, route: Route, http: flask.Request) -> flask.Response:
        # Live streams have limits of their own, and a probe that waited would look like a failure.
        if route.takes_ticket or route.name in PROBES:
            self._admit(call, route)
            return _respond(route, route.function(call))
        caller, scheduler = call.credential, self._scheduler
        name = counted_as(caller) if caller else f"@{self._limits.address(http)}"
        with _until_sent(http) as stack, pacing():
            is_player = bool(caller and caller.player)
            queues = scheduler.enter(name, is_player)
            stack.callback(scheduler.leave, name, is_player)
            if route.method in ("POST", "PUT", "PATCH"):
                raw = receive_body(http)  # before any turn, so that a slow sender holds none
                is_large = len(raw) > LARGE_BODY
                with scheduler.turn(queues, LARGE_BODIES) if is_large else nullcontext():
                    _load_body(call, route, http, parse_body(http, raw))
            self._admit(call, route)  # before the turn, so that a waiting newcomer holds none
            with scheduler.turn(queues, _lane(call, route)):
                return _respond(route, self._run_within_quota(call, route))

    def _admit(self, call: Call, route: Route) -> None:
        # The seated players need their croupier.
        if route.joins_table and call.caller.role not in CROUPIER:
            player = call.caller.player or call.body.get("player")
            self._load_shedder.admit(player, call.path.get("table") or call.body["table"])

    def _run_within_quota(self, call: Call, route: Route) -> Any:
        """Runs the route, and charges the caller if a refusal was stored under its key."""
        request, caller = call.request, call.credential
        if request.idempotency is None or caller is None:
            return route.function(call)
        quota, name = self._limits.refusal_quota(caller), counted_as(caller)
        request.quota_spent = quota.is_spent(name)
        try:
            return route.function(call)
        finally:
            if request.uses_quota and not request.replayed:
                quota.spend(name)


def _until_sent(http: flask.Request) -> AbstractContextManager[ExitStack]:
    """Returns an exit stack that closes once the response has been sent.

    A response that its client is slow to read takes memory, so it still counts as in flight.
    """
    stack = http.environ.get(UNTIL_SENT)
    return ExitStack() if stack is None else nullcontext(stack)


def _lane(call: Call, route: Route) -> Lane:
    if route.method != "GET" or route.calls_wallet:
        return COMMANDS
    is_past_view = "version" in call.query
    return LONG_READS if route.is_long_read or is_past_view else SHORT_READS


def load(schema: Schema, values: Any, place: str = "body") -> dict[str, Any]:
    try:
        loaded: dict[str, Any] = schema.load(values)
    except ValidationError as error:
        raise Invalid(error.messages, place) from None
    return loaded


def _load_path(route: Route, path: Mapping[str, str]) -> dict[str, Any]:
    try:
        return {
            name: _parameter(route.parameters.fields[name], text) for name, text in path.items()
        }
    except ValidationError:
        return load(route.parameters, path, "path")  # its error names every bad parameter


@lru_cache(maxsize=10_000)
def _parameter(field: Field[Any], text: str) -> Any:
    """Validates one path parameter. It is cached, because the same tables and rounds recur."""
    return field.deserialize(text)


def acting_for(call: Call) -> str:
    """Returns the player whom a call concerns: the caller, or for staff the body's `player`."""
    named: str | None = call.body.get("player", call.caller.player)
    if named is None:
        raise Invalid({"player": "Name the player."})
    if call.caller.player not in (None, named):
        raise Refusal(FORBIDDEN, "A player may act only for themselves.")
    return named


def _query(http: flask.Request) -> dict[str, str]:
    if not http.query_string.isascii():
        raise Invalid("The query must be percent-encoded.", "query")
    for name, values in http.args.lists():
        if len(values) > 1:
            raise Invalid({name: "Must be given once."}, "query")
    return http.args.to_dict()


def _load_body(call: Call, route: Route, http: flask.Request, body: dict[str, Any]) -> None:
    key = http.environ.get("HTTP_IDEMPOTENCY_KEY") if route.takes_idempotency_key else None
    if key is None and route.idempotency == "required":
        raise Refusal(problems.KEY_REQUIRED)
    if key is not None and not _IDEMPOTENCY_KEY.fullmatch(key):
        raise Refusal(problems.KEY_INVALID)
    schema = route.body.pick(call, body) if isinstance(route.body, Choice) else route.body
    body = without_optional_nulls(schema or _NO_FIELDS, body)
    call.body = load(schema or _NO_FIELDS, body)
    if key is not None:
        actor = call.request.actor
        scope = hashlib.sha256(_encode([actor.role, actor.id, http.path, key]))
        fingerprint = hashlib.sha256(msgspec.json.encode(body, order="sorted"))
        call.request.idempotency = Idempotency(scope.hexdigest()[:32], fingerprint.digest()[:16])


def _respond(route: Route, result: Any) -> flask.Response:
    if isinstance(result, flask.Response):
        return result
    default_status = next(iter(route.statuses))
    body, status = result if isinstance(result, tuple) else (result, default_status)
    if body is None:
        response = flask.Response(status=status)
        del response.headers["Content-Type"]
        return response
    return tuned_flask.Response(_encode(body), status, content_type="application/json")
