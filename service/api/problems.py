"""Errors, as RFC 9457 problems with a stable `code`."""

from collections.abc import Iterator, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any, Literal

import msgspec
from flask import Response
from msgspec import UNSET, Meta, Struct, UnsetType

from casino.player.periods import Period
from casino.refusals import INVALID_VALUE, Reason, Refusal
from casino.times import Timestamp
from service.access.credentials import UNAUTHORIZED
from service.api.fields import OutOfRange
from service.commands.currencies import UNKNOWN_CURRENCY
from service.commands.request import KEY_REUSED

MAX_ERRORS = 20
MAX_ECHO = 100

_STATUS: dict[str, int] = {}


def with_status(status: int, reason: Reason) -> Reason:
    """Sets the HTTP status of a reason, and returns the reason."""
    _STATUS[reason.code] = status
    return reason


def status_of(reason: Reason) -> int:
    """Unless one was set, it is 404 for a code that ends in `not_found`, and otherwise 409."""
    if reason.retryable:
        return 429
    return _STATUS.get(reason.code, 404 if reason.code.endswith("not_found") else 409)


UNREADABLE = with_status(400, Reason("unreadable_body", "The body is not usable JSON."))
BAD_REQUEST = with_status(400, Reason("bad_request", "The request is not valid HTTP."))
KEY_REQUIRED = with_status(
    400, Reason("idempotency_key_required", "This request needs an Idempotency-Key header.")
)
KEY_INVALID = with_status(
    400, Reason("idempotency_key_invalid", "An Idempotency-Key is 1 to 255 printable ASCII.")
)
FORBIDDEN = with_status(403, Reason("forbidden", "This credential may not do that."))
ROUTE_NOT_FOUND = Reason("route_not_found", "There is no such route. See /openapi.json.")
WRONG_METHOD = with_status(405, Reason("method_not_allowed", "The route has no such method."))
TOO_LARGE = with_status(413, Reason("body_too_large", "A body is at most 64 KiB."))
NOT_JSON = with_status(
    415, Reason("unsupported_media_type", "Send the body as `Content-Type: application/json`.")
)
INTERNAL = with_status(500, Reason("internal_error", "Redfelt failed. The outcome is unknown."))
UNAVAILABLE = with_status(
    503,
    Reason(
        "unavailable",
        "The store is unavailable, and the outcome is unknown. "
        "Repeat the request with the same Idempotency-Key or reference.",
    ),
)
with_status(401, UNAUTHORIZED)
for _reason in (INVALID_VALUE, UNKNOWN_CURRENCY, KEY_REUSED):
    with_status(422, _reason)


class BadValue(Struct, frozen=True, rename={"place": "in"}):
    """`pointer` is a JSON Pointer into the body, or to a path or query parameter.

    `min` and `max` bound a number. `rule` names a rule between settings: for `not_above`, `other`
    points to the setting whose value is `max`.
    """

    pointer: str
    detail: str
    place: str = "body"
    min: int | UnsetType = UNSET
    max: int | UnsetType = UNSET
    rule: Literal["not_above", "pay_table_order", "player_edge"] | UnsetType = UNSET
    other: str | UnsetType = UNSET


_Source = Literal["wallet", "stack", "operator_wallet"]
_UNTIL = "When the exclusion, the limit's period or the wait ends. Null is never."


class Problem(Struct, frozen=True):
    """The members after `errors` come with the codes that they explain, so that no client needs
    to parse `detail`. Amounts are in minor units of `currency`, and without it in bidding points.
    """

    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: list[BadValue] | UnsetType = UNSET
    currency: str | UnsetType = UNSET
    source: Annotated[_Source, Meta(description="What is short of money.")] | UnsetType = UNSET
    available: Annotated[int, Meta(description="What `source` can pay.")] | UnsetType = UNSET
    min: Annotated[int, Meta(description="The least that is allowed.")] | UnsetType = UNSET
    max: Annotated[int, Meta(description="The most that is allowed.")] | UnsetType = UNSET
    period: Annotated[Period, Meta(description="The loss limit's.")] | UnsetType = UNSET
    limit: Annotated[int, Meta(description="The loss limit.")] | UnsetType = UNSET
    remaining: Annotated[int, Meta(description="What the limit leaves.")] | UnsetType = UNSET
    until: Annotated[Timestamp | None, Meta(description=_UNTIL)] | UnsetType = UNSET


class Invalid(Refusal):
    """Refuses invalid values. `messages` is a string, or marshmallow's nested error messages."""

    def __init__(self, messages: Any, place: str = "body") -> None:
        self.errors = list(islice(_flatten(messages, "", place), MAX_ERRORS))
        first = self.errors[0]
        super().__init__(INVALID_VALUE, f"{first.pointer[1:] or 'The body'}: {first.detail}")


class TryLater(Refusal):
    """A refusal whose `Retry-After` is longer than the usual second."""

    def __init__(self, reason: Reason, after_s: int) -> None:
        super().__init__(reason)
        self.after_s = after_s


def _flatten(messages: Any, pointer: str, place: str) -> Iterator[BadValue]:
    if not isinstance(messages, Mapping):
        texts = [messages] if isinstance(messages, str) else messages
        bounds = next((text.bounds for text in texts if isinstance(text, OutOfRange)), {})
        yield BadValue(pointer, " ".join(texts), place, **bounds)
        return
    for name, nested in messages.items():
        step = str(name)[:MAX_ECHO].replace("~", "~0").replace("/", "~1")
        yield from _flatten(nested, pointer if name == "_schema" else f"{pointer}/{step}", place)


def problem(refusal: Refusal) -> Problem:
    status = status_of(refusal.reason)
    members = refusal.facts
    if isinstance(refusal, Invalid):
        members = {"errors": refusal.errors}
    elif refusal.pointer:
        members = {"errors": [BadValue(refusal.pointer, refusal.detail, **refusal.facts)]}
    title = _TITLES.get(status) or HTTPStatus(status).phrase
    return Problem("about:blank", title, status, refusal.code, refusal.detail, **members)


# Python renamed these in 3.13, and a title must not depend on its version.
_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}


def problem_response(refusal: Refusal) -> Response:
    body = problem(refusal)
    response = Response(
        msgspec.json.encode(body), body.status, content_type="application/problem+json"
    )
    if body.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif body.status in (429, 503):
        response.headers["Retry-After"] = refusal.after_s if isinstance(refusal, TryLater) else 1
    return response
