"""A player's limits and losses by the true time, after commits were dated in the future."""

from collections.abc import Iterable

from casino.player import events as e
from casino.player.evolve import evolve
from casino.player.periods import PERIODS
from casino.player.protection import set_limits
from casino.player.state import Player
from casino.times import DAY_MS, Stamp


def correct_clock(history: Iterable[tuple[int, e.PlayerEvent]], now: int) -> e.ClockCorrected:
    """Replays the player's events, each with its time, as if the future ones had happened now.

    That errs on the player's safe side: their losses count today, and a higher limit waits anew.
    """
    player: Player | None = None
    opened_ahead = set()
    for time, event in history:
        if time > now and isinstance(event, e.SessionOpened) and event.expires_at > time:
            opened_ahead.add(event.session)
        if time > now and player and isinstance(event, e.LimitSet):
            for asked_now in set_limits(player, event.currency, {event.period: event.amount}, now):
                player = evolve(player, asked_now, Stamp(0, now))
        elif time > now and player and isinstance(event, e.Excluded):
            player = evolve(player, _counted_from_now(player, event, time, now), Stamp(0, now))
        else:
            player = evolve(player, event, Stamp(0, min(time, now)))
    assert player is not None
    limits = tuple(
        e.RestatedLimit(currency, period, limit.before, limit.amount, limit.effective_at)
        for currency, by_period in player.limits.items()
        for period, limit in by_period.items()
    )
    losses = tuple(
        e.RestatedLoss(currency, period, player.net_loss(currency, period, now))
        for currency in player.losses
        for period in PERIODS
    )
    ended = tuple(session for session in player.sessions if session in opened_ahead)
    excluded_until = player.exclusion.until if player.exclusion else None
    return e.ClockCorrected(player.id, limits, losses, excluded_until, ended)


def _counted_from_now(player: Player, event: e.Excluded, time: int, now: int) -> e.Excluded:
    """Redates an exclusion: one of whole days runs from now. It shortens no earlier one."""
    until, earlier = event.until, player.exclusion
    if until is None or (earlier and earlier.until is None):
        return e.Excluded(player.id, None)
    if until > time and (until - time) % DAY_MS == 0:
        until = now + until - time
    if earlier and earlier.until:
        until = max(until, earlier.until)
    return e.Excluded(player.id, until)
