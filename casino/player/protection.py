"""Loss limits and self-exclusion.

Both are enforced at the buy-in, since nobody can lose more at a table than they brought to it.
A bet therefore never needs the player's stream. Where a table plays from the operator's wallet,
each debit is checked as a buy-in would be.
"""

from collections.abc import Mapping

from casino.player.events import Excluded, LimitSet
from casino.player.periods import PERIODS, Period, bounds
from casino.player.state import Exclusion, Player
from casino.refusals import INVALID_VALUE, Reason, Refusal
from casino.times import DAY_MS, optional_timestamp, timestamp

COOLING_OFF_MS = DAY_MS
MAX_EXCLUSION_DAYS = 36_500

LOSS_LIMIT_REACHED = Reason("loss_limit_reached", "The buy-in could pass a loss limit.")
SELF_EXCLUDED = Reason("self_excluded", "The player is excluded from play.")
EXCLUSION_STANDS = Reason("exclusion_stands", "An exclusion cannot be shortened.")


def room(player: Player, currency: str, period: Period, now: int) -> int | None:
    """How much more may be bought in. Negative if too much is at risk; None with no limit.

    A net win counts as no loss. Were it to add room, a seat held past the period's end could lose
    more than the limit in the next.
    """
    limit = player.limit(currency, period, now)
    if limit is None:
        return None
    return limit - max(0, player.net_loss(currency, period, now)) - player.open_buy_ins(currency)


def tightest(player: Player, currency: str, now: int) -> tuple[int, Period] | None:
    """The least room that any limit leaves, and that limit's period."""
    rooms = [(room(player, currency, period, now), period) for period in PERIODS]
    return min(((left, period) for left, period in rooms if left is not None), default=None)


def require_within_limits(
    player: Player, currency: str, amount: int, now: int, use: str = "buy in with"
) -> None:
    if (found := tightest(player, currency, now)) and amount > found[0]:
        left, period = found
        detail = f"The {period} {currency} loss limit leaves {max(0, left)} to {use}."
        raise Refusal(
            LOSS_LIMIT_REACHED,
            detail,
            currency=currency,
            period=period,
            limit=player.limit(currency, period, now),
            remaining=max(0, left),
            until=timestamp(bounds(period, now)[1]),
        )


def tables_over_limit(player: Player, currency: str, now: int) -> list[str]:
    found = tightest(player, currency, now)
    return player.tables_in(currency) if found and found[0] < 0 else []


def set_limits(
    player: Player, currency: str, amounts: Mapping[Period, int | None], now: int
) -> list[LimitSet]:
    """A tighter limit acts at once, and a looser one waits. Asking again restarts no wait."""
    events = []
    for period, amount in amounts.items():
        held = player.limits.get(currency, {}).get(period)
        if amount == (held.amount if held else None):
            continue
        current = player.limit(currency, period, now)
        looser = current is not None and (amount is None or amount > current)
        effective_at = now + COOLING_OFF_MS if looser else now
        events.append(LimitSet(player.id, currency, period, amount, effective_at))
    return events


def tightens_limit(player: Player, currency: str, period: Period, amount: int | None) -> bool:
    """Whether setting this limit leaves it lower in the end, and at no time higher."""
    held = player.limits.get(currency, {}).get(period)
    return amount is not None and (held is None or held.amount is None or amount < held.amount)


def extends_exclusion(player: Player, until: int | None, now: int) -> bool:
    """Whether an exclusion with this end would keep the player out for longer."""
    running = player.exclusion_at(now)
    excluded_until = running.until if running else now
    return excluded_until is not None and (until is None or until > excluded_until)


def require_not_excluded(player: Player, now: int) -> None:
    if exclusion := player.exclusion_at(now):
        until = optional_timestamp(exclusion.until)
        raise Refusal(SELF_EXCLUDED, _described(exclusion), until=until)


def exclude(player: Player, until: int | None, now: int) -> list[Excluded]:
    """Begins or lengthens an exclusion. There is no event if that very one is running."""
    if until is not None and not now < until <= now + MAX_EXCLUSION_DAYS * DAY_MS:
        detail = f"An exclusion must end in the next {MAX_EXCLUSION_DAYS} days, or be permanent."
        raise Refusal(INVALID_VALUE, detail, "/until")
    if running := player.exclusion_at(now):
        if until == running.until:
            return []
        if until is not None and (running.until is None or until < running.until):
            detail = f"{_described(running)} That cannot be shortened."
            raise Refusal(EXCLUSION_STANDS, detail, until=optional_timestamp(running.until))
    return [Excluded(player.id, until)]


def _described(exclusion: Exclusion) -> str:
    end = "for good" if exclusion.until is None else f"until {timestamp(exclusion.until)}"
    return f"The player is excluded {end}."
