"""The Flask application."""

from collections.abc import Callable, Iterable
from functools import partial
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import flask
import structlog
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from casino.refusals import Refusal
from events.errors import STORE_FAILURES, StoreError
from service.api import hooks, problems, routes
from service.api.default_headers import with_defaults
from service.api.dispatch import dispatch
from service.api.problems import problem_response
from service.api.route import ROUTES, Route
from service.api.traffic import BEGAN, Traffic
from service.commands.request import new_id
from service.discovery import modules_in
from service.house import House
from service.master_keys.keyring import KeyMissing

_REQUEST_ID = "redfelt.request_id"

# The request itself: going through Flask's proxy for each attribute is slow.
_current_request: Callable[[], flask.Request] = flask.request._get_current_object  # type: ignore[attr-defined]


class _App(flask.Flask):
    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ[BEGAN], environ[_REQUEST_ID] = perf_counter(), new_id()

        def start(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            headers = [*with_defaults(status, headers), ("X-Request-Id", environ[_REQUEST_ID])]
            return start_response(status, headers, error)

        return self.wsgi_app(environ, start)


def all_routes() -> list[Route]:
    modules_in(routes)
    return sorted(ROUTES, key=lambda route: (route.path, route.method))


def create_app(house: House) -> flask.Flask:
    app = _App("redfelt", static_folder=None, root_path=routes.__path__[0])
    app.url_map.merge_slashes = False  # or Flask would answer with a redirect
    for route in all_routes():
        rule = route.path.replace("{", "<").replace("}", ">")
        app.add_url_rule(rule, route.function.__name__, _view(house, route), methods=[route.method])
    app.register_error_handler(Exception, _failure)
    app.after_request(partial(_finish, Traffic(house)))
    for module in modules_in(hooks):
        module.install(app, house)
    return app


def request_id() -> str:
    """Also the `command` of each commit that the request appends."""
    found: str = flask.request.environ[_REQUEST_ID]
    return found


def _view(house: House, route: Route) -> Callable[..., flask.Response]:
    def view(**path: str) -> flask.Response:
        http = _current_request()
        return dispatch(house, route, http, http.environ[_REQUEST_ID], path)

    return view


def _finish(traffic: Traffic, response: flask.Response) -> flask.Response:
    http = _current_request()
    traffic.note(http, response.status_code, http.environ[_REQUEST_ID])
    return response


def _failure(error: Exception) -> flask.Response:
    log = structlog.get_logger(request_id=request_id())
    match error:
        case Refusal():
            return problem_response(error)
        case NotFound():
            return problem_response(Refusal(problems.ROUTE_NOT_FOUND))
        case MethodNotAllowed():
            response = problem_response(Refusal(problems.WRONG_METHOD))
            response.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
            return response
        case HTTPException():
            return problem_response(Refusal(problems.BAD_REQUEST, error.description))
        case KeyMissing():
            log.error("A master key is missing", error=str(error))
            return problem_response(Refusal(problems.UNAVAILABLE, str(error)))
    if isinstance(error, STORE_FAILURES):
        log.warning("The store is unavailable", error=str(error))
        # Redis's own messages can name hosts and sockets.
        cause = f"{error} " if isinstance(error, StoreError) else ""
        return problem_response(Refusal(problems.UNAVAILABLE, cause + problems.UNAVAILABLE.text))
    log.error("The request failed", exc_info=error)
    return problem_response(Refusal(problems.INTERNAL))
