"""How a route is declared, and the `Call` that its function receives."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from marshmallow import Schema
from marshmallow.fields import Field, String
from werkzeug.routing import BaseConverter

from casino.event import Viewer
from casino.refusals import Reason
from service.access.roles import Caller
from service.api import fields
from service.api.pagination import PageQuery
from service.commands.request import Request
from service.house import House
from service.settings.config import Config

ANYONE: frozenset[str] = frozenset({"anyone"})

# Any other parameter of a path is an id.
_PARAMETERS: dict[str, Callable[[], Field[Any]]] = {
    "round": lambda: fields.Digits(0, fields.MAX_NUMBER),
    "player": fields.player_id,
    "reference": fields.reference,
    "tile": String,  # the route itself refuses a bad one, with the 404 that clients expect
}


class RestOfPath(BaseConverter):
    """Matches slashes, as the server has decoded `%2F`. Unlike `path`, it may start with one."""

    regex = "(?s:.+)"
    part_isolating = False


@dataclass(slots=True)
class Call:
    """One request, with its caller authenticated and its path, query and body validated."""

    house: House
    request: Request
    credential: Caller | None
    path: dict[str, Any]
    query: dict[str, Any] = field(default_factory=dict)
    body: dict[str, Any] = field(default_factory=dict)

    @property
    def caller(self) -> Caller:
        assert self.credential is not None
        return self.credential

    @property
    def viewer(self) -> Viewer:
        return self.caller.viewer


@dataclass(frozen=True)
class Choice:
    """A body whose schema depends on the request. `pick` returns one of `schemas`."""

    schemas: Sequence[Schema]
    pick: Callable[[Call, dict[str, Any]], Schema]


@dataclass(frozen=True)
class Route:
    """One operation of the API.

    The function's name is the operation's id, and its docstring is the summary and description.
    It returns a struct of type `response`, a `(struct, status)` pair, None, or a Flask response.
    """

    method: str
    path: str
    roles: frozenset[str]  # who may call it; a player may not name another player in the path
    function: Callable[[Call], Any]
    response: Any = None
    statuses: Mapping[int, str] = field(default_factory=lambda: {200: "OK."})  # the default first
    body: Schema | Choice | None = None
    query: Schema | None = None
    refusals: Sequence[Reason] = ()  # besides those that `dispatch` raises for any such route
    idempotency: Literal["optional", "required", "never"] = "optional"  # for a POST
    example: Mapping[str, Any] | None = None  # of the body
    response_example: Any = None  # needed unless openapi/examples.py has one
    media_types: Sequence[str] = ("application/json",)
    takes_ticket: bool = False  # `?ticket=` may stand in for the Authorization header
    long_read: bool = False  # it reads a whole round, or the like; any paged list counts as one
    calls_wallet: bool = False  # a read that may wait for the wallet, so takes no shared turn
    joins_table: bool = False  # it takes a seat or opens a stream, so an overload may refuse it
    public_if: Callable[[Config], bool] | None = None  # whether the settings open it to anyone

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def flask_rule(self) -> str:
        path = re.sub(r"{(reference|tile)}", r"{rest:\1}", self.path)
        return path.replace("{", "<").replace("}", ">")

    @cached_property
    def parameters(self) -> Schema:
        """The schema of the path's parameters."""
        declared: dict[str, Any] = {
            name: _PARAMETERS[name]() if name in _PARAMETERS else fields.identifier()
            for name in re.findall(r"{(\w+)}", self.path)
        }
        return Schema.from_dict(declared)()

    @property
    def is_long_read(self) -> bool:
        return self.long_read or isinstance(self.query, PageQuery)

    @property
    def takes_idempotency_key(self) -> bool:
        return self.method == "POST" and self.idempotency != "never"


def route(
    method: str, path: str, roles: frozenset[str], **details: Any
) -> Callable[[Callable[[Call], Any]], Route]:
    """Turns a function into a `Route`. It is served once `routes/__init__.py` lists it."""
    return lambda function: Route(method, path, roles, function, **details)
