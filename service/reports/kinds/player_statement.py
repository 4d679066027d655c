"""One player's money, bets, limits, exclusions, sessions and disputes. It names nobody else.

Staff appear by their role alone. What they wrote for each other is left out, as it may name others.
"""

from collections import Counter, defaultdict
from typing import Any

from casino.dispute.events import DisputeOpened, DisputeResolved
from casino.event import Event, name_of
from casino.player import events as e
from casino.times import optional_timestamp, timestamp
from events.commit import Commit, Entry
from service.commands.aggregate_types import DISPUTES, PLAYERS
from service.commands.request import SYSTEM
from service.reports.books import Books, owners
from service.reports.content import ReportContent, Row, Section
from service.reports.kinds.bets import BetList
from service.reports.kinds.revenue import wallet_of
from service.reports.rounds import RoundReader
from service.reports.source import Source

BALANCES = (
    "currency $opening $deposits $withdrawals $adjustments $staked $returned $to_operator_wallet "
    "$closing $on_tables"
)
BALANCES_NOTE = (
    "Opening and closing count the wallet and the chips on tables. Closing is opening, plus "
    "deposits, adjustments and what bets returned, less withdrawals, what was staked, and what "
    "went to a wallet that the operator keeps."
)
BETS = "placed_at ended_at round game currency $bet $raised outcome $staked $returned $refunded"
TRANSACTIONS = "currency $amount wallet reference table round dispute"


class Statement:
    """Lists the events of the player's own stream, and of their disputes."""

    def __init__(self, content: ReportContent, source: Source) -> None:
        self._spec, self._source = content.spec, source
        self.moved: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by currency

        def section(name: str, columns: str, note: str = "") -> Section:
            return content.add_section(name, name.capitalize(), f"time type by {columns}", note)

        self._transactions = section(
            "transactions", TRANSACTIONS, "What the wallet gained or lost."
        )
        self.bets = BetList(content, source, BETS)
        self._transfers = section(
            "transfers",
            "transfer transfer_type round currency $amount",
            "Calls to the wallet that the operator keeps.",
        )
        self._limits = section(
            "limits", "currency period $amount effective_at", "With no amount, it is removed."
        )
        self._exclusions = section("exclusions", "ends_at", "With no end, it is for good.")
        self._sessions = section("sessions", "session name table expires_at")
        self._disputes = section(
            "disputes", "dispute round complaint outcome reason currency $award"
        )

    def read(self, entry: Entry) -> None:
        commit: Commit[Any]
        if PLAYERS.id_of(entry.stream) == self._spec.player:
            commit = PLAYERS.decode(entry)
        elif DISPUTES.id_of(entry.stream):
            commit = DISPUTES.decode(entry)
        else:
            return
        for event in commit.events:
            if event.player == self._spec.player and self._spec.holds(commit.time):
                about = {"time": timestamp(commit.time), "type": name_of(type(event))}
                self._add(event, about | {"by": _author_role(commit, event)})

    def _add(self, event: Event, row: Row) -> None:
        match event:
            case e.Transaction():
                self._transactions.add(row | self._transaction(event))
            case e.TableMovement():
                amount = -event.amount if isinstance(event, e.WalletBoughtIn) else event.amount
                row |= {"currency": event.currency, "amount": amount, "wallet": "internal"}
                self._transactions.add(row | {"table": self._source.reported_as(event.table)})
            case e.TransferEvent(transfer=sent):
                row |= {"transfer": sent.id, "transfer_type": sent.type}
                row |= {"currency": sent.currency, "amount": sent.amount}
                self._transfers.add(row | {"round": f"{sent.table}/{sent.round}"})
            case e.LimitSet():
                self._limits.add(row | _limit(event))
            case e.Excluded():
                self._exclusions.add(row | {"ends_at": optional_timestamp(event.until)})
            case e.SessionOpened():
                for displaced in event.displaced:
                    self._sessions.add(row | {"type": "session.displaced", "session": displaced})
                row |= {"session": event.session, "name": event.name, "table": event.table}
                self._sessions.add(row | {"expires_at": timestamp(event.expires_at)})
            case e.SessionEnded():
                self._sessions.add(row | {"session": event.session})
            case e.SessionsRevoked():
                self._sessions.add(row)
            case e.ClockCorrected():
                self._add_correction(event, row)
            case DisputeOpened():
                self._disputes.add(row | _dispute(event) | {"complaint": event.complaint})
            case DisputeResolved():
                row |= {"outcome": event.outcome, "reason": event.reason, "award": event.award}
                self._disputes.add(row | _dispute(event))

    def _transaction(self, event: e.Transaction) -> Row:
        """Counts a deposit, withdrawal or adjustment, and returns its columns."""
        moved = self.moved[event.currency]
        row: Row = {"currency": event.currency, "amount": event.amount, "wallet": "internal"}
        if isinstance(event, e.Adjusted):
            moved["adjustments"] += event.amount
            row |= {"wallet": wallet_of(event), "dispute": event.dispute}
            if event.table:
                row["table"] = self._source.reported_as(event.table)
                row["round"] = f"{event.table}/{event.round}"
        elif isinstance(event, e.Withdrawn):
            moved["withdrawals"] += event.amount
            row["amount"] = -event.amount
        else:
            moved["deposits"] += event.amount
        return row | {"reference": event.reference}

    def _add_correction(self, event: e.ClockCorrected, row: Row) -> None:
        for limit in event.limits:
            self._limits.add(row | _limit(limit))
        if event.excluded_until is not None:
            self._exclusions.add(row | {"ends_at": timestamp(event.excluded_until)})
        for session in event.ended_sessions:
            self._sessions.add(row | {"session": session})


