"""Commands to a table. Chips that cross to or from a wallet do so in the same append."""

from collections.abc import Mapping
from typing import Any

from casino.games import GAMES
from casino.player import protection, wallet
from casino.player.events import WalletCashedOut
from casino.player.operator_wallet import WALLET_UNAVAILABLE
from casino.refusals import Refusal
from casino.table import commands, decide, limits
from casino.table.events import (
    BetRefunded,
    BetWithdrawn,
    BoughtIn,
    CashedOut,
    Movement,
    PayoutMade,
    SatDown,
)
from casino.table.play import Play
from casino.table.reasons import TABLE_EXISTS, TABLE_NOT_FOUND
from casino.times import Stamp
from events.commit import Actor
from events.errors import StoreError
from service.commands import currencies, originals, transfers
from service.commands.aggregate_types import PLAYERS, TABLES, AnyTable
from service.commands.compatibility import UpgradeUnfinished
from service.commands.handler import CommandHandler
from service.commands.players import existing_player, player_time
from service.commands.request import SYSTEM, CommandResult, Outcome, Request
from service.commands.unit_of_work import UnitOfWork

_TIMER = (SYSTEM, "timer")
ENDS_STAKE = BetWithdrawn | BetRefunded | PayoutMade


def create(
    handler: CommandHandler,
    request: Request,
    id: str,
    game: str,
    currency: str,
    settings: Mapping[str, Any],
    **details: Any,
) -> CommandResult:
    def decide_creation(work: UnitOfWork) -> Outcome:
        add_table(work, id, game, currency, settings, **details)
        return work.outcome(TABLES, id)

    return handler.run(request, "create_table", TABLES.stream(id), decide_creation)


def add_table(
    work: UnitOfWork, id: str, game: str, currency: str, settings: Mapping[str, Any], **details: Any
) -> None:
    """`details` are the optional fields of `TableCreated`."""
    exists = work.state(TABLES, id) is not None
    decimals = currencies.use(work, currency)
    at = Stamp(*work.next_stamp(TABLES, id))
    rules = work.compatibility.rules_version(game)
    if rules is None:
        raise UpgradeUnfinished(f"a table of {game}")
    play = decide.create(
        GAMES[game], id, currency, decimals, settings, at, work.entropy, rules, **details
    )
    if exists:
        raise Refusal(TABLE_EXISTS)
    emit_events(work, play)


def handle(
    handler: CommandHandler, request: Request, intent: str, id: str, command: commands.Command
) -> CommandResult:
    """Run a command at a table, after whatever is overdue there, and append its events."""

    def decide_command(work: UnitOfWork) -> Outcome:
        if isinstance(command, commands.CashOut):
            work.load(PLAYERS, command.player)  # so that one conflict refreshes both streams
        apply_overdue(work, id)
        decide_and_emit(work, id, command)
        outcome = work.outcome(TABLES, id)
        if isinstance(command, commands.Change) and outcome.changed:
            originals.publish_change(work, existing_table(work, id))
        return outcome

    return handler.run(request, intent, TABLES.stream(id), decide_command)


def buy_in(
    handler: CommandHandler, request: Request, id: str, player: str, amount: int, seat: int | None
) -> CommandResult:
    def decide_buy_in(work: UnitOfWork) -> Outcome:
        work.load(PLAYERS, player)
        apply_overdue(work, id)
        buyer = existing_player(work, player)
        protection.require_not_excluded(buyer, player_time(work, player))
        _replace_long_round(work, id, player)
        decide_and_emit(work, id, commands.BuyIn(player, amount, seat, buyer.name))
        return work.outcome(TABLES, id)

    return handler.run(request, "buy_in", TABLES.stream(id), decide_buy_in)


def sit(
    handler: CommandHandler, request: Request, id: str, player: str, seat: int | None
) -> CommandResult:
    def decide_sitting(work: UnitOfWork) -> Outcome:
        work.load(PLAYERS, player)
        apply_overdue(work, id)
        seat_player(work, id, player, seat)
        return work.outcome(TABLES, id)

    return handler.run(request, "sit", TABLES.stream(id), decide_sitting)


def seat_player(work: UnitOfWork, id: str, player: str, seat: int | None = None) -> None:
    """Seat a player with no chips. One who is seated already stays as they are."""
    state = existing_player(work, player)
    protection.require_not_excluded(state, player_time(work, player))
    if existing_table(work, id).seat_of(player) is None:
        _replace_long_round(work, id, player)
    decide_and_emit(work, id, commands.Sit(player, seat, state.name))


