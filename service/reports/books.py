"""Adds up the postings by account, for the ledger report and the player statement."""

from collections import Counter, defaultdict
from typing import Any

from msgspec import Struct

from casino.event import name_of
from casino.postings import Posting
from casino.table.events import RoundSettled, RoundVoided
from events.commit import Commit, Entry
from service.commands.aggregate_types import PLAYERS, TABLES
from service.reports.content import ReportContent, Row
from service.reports.source import Source

MAY_BE_NEGATIVE = ("outside", "operator", "house")


class Account(Struct, gc=False):
    opening: int = 0
    credits: int = 0
    debits: int = 0
    running: int = 0  # the balance so far in the log, whatever the period

    def row(self) -> Row:
        closing = self.opening + self.credits - self.debits
        moved = {"credits": self.credits, "debits": self.debits}
        return {"opening": self.opening, **moved, "closing": closing}


class Books:
    """Adds up the postings by account and by cause, and notes overdrafts and leftover stakes."""

    def __init__(
        self, content: ReportContent, source: Source, *, follows_stakes: bool = True
    ) -> None:
        """With `follows_stakes`, it also tracks the stakes in each table's live round.

        Turn that off when a `RoundReader` reads the same span: `Span.lead_in` gives a round's
        earlier commits only once.
        """
        self.content, self.spec, self.source = content, content.spec, source
        self._follows_stakes = follows_stakes
        self.accounts: defaultdict[tuple[str, str], Account] = defaultdict(Account)
        self.counts, self.amounts = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        # By table: the stakes in its live round, by round, player and currency.
        self.held: defaultdict[str, Counter[tuple[int, str, str]]] = defaultdict(Counter)

    def bring_forward(self) -> None:
        """Opens the books with the close's balances, and the stakes that were held then."""
        span = self.source.span
        open_tables: set[str | None] = set()  # those that may have held a stake
        for currency, balances in span.state.accounts.items():
            for name, balance in balances.items():
                self.accounts[currency, name] = Account(opening=balance, running=balance)
                if name.startswith("stake:"):
                    open_tables.add(owners(name)[0])
        # A close counts every posting before it, and an opening balance only those dated earlier.
        for entry in span.postdated():
            self.source.advance(0)
            open_tables.add(TABLES.id_of(entry.stream))
            if commit := _decode(entry):
                self._remove_from_opening(commit)
        if self._follows_stakes:
            for table in filter(None, open_tables):
                self._track_earlier_stakes(table)

    def enter(self, entry: Entry) -> None:
        """Adds the postings of the span's next commit."""
        commit, table = _decode(entry), TABLES.id_of(entry.stream)
        if commit is None:
            return
        if table and self._follows_stakes:
            self._track_earlier_stakes(table)
        for event in commit.events:
            for posting in getattr(event, "postings", ()):
                self._post(entry.position, commit.time, event, posting, table)
            if table and self._follows_stakes:
                self._track_stakes(table, commit.time, event)

    def _remove_from_opening(self, commit: Commit[Any]) -> None:
        for event in commit.events:
            for posting in getattr(event, "postings", ()):
                for name, change in _changes(posting):
                    self.accounts[posting.currency, name].opening -= change

    def _track_earlier_stakes(self, table: str) -> None:
        """Tracks the stakes of the round that was open at the close."""
        for entry in self.source.span.lead_in(TABLES.stream(table)):
            commit = TABLES.decode(entry)
            for event in commit.events:
                self._track_stakes(table, commit.time, event)

    def _track_stakes(self, table: str, time: int, event: Any) -> None:
        if self.spec.is_after(time):
            return
        for posting in getattr(event, "postings", ()):
            for name, change in _changes(posting):
                if name.startswith("stake:"):
                    self.held[table][event.round, event.player, posting.currency] += change
        if isinstance(event, RoundSettled | RoundVoided):
            self._end_round(table, time)

    def _post(
        self, position: int, time: int, event: Any, posting: Posting, table: str | None
    ) -> None:
        spec, currency = self.spec, posting.currency
        for name, change in _changes(posting):
            account = self.accounts[currency, name]
            account.running += change
            if spec.is_after(time):
                continue
            if spec.is_before(time):
                account.opening += change
                continue
            account.credits += max(change, 0)
            account.debits += max(-change, 0)
            overdrawn = change < 0 and account.running < 0 and not name.startswith(MAY_BE_NEGATIVE)
            if overdrawn and self.source.concerns(*owners(name)):
                about = {"player": event.player, "currency": currency, "position": position}
                self.content.add_finding("negative_balance", f"{name} fell below zero.", **about)
        where = table or getattr(event, "table", None)
        if spec.holds(time) and self.source.concerns(where, event.player):
            cause = name_of(event.__class__)
            self.counts[currency, cause] += 1
            self.amounts[currency, cause] += posting.amount

    def _end_round(self, table: str, time: int) -> None:
        """Reports any stake that a round left behind."""
        for (round, player, currency), left in self.held.pop(table, Counter()).items():
            if left and self.spec.holds(time) and self.source.concerns(table, player):
                money = self.content.formatter.money(left, currency)
                detail = f"The round ended with {money} left in a stake."
                about = {"round": f"{table}/{round}", "player": player, "currency": currency}
                self.content.add_finding("stake_left_behind", detail, **about)


def owners(account: str) -> tuple[str | None, str | None]:
    """The table and the player in an account's name. A player's id may hold colons."""
    type, _, owner = account.partition(":")
    if type in ("wallet", "operator"):
        return None, owner
    table, _, player = owner.partition(":")
    return table or None, player or None


def _decode(entry: Entry) -> Commit[Any] | None:
    """Decodes a table's or a player's commit. No other has postings."""
    if TABLES.id_of(entry.stream):
        return TABLES.decode(entry)
    return PLAYERS.decode(entry) if PLAYERS.id_of(entry.stream) else None


def _changes(posting: Posting) -> tuple[tuple[str, int], ...]:
    """Returns each of a posting's two accounts, with the change in its balance."""
    return (posting.source, -posting.amount), (posting.target, posting.amount)