def _author_role(commit: Commit[Any], event: Event) -> str:
    """Returns the role of whoever asked for an event.

    What follows from a round's end is the system's doing, whoever ended the round.
    """
    actor = commit.actor
    match event:
        case e.WalletCashedOut():
            was_asked_for = commit.intent == "cash_out"
        case e.TransferRequested():
            was_asked_for = event.transfer.type == "debit"
        case e.TransferEvent():
            was_asked_for = isinstance(event, e.TransferRetried | e.TransferSettled)
        case _:
            return actor.role
    by_another_player = actor.role == "player" and actor.id != event.player
    return actor.role if was_asked_for and not by_another_player else SYSTEM.role


def _limit(limit: e.LimitSet | e.RestatedLimit) -> Row:
    row = {"currency": limit.currency, "period": limit.period, "amount": limit.amount}
    return row | {"effective_at": timestamp(limit.effective_at)}


def _dispute(event: DisputeOpened | DisputeResolved) -> Row:
    round = f"{event.table}/{event.round}"
    return {"dispute": event.dispute, "round": round, "currency": event.currency}


def _balances(books: Books, player: str | None) -> defaultdict[str, Counter[str]]:
    """Adds up the player's accounts in the ledger, by currency."""
    balances: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (currency, name), account in books.accounts.items():
        table, owner = owners(name)
        if owner != player:
            continue
        row, sums = account.row(), balances[currency]
        if name.startswith("operator:"):
            sums["to_operator_wallet"] += row["closing"] - row["opening"]
        else:
            sums.update(opening=row["opening"], closing=row["closing"])
            sums["on_tables"] += row["closing"] if table else 0
    return balances


def fill(content: ReportContent, source: Source) -> None:
    content.title = "Player statement"
    balances = content.add_section("balances", "Balances", BALANCES, BALANCES_NOTE)
    books = Books(content, source, follows_stakes=False)
    rounds, statement = RoundReader(source), Statement(content, source)
    books.bring_forward()
    for entry in source.entries():
        books.enter(entry)
        statement.read(entry)
        for played in rounds.read(entry):
            statement.bets.add(played)
    content.record_span(source.span)
    totals = _balances(books, content.spec.player)
    for currency, sums in (*statement.moved.items(), *statement.bets.totals.items()):
        totals[currency].update(sums)
    for currency, sums in sorted(totals.items()):
        figures = {name: sums[name] for name in balances.money_columns}
        if any(figures.values()):
            balances.add({"currency": currency, **figures})