def fire(handler: CommandHandler, id: str) -> None:
    """Apply what is overdue, and store the next due time. Firing early or twice does no harm."""

    def decide_tick(work: UnitOfWork) -> Outcome:
        work.retime(TABLES, id)
        if work.state(TABLES, id) is not None:
            apply_overdue(work, id)
        # `work.outcome` leaves out what was overdue, which here is the whole command.
        return Outcome(TABLES.stream(id), work.load(TABLES, id).version, bool(work.changes))

    handler.run(Request(SYSTEM), "timer", TABLES.stream(id), decide_tick)


def retime(handler: CommandHandler, id: str) -> None:
    """Store the table's due time again, and append nothing."""
    handler.read(lambda work: work.retime(TABLES, id))


def existing_table(work: UnitOfWork, id: str) -> AnyTable:
    table = work.state(TABLES, id)
    if table is None:
        raise Refusal(TABLE_NOT_FOUND)
    return table


def apply_overdue(work: UnitOfWork, id: str) -> None:
    """Apply the table's overdue deadlines, and give a copy its original's terms.

    Every command does this first, so a late one is refused even with the timers down.
    """
    due = decide.due(existing_table(work, id))
    if due is not None and due <= work.next_time(TABLES, id):
        decide_and_emit(work, id, commands.Tick(), by=_TIMER)
        work.savepoint()
    _follow_original(work, id)


def _follow_original(work: UnitOfWork, id: str) -> None:
    """A copy takes its original's terms when it is next used, so idle copies cost nothing."""
    table = existing_table(work, id)
    if table.copy_of and (change := originals.published(work).change_for(table)):
        decide_and_emit(work, id, change, by=(SYSTEM, "change_table"))
        work.savepoint()


def decide_and_emit(
    work: UnitOfWork, id: str, command: commands.Command, by: tuple[Actor, str] | None = None
) -> None:
    play = decide_only(work, id, command)
    if play.table.wallet == "operator" and stake_in(play):
        raise Refusal(WALLET_UNAVAILABLE)  # a stake must come with its confirmed debit
    emit_events(work, play, by)


def stake_in(play: Play[Any, Any]) -> Movement | None:
    """The event, if any, by which a player's action changes their stake without ending it."""
    for event in play.events:
        if isinstance(event, Movement) and event.round and event.postings:
            return None if isinstance(event, ENDS_STAKE) else event
    return None


def decide_only(work: UnitOfWork, id: str, command: commands.Command) -> Play[Any, Any]:
    """What the command would do at the table. Nothing is recorded."""
    table, at = existing_table(work, id), Stamp(*work.next_stamp(TABLES, id))
    game = GAMES[table.game]
    if table.round and table.round.rules_version > game.rules_version:
        raise StoreError(f"The round at {id} opened under later rules than these. Upgrade Redfelt.")
    rules = work.compatibility.rules_version(game.name)
    return decide.decide(game, table, command, at, work.entropy, rules)


def _replace_long_round(work: UnitOfWork, id: str, buyer: str) -> None:
    round = existing_table(work, id).round
    if round and limits.needs_replacing(round, buyer):
        void = commands.Void(round.number, "The round grew too long without play.", "system")
        decide_and_emit(work, id, void, by=(SYSTEM, "void"))


def emit_events(
    work: UnitOfWork, play: Play[Any, Any], by: tuple[Actor, str] | None = None
) -> None:
    """Emit a table's events, and the matching events on the streams of the players concerned."""
    table = play.table
    if play.events:
        work.emit(TABLES, table.id, play.events, state=table, by=by)
    for event in play.events:
        if table.wallet == "operator" and isinstance(event, Movement):
            transfers.follow_table(work, table, event, by)
        if isinstance(event, SatDown):
            seated = wallet.sit(existing_player(work, event.player), table.id, table.currency)
            work.emit(PLAYERS, event.player, [seated], by=by)
        elif isinstance(event, BoughtIn):
            player = existing_player(work, event.player)
            paid = wallet.buy_in(player, table.id, table.currency, event.amount)
            now = player_time(work, player.id)
            protection.require_within_limits(player, table.currency, event.amount, now)
            work.emit(PLAYERS, event.player, [paid], by=by)
        elif isinstance(event, CashedOut):
            returned = WalletCashedOut(event.player, table.id, table.currency, event.amount)
            work.emit(PLAYERS, event.player, [returned], by=by)
