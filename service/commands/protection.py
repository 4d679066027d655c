"""Setting loss limits and exclusions. The cash-outs that they force are in the same append."""

from collections.abc import Iterable, Mapping

from casino.player import protection
from casino.player.periods import Period
from casino.player.state import Player
from casino.table.commands import CashOut
from casino.times import DAY_MS
from events.aggregate import Aggregate
from service.clock.sources import is_ahead
from service.commands import tables
from service.commands.aggregate_types import PLAYERS, TABLES
from service.commands.handler import CommandHandler
from service.commands.players import existing_player, player_time
from service.commands.request import Outcome, Request
from service.commands.results import aggregate_after
from service.commands.unit_of_work import UnitOfWork
from service.commands.wallets import require_currency


def set_limits(
    handler: CommandHandler,
    request: Request,
    id: str,
    currency: str,
    amounts: Mapping[Period, int | None],
) -> None:
    def decide(work: UnitOfWork) -> Outcome:
        require_currency(work, id, currency)
        _set_limits(work, _up_to_date(work, id), currency, amounts)
        return work.outcome(PLAYERS, id)

    handler.run(request, "set_limits", PLAYERS.stream(id), decide)


def exclude(
    handler: CommandHandler,
    request: Request,
    id: str,
    days: int | None = None,
    until: int | None = None,
) -> tuple[Aggregate[Player], bool]:
    """Exclude for `days`, up to `until`, or for good. Returns the player, and if it was new."""

    def decide(work: UnitOfWork) -> Outcome:
        player = _up_to_date(work, id)
        start = player_time(work, id)
        now = work.now if is_ahead(start, work.now) else start
        if events := protection.exclude(player, start + days * DAY_MS if days else until, now):
            work.emit(PLAYERS, id, events)
            _cash_out(work, id, player.tables)
        return work.outcome(PLAYERS, id)

    done = handler.run(request, "exclude", PLAYERS.stream(id), decide)
    return aggregate_after(handler, PLAYERS, done), done.outcome.changed


def tighten_limit(
    handler: CommandHandler,
    request: Request,
    id: str,
    currency: str,
    period: Period,
    amount: int | None,
) -> None:
    """Sets a limit only if that tightens it. A player who does not exist is created."""

    def decide(work: UnitOfWork) -> Outcome:
        require_currency(work, id, currency)
        player = _existing_or_new(work, id)
        if protection.tightens_limit(player, currency, period, amount):
            _set_limits(work, player, currency, {period: amount})
        return work.outcome(PLAYERS, id)

    handler.run(request, "set_limits", PLAYERS.stream(id), decide)


def extend_exclusion(handler: CommandHandler, request: Request, id: str, until: int | None) -> None:
    """Excludes only if that keeps the player out for longer. One who does not exist is created."""

    def decide(work: UnitOfWork) -> Outcome:
        player = _existing_or_new(work, id)
        if protection.extends_exclusion(player, until, work.now):
            work.emit(PLAYERS, id, protection.exclude(player, until, work.now))
            _cash_out(work, id, player.tables)
        return work.outcome(PLAYERS, id)

    handler.run(request, "exclude", PLAYERS.stream(id), decide)


def _set_limits(
    work: UnitOfWork, player: Player, currency: str, amounts: Mapping[Period, int | None]
) -> None:
    """Sets the limits, and cashes the player out if more than they allow is at risk."""
    now = player_time(work, player.id)
    if events := protection.set_limits(player, currency, amounts, now):
        player = work.emit(PLAYERS, player.id, events).state
        _cash_out(work, player.id, protection.tables_over_limit(player, currency, now))


def _existing_or_new(work: UnitOfWork, id: str) -> Player:
    return _up_to_date(work, id) if work.state(PLAYERS, id) else Player(id)


def _up_to_date(work: UnitOfWork, id: str) -> Player:
    """Returns the player after their tables' overdue deadlines, which can end a sitting."""
    for table in existing_player(work, id).tables:
        work.load(TABLES, table)  # so that one conflict refreshes them all
    for table in existing_player(work, id).tables:
        tables.apply_overdue(work, table)
    return existing_player(work, id)


def _cash_out(work: UnitOfWork, player: str, ids: Iterable[str]) -> None:
    """Cashes the player out. A seat with a stake is marked as leaving, and cannot raise."""
    for table in ids:
        tables.decide_and_emit(work, table, CashOut(player, "rule"))
