"""Loss limits and self-exclusion."""

from typing import Any

from marshmallow import Schema, ValidationError, validates_schema
from msgspec import Struct

from casino.player.periods import PERIODS
from casino.player.protection import EXCLUSION_STANDS, MAX_EXCLUSION_DAYS
from casino.player.views import (
    CurrencyLimits,
    ExclusionView,
    LimitView,
    exclusion_view,
    limits_view,
)
from casino.player.wallet import MAX_WALLET, PLAYER_NOT_FOUND
from service.access.roles import OPERATOR, PLAYER, STAFF
from service.api import fields
from service.api.route import Call, route
from service.commands import protection
from service.commands.currencies import UNKNOWN_CURRENCY
from service.commands.players import existing_player, player_time
from service.commands.unit_of_work import UnitOfWork


class PlayerLimits(Struct, frozen=True):
    """`limits` is by currency."""

    player: str
    limits: dict[str, CurrencyLimits]


def _limit(window: str) -> fields.Integer:
    about = f"The most to lose in a {window}, in minor units. Null removes the limit."
    return fields.Integer(0, MAX_WALLET, allow_none=True, metadata={"description": about})


class LimitsRequest(Schema):
    currency = fields.currency(required=True)
    daily = _limit("day from 00:00 UTC")
    weekly = _limit("week from Monday 00:00 UTC")
    monthly = _limit("calendar month in UTC")

    @validates_schema
    def _some(self, body: dict[str, Any], **_: Any) -> None:
        if not body.keys() & set(PERIODS):
            raise ValidationError("Give at least one of `daily`, `weekly` and `monthly`.")


class ExclusionRequest(Schema):
    days = fields.Integer(1, MAX_EXCLUSION_DAYS, metadata={"description": "Of 24 hours, from now."})
    until = fields.Time("When it ends.")
    permanent = fields.Flag(metadata={"description": "It never ends."})

    @validates_schema
    def _one_of_them(self, body: dict[str, Any], **_: Any) -> None:
        if ("days" in body) + ("until" in body) + body.get("permanent", False) != 1:
            raise ValidationError("Give one of `days`, `until` and `permanent: true`.")


_DAILY = LimitView(5000, 1200, 1000, 2800, "2026-01-06T00:00:00.000Z", None)
_EXAMPLE = PlayerLimits("ann", {"EUR": CurrencyLimits(_DAILY, None, None)})


@route(
    "GET",
    "/v1/players/{player}/limits",
    STAFF | PLAYER,
    response=PlayerLimits,
    refusals=[PLAYER_NOT_FOUND],
    response_example=_EXAMPLE,
)
def get_limits(call: Call) -> PlayerLimits:
    """A player's loss limits, and how much of each is left."""
    return _limits(call)


def _limits(call: Call) -> PlayerLimits:
    def read(work: UnitOfWork) -> PlayerLimits:
        player = existing_player(work, call.path["player"])
        return PlayerLimits(player.id, limits_view(player, player_time(work, player.id)))

    return call.house.handler.read(read)


@route(
    "PUT",
    "/v1/players/{player}/limits",
    OPERATOR | PLAYER,
    body=LimitsRequest(),
    example={"currency": "EUR", "daily": 5000},
    response=PlayerLimits,
    refusals=[PLAYER_NOT_FOUND, UNKNOWN_CURRENCY],
    response_example=_EXAMPLE,
)
def set_limits(call: Call) -> PlayerLimits:
    """Set loss limits in one currency. A period that is left out stays as it is.

    A new or lower limit acts at once, and cashes the player out if more than it allows is at
    risk. Raising or removing one takes 24 hours, whoever asks.
    """
    amounts = {period: call.body[period] for period in PERIODS if period in call.body}
    player, currency = call.path["player"], call.body["currency"]
    protection.set_limits(call.house.handler, call.request, player, currency, amounts)
    return _limits(call)


@route(
    "POST",
    "/v1/players/{player}/exclusions",
    OPERATOR | PLAYER,
    body=ExclusionRequest(),
    example={"days": 30},
    response=ExclusionView,
    statuses={201: "Begun or lengthened.", 200: "This exclusion was already running."},
    refusals=[PLAYER_NOT_FOUND, EXCLUSION_STANDS],
    response_example=ExclusionView("2026-01-05T20:15:03.120Z", "2026-02-04T20:15:03.120Z"),
)
def exclude_player(call: Call) -> tuple[ExclusionView | None, int]:
    """Exclude a player from play, and cash them out of every table.

    A stake that is already in play is settled first, and cannot be raised. Nobody can shorten
    an exclusion. It never blocks a withdrawal.
    """
    player, days, until = call.path["player"], call.body.get("days"), call.body.get("until")
    excluded, new = protection.exclude(call.house.handler, call.request, player, days, until)
    assert excluded.state is not None
    now = min(excluded.time, call.house.clock())  # the commit may be dated in the future
    return exclusion_view(excluded.state, now), 201 if new else 200
