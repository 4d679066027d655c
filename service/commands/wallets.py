"""Money entering and leaving the casino."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from casino.player import wallet
from casino.player.events import Adjusted, Deposited, PlayerEvent, Transaction, Withdrawn
from casino.player.state import Player
from casino.refusals import INVALID_VALUE, Reason, Refusal
from events.commit import Commit
from service.commands import currencies
from service.commands.aggregate_types import PLAYERS, TABLES
from service.commands.handler import CommandHandler
from service.commands.players import existing_player
from service.commands.request import CommandResult, Outcome, Request
from service.commands.unit_of_work import UnitOfWork

REFERENCE_USED = Reason("reference_used", "This reference already moved money, with other values.")
TRANSACTION_NOT_FOUND = Reason("transaction_not_found", "No money has moved under this reference.")

TransactionType = Literal["deposit", "withdrawal", "adjustment"]
TRANSACTION_TYPES: dict[type[Transaction], TransactionType] = {
    Deposited: "deposit",
    Withdrawn: "withdrawal",
    Adjusted: "adjustment",
}


class Booked(Struct, frozen=True):
    """`new` is false where the reference had already moved this money."""

    transaction: Transaction
    time: int
    new: bool


class Wallet(Struct, frozen=True):
    """`on_tables` is stacks plus live stakes."""

    available: int
    on_tables: int


def deposit(
    handler: CommandHandler,
    request: Request,
    player: str,
    reference: str,
    currency: str,
    amount: int,
) -> Booked:
    def make(work: UnitOfWork) -> Transaction:
        currencies.use(work, currency)
        state = work.state(PLAYERS, player) or Player(player)
        return wallet.deposit(state, reference, currency, amount)

    def same(event: Transaction) -> bool:
        return isinstance(event, Deposited) and (event.currency, event.amount) == (currency, amount)

    return transact(handler, request, "deposit", player, reference, make, same)


def withdraw(
    handler: CommandHandler,
    request: Request,
    player: str,
    reference: str,
    currency: str,
    amount: int | None,
) -> Booked:
    def make(work: UnitOfWork) -> Transaction:
        require_currency(work, player, currency)
        return wallet.withdraw(existing_player(work, player), reference, currency, amount)

    def same(event: Transaction) -> bool:
        if not isinstance(event, Withdrawn):
            return False
        return (event.currency, None if event.all else event.amount) == (currency, amount)

    return transact(handler, request, "withdrawal", player, reference, make, same)


def adjust(
    handler: CommandHandler,
    request: Request,
    player: str,
    reference: str,
    currency: str,
    amount: int,
    reason: str,
    round: tuple[str, int] | None = None,
) -> Booked:
    """`round` is a table and a number."""
    table, number = round or (None, None)

    def make(work: UnitOfWork) -> Transaction:
        require_currency(work, player, currency)
        state = existing_player(work, player)
        if round:
            _require_round(work, *round, currency)
        return wallet.adjust(state, reference, currency, amount, reason, table, number)

    def same(event: Transaction) -> bool:
        if not isinstance(event, Adjusted):
            return False
        booked = (event.currency, event.amount, event.reason, event.table, event.round)
        return booked == (currency, amount, reason, table, number)

    return transact(handler, request, "adjustment", player, reference, make, same)


def require_currency(work: UnitOfWork, player: str, currency: str) -> None:
    """Money in a wallet can always leave, even if nothing says what its decimals are."""
    state = work.state(PLAYERS, player)
    if state is None or currency not in state.wallets:
        currencies.decimals_of(work, currency)


def _require_round(work: UnitOfWork, id: str, number: int, currency: str) -> None:
    table = work.state(TABLES, id)
    if table is None or number > table.rounds_opened:
        raise Refusal(INVALID_VALUE, f"There is no round {id}/{number}.", "/round")
    if table.currency != currency:
        detail = f"Round {id}/{number} is played in {table.currency}."
        raise Refusal(INVALID_VALUE, detail, "/currency")


def transact(
    handler: CommandHandler,
    request: Request,
    intent: str,
    player: str,
    reference: str,
    make: Callable[[UnitOfWork], Transaction],
    same: Callable[[Transaction], bool],
) -> Booked:
    """Book a transaction once for good. `same` says whether an earlier one is this one."""

    def decide(work: UnitOfWork) -> Outcome:
        work.load(PLAYERS, player)
        if earlier := work.holder_of(reference_claim(player, reference)):
            if not same(_transaction(handler.commit_of(PLAYERS, CommandResult(earlier)))):
                raise Refusal(REFERENCE_USED)
            return earlier
        work.emit(PLAYERS, player, [make(work)], claims=True)
        return work.outcome(PLAYERS, player)

    done = handler.run(request, intent, PLAYERS.stream(player), decide)
    commit = handler.commit_of(PLAYERS, done)
    return Booked(_transaction(commit), commit.time, done.outcome.changed)


def find(handler: CommandHandler, player: str, reference: str) -> Booked:
    def look(work: UnitOfWork) -> Outcome:
        earlier = work.holder_of(reference_claim(player, reference))
        if earlier is None:
            raise Refusal(TRANSACTION_NOT_FOUND)
        return earlier

    commit = handler.commit_of(PLAYERS, CommandResult(handler.read(look)))
    return Booked(_transaction(commit), commit.time, new=False)


def wallets_of(work: UnitOfWork, player: Player) -> dict[str, Wallet]:
    on_tables = dict.fromkeys(player.wallets, 0)
    for table in [work.state(TABLES, id) for id in player.tables]:
        if table is not None:
            on_tables[table.currency] = on_tables.get(table.currency, 0) + table.chips_of(player.id)
    return {code: Wallet(player.available(code), chips) for code, chips in on_tables.items()}


def reference_claim(player: str, reference: str) -> str:
    return f"reference/{player}/{reference}"


def _transaction(commit: Commit[PlayerEvent]) -> Transaction:
    return next(event for event in commit.events if isinstance(event, Transaction))
