"""Describes the error responses of each route."""

from collections import defaultdict

from casino.refusals import INVALID_VALUE, Reason, Refusal
from service.access.credentials import UNAUTHORIZED
from service.api import problems
from service.api.openapi.headers import response_headers
from service.api.openapi.refs import Json, camel, ref
from service.api.overload import OVERLOADED
from service.api.problems import Invalid, problem, status_of
from service.api.rate_limits import PROBES, RATE_LIMITED
from service.api.route import ANYONE, Route
from service.commands.request import KEY_REUSED


class Errors:
    """Collects the examples, and the responses that routes share, as the routes are described."""

    def __init__(self) -> None:
        self.examples: dict[str, Json] = {}
        self.shared: dict[str, Json] = {}

    def responses(self, route: Route) -> dict[int, Json]:
        implied = _implied(route)
        by_status: defaultdict[int, dict[str, Reason]] = defaultdict(dict)
        for reason in (*implied, *route.refusals):
            by_status[status_of(reason)].setdefault(reason.code, reason)
        responses = {}
        for status, reasons in by_status.items():
            if all(reason in implied for reason in reasons.values()):
                name = "Or".join(map(camel, reasons))
                self.shared[name] = self._response(status, reasons, replayable=False)
                responses[status] = {"$ref": f"#/components/responses/{name}"}
            else:
                responses[status] = self._response(
                    status, reasons, replayable=route.takes_idempotency_key
                )
        return responses

    def _response(self, status: int, reasons: dict[str, Reason], replayable: bool) -> Json:
        for code, reason in reasons.items():
            refusal = Refusal(reason)
            if reason == INVALID_VALUE:
                refusal = Invalid({"amout": "Unknown field."})
            self.examples.setdefault(code, {"value": problem(refusal)})
        codes = {"type": "object", "properties": {"code": {"type": "string", "enum": [*reasons]}}}
        content = {
            "schema": {"allOf": [ref("Problem"), codes]},
            "examples": {code: {"$ref": f"#/components/examples/{code}"} for code in reasons},
        }
        return {
            "description": "\n".join(f"- `{code}`: {why.text}" for code, why in reasons.items()),
            "headers": response_headers(status, replayable),
            "content": {"application/problem+json": content},
        }


def _implied(route: Route) -> list[Reason]:
    """Returns the refusals that come from `dispatch` and the hooks, not from the route itself."""
    reasons = [problems.BAD_REQUEST, INVALID_VALUE, problems.INTERNAL, problems.UNAVAILABLE]
    if route.name not in PROBES:
        reasons.append(RATE_LIMITED)
    if route.roles != ANYONE:
        reasons += [UNAUTHORIZED, problems.FORBIDDEN]
    if route.parameters.fields:
        reasons.append(problems.ROUTE_NOT_FOUND)  # for a value that is empty or holds a slash
    if route.method in ("POST", "PUT", "PATCH"):
        reasons += [problems.UNREADABLE, problems.TOO_LARGE, problems.NOT_JSON]
    if route.takes_idempotency_key:
        reasons += [problems.KEY_INVALID, KEY_REUSED]
    if route.joins_table:
        reasons.append(OVERLOADED)
    if route.idempotency == "required":
        reasons.append(problems.KEY_REQUIRED)
    return reasons
