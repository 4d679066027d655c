"""How a player's limits and exclusion are shown."""

from msgspec import Struct

from casino.player.periods import PERIODS, Period, bounds
from casino.player.protection import room
from casino.player.state import Player
from casino.times import Timestamp, optional_timestamp, timestamp


class PendingLimit(Struct, frozen=True):
    """A higher limit, or with a null `amount` a removal, that is waiting out its 24 hours."""

    amount: int | None
    effective_at: Timestamp


class LimitView(Struct, frozen=True):
    """`remaining` is what this limit still lets the player buy in. A net win is a negative loss."""

    amount: int
    net_loss: int
    open_buy_ins: int
    remaining: int
    resets_at: Timestamp
    pending: PendingLimit | None


class CurrencyLimits(Struct, frozen=True):
    daily: LimitView | None
    weekly: LimitView | None
    monthly: LimitView | None


class ExclusionView(Struct, frozen=True):
    """A null `until` means for good."""

    since: Timestamp
    until: Timestamp | None


def limits_view(player: Player, now: int) -> dict[str, CurrencyLimits]:
    """By currency, for those with a limit in force."""
    found = {
        currency: [_limit(player, currency, period, now) for period in PERIODS]
        for currency in player.limits
    }
    return {currency: CurrencyLimits(*limits) for currency, limits in found.items() if any(limits)}


def exclusion_view(player: Player, now: int) -> ExclusionView | None:
    running = player.exclusion_at(now)
    if running is None:
        return None
    return ExclusionView(timestamp(running.since), optional_timestamp(running.until))


def _limit(player: Player, currency: str, period: Period, now: int) -> LimitView | None:
    amount, left = player.limit(currency, period, now), room(player, currency, period, now)
    if amount is None or left is None:
        return None
    held = player.limits[currency][period]
    waiting = now < held.effective_at
    return LimitView(
        amount=amount,
        net_loss=player.net_loss(currency, period, now),
        open_buy_ins=player.open_buy_ins(currency),
        remaining=max(0, left),
        resets_at=timestamp(bounds(period, now)[1]),
        pending=PendingLimit(held.amount, timestamp(held.effective_at)) if waiting else None,
    )
