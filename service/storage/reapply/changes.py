"""Works out what to apply again, from the lost events and the casino as it is now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from casino.player import events as e
from casino.player import protection as rules
from casino.player.periods import Period
from casino.player.state import Limit, Player
from events.log import Log
from service.access import keys, sessions
from service.commands import protection
from service.commands.aggregate_types import PLAYERS
from service.commands.handler import CommandHandler
from service.commands.request import Request
from service.queries.backwards import newest_first
from service.storage.reapply.later import LaterCommit, Protective

# Only what is `undone` needs applying. A limit is `not_tighter` if the loss undid a raise.
Status = Literal["undone", "applied", "refused", "in_force", "ended", "not_tighter"]
_Dated = list[tuple[int, Protective]]  # events, each with its commit's time


class Exclusion(Struct, frozen=True, tag="exclusion"):
    player: str
    until: int | None


class LossLimit(Struct, frozen=True, tag="limit"):
    player: str
    currency: str
    period: Period
    amount: int | None


class RevokedSession(Struct, frozen=True, tag="session"):
    player: str
    session: str


class RevokedKey(Struct, frozen=True, tag="key"):
    id: str
    name: str


Protection = RevokedKey | Exclusion | LossLimit | RevokedSession


class Change(Struct):
    """`reason` says why it was refused."""

    protection: Protection
    status: Status
    reason: str = ""


def plan(handler: CommandHandler, lost: Sequence[LaterCommit]) -> list[Change]:
    """Lists each lost protection, and whether it needs applying. It writes nothing."""
    by_player: defaultdict[str, _Dated] = defaultdict(list)
    held_keys, changes = handler.read(keys.all_keys), []
    for commit in lost:
        for event in commit.events:
            if not isinstance(event, keys.KeyRevoked):
                by_player[event.player].append((commit.time, event))
            elif key := held_keys.get(event.id):  # a key that was made after the loss is gone too
                status: Status = "undone" if key.revoked_at is None else "in_force"
                changes.append(Change(RevokedKey(key.id, key.name), status))
    for id, events in sorted(by_player.items()):
        loaded, now = handler.current(PLAYERS, id), handler.clock()
        player = loaded.state or Player(id)
        earliest = min(time for time, _ in events)
        since = list(_events_since(handler.log, id, loaded.version, earliest))
        changes += _exclusion(player, events, now)
        changes += _limits(player, events, since, now)
        changes += _sessions(player, events, since, now)
    return changes


def apply(handler: CommandHandler, request: Request, what: Protection) -> None:
    """Applies a protection. Its command checks again that it tightens, so play can go on."""
    match what:
        case RevokedKey():
            keys.revoke_key(handler, request, what.id)
        case Exclusion():
            protection.extend_exclusion(handler, request, what.player, what.until)
        case LossLimit(player, currency, period, amount):
            protection.tighten_limit(handler, request, player, currency, period, amount)
        case RevokedSession():
            sessions.end_session(handler, request, what.player, what.session)


def _events_since(
    log: Log, player: str, version: int, time: int
) -> Iterator[tuple[int, e.PlayerEvent]]:
    """Yields the player's events that are dated after a time, newest first, with their times."""
    for entry in newest_first(log, PLAYERS.stream(player), version):
        commit = PLAYERS.decode(entry)
        if commit.time <= time:
            return
        yield from ((commit.time, event) for event in commit.events)


def _exclusion(player: Player, lost: _Dated, now: int) -> Iterator[Change]:
    ends: list[int | None] = []
    for _, event in lost:
        if isinstance(event, e.Excluded):
            ends.append(event.until)
        elif isinstance(event, e.ClockCorrected) and ends:  # a fast clock had dated those
            ends = [event.excluded_until]
    if ends:
        until = None if None in ends else max(filter(None, ends), default=0)
        status: Status = "undone" if rules.extends_exclusion(player, until, now) else "in_force"
        has_ended = until is not None and until <= now
        yield Change(Exclusion(player.id, until), "ended" if has_ended else status)


def _limits(
    player: Player, lost: _Dated, since: Sequence[tuple[int, e.PlayerEvent]], now: int
) -> Iterator[Change]:
    limits: dict[tuple[str, Period], tuple[int, Limit]] = {}  # each with when it was last set
    for time, event in lost:
        if isinstance(event, e.LimitSet):
            key = event.currency, event.period
            before = limits[key][1].at(time) if key in limits else player.limit(*key, time)
            limits[key] = time, Limit(before, event.amount, event.effective_at)
    for (currency, period), (set_at, limit) in limits.items():
        # A raise that is still waiting is not brought forward.
        amounts = [each for each in (limit.at(now), limit.amount) if each is not None]
        wanted = LossLimit(player.id, currency, period, min(amounts, default=None))
        held = player.limits.get(currency, {}).get(period)
        # Once it has been in force again, a later raise is the player's own choice, and stands.
        was_set_again = any(time > set_at and _meets(event, wanted) for time, event in since)
        if was_set_again:
            yield Change(wanted, "in_force")
        elif rules.tightens_limit(player, currency, period, wanted.amount):
            yield Change(wanted, "undone")
        else:
            is_held = limit.amount == (held.amount if held else None)
            asked_for = LossLimit(player.id, currency, period, limit.amount)
            yield Change(asked_for, "in_force" if is_held else "not_tighter")


def _meets(event: e.PlayerEvent, wanted: LossLimit) -> bool:
    """Whether the event sets this limit, or a lower one."""
    if not isinstance(event, e.LimitSet) or event.amount is None or wanted.amount is None:
        return False
    is_same_limit = (event.currency, event.period) == (wanted.currency, wanted.period)
    return is_same_limit and event.amount <= wanted.amount


def _sessions(
    player: Player, lost: _Dated, since: Sequence[tuple[int, e.PlayerEvent]], now: int
) -> Iterator[Change]:
    """Lists only the sessions that work. One that was opened after a revocation is left alone."""
    opened = {event.session: time for time, event in since if isinstance(event, e.SessionOpened)}
    ended: set[str] = set()
    for time, event in lost:
        if isinstance(event, e.SessionEnded):
            ended.add(event.session)
        elif isinstance(event, e.ClockCorrected):
            ended.update(event.ended_sessions)
        elif isinstance(event, e.SessionsRevoked):
            ended.update(id for id in player.sessions if opened.get(id, 0) <= time)
    for id, session in player.sessions.items():
        if id in ended and session.expires_at > now:
            yield Change(RevokedSession(player.id, id), "undone")
