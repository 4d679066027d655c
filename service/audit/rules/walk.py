"""Takes commits one at a time, and hands each to the checks for its stream."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from events.commit import Entry
from service.audit.rules import chains, wallets
from service.audit.rules import stored as e
from service.audit.rules.chains import Head
from service.audit.rules.findings import Finding, Findings
from service.audit.rules.table import Table

# What a hostile commit can provoke in code that expects the shapes of an honest one.
NONSENSE = (*e.UNREADABLE, LookupError, TypeError, ArithmeticError)


class Walk:
    """Its memory grows with the number of streams, and not with their length."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.heads: dict[str, Head] = {}
        self.tables: dict[str, Table] = {}
        self.wallets = wallets.Wallets(findings)
        self.commits = self.events = 0
        self._position = self._follows = 0
        self._command = ""
        # Buy-ins and cash-outs of this append: +1 for a table's end, -1 for a wallet's.
        self._ends: Counter[tuple[str, str | None, str, str, int]] = Counter()

    def close(self) -> None:
        self.wallets.close()

    def step(self, entry: Entry) -> e.Commit[Any] | None:
        """The next commit of a whole log. Gives it decoded, if all of it can be read."""
        self._reach(entry.position - 1)
        commit, whole = chains.read(entry)
        if commit and whole and entry.stream.startswith("table/") and commit.version == 1:
            # Or its first round could open with stacks that nobody bought.
            whole = bool(commit.events) and isinstance(commit.events[0], e.TableCreated)
        if commit:
            if self._follows and (commit.command, commit.follows + 1) != (
                self._command,
                self._follows,
            ):
                self._end_append()
            self._command, self._follows = commit.command, commit.follows
        self._position = entry.position
        self._check(entry, commit, whole)
        if not self._follows and self._ends:
            self._end_append()
        return commit if whole else None

    def finish(self, end: int) -> None:
        self._reach(end)
        self._end_append()
        for table in self.tables.values():
            table.lose_track()

    def one_round(self, number: int, previous: str, entries: Iterable[Entry]) -> Table | None:
        """A round alone. What its first and last commits say of its neighbours is left out."""
        table = None
        for entry in entries:
            commit, whole = chains.read(entry)
            if table is None:
                id = entry.stream.removeprefix("table/")
                table = self.tables[id] = Table(id, self.findings)
                self.heads[entry.stream] = Head(commit.version - 1 if commit else 0, previous)
            if commit and whole and entry.stream.startswith("table/"):
                commit.events = _of_round(commit.events, number)
            self._check(entry, commit, whole, f"{table.id}/{number}")
        if table:
            table.lose_track()
        self._ends.clear()
        return table

    def one_movement(self, previous: str, entry: Entry) -> None:
        """A wallet's commit, which need not follow the last one seen of its stream."""
        commit, whole = chains.read(entry)
        head = self.heads.get(entry.stream)
        if head is None or head.hash != previous:
            self.heads[entry.stream] = Head(commit.version - 1 if commit else 0, previous)
            self.wallets.lose_track(entry.stream.removeprefix("player/"))
        self._check(entry, commit, whole)
        self._ends.clear()

    def _check(
        self, entry: Entry, commit: e.Commit[Any] | None, whole: bool, round: str | None = None
    ) -> None:
        kind, _, id = entry.stream.partition("/")
        head = self.heads.get(entry.stream) or self.heads.setdefault(entry.stream, Head())
        faults = chains.advance(head, entry, commit)
        table = self._table(id) if kind == "table" else None
        if table and table.round:
            round = table.round.id
        if any(code == "missing_commit" for code, _ in faults):
            self._lose_track(kind, id)
        self.commits += 1
        try:
            if commit is None or not whole:
                raise ValueError
            self.events += len(commit.events)
            if table:
                self._check_table(table, entry.position, commit)
            elif kind == "player":
                self._check_wallet(id, entry.position, commit)
        except NONSENSE:
            # The decoder's own message could quote a hidden card.
            detail = (
                f"Version {head.version} of {entry.stream} is not a commit that Redfelt writes."
            )
            faults.append(("unreadable_commit", detail))
            self._lose_track(kind, id)
        for code, detail in faults:
            self.findings.add(Finding(code, detail, round, entry.position))

    def _table(self, id: str) -> Table:
        return self.tables.get(id) or self.tables.setdefault(id, Table(id, self.findings))

    def _lose_track(self, kind: str, id: str) -> None:
        if kind == "table":
            self.tables[id].lose_track()
        elif kind == "player":
            self.wallets.lose_track(id)

    def _check_table(self, table: Table, position: int, commit: e.Commit[e.Event]) -> None:
        table.check(position, commit)
        for event in commit.events:
            if isinstance(event, e.BoughtIn | e.CashedOut):
                name = "buy-in" if isinstance(event, e.BoughtIn) else "cash-out"
                currency = event.postings[0].currency if event.postings else table.currency
                self._ends[name, table.id, event.player, currency, event.amount] += 1

    def _check_wallet(self, player: str, position: int, commit: e.Commit[Any]) -> None:
        for event in wallets.movements(commit):
            self.wallets.check(player, position, event)
            if event.type in (wallets.BOUGHT_IN, wallets.CASHED_OUT):
                name = "buy-in" if event.type == wallets.BOUGHT_IN else "cash-out"
                self._ends[name, event.table, player, event.currency, event.amount] -= 1

    def _reach(self, position: int) -> None:
        if position > self._position:
            first = self._position + 1
            span = f"position {first}" if first == position else f"positions {first} to {position}"
            self.findings.note("missing_commit", f"The log has lost {span}.", first)

    def _end_append(self) -> None:
        if self._follows:
            self.findings.note(
                "broken_append", "An append lacks some of its commits.", self._position
            )
        for (name, table, player, currency, amount), surplus in self._ends.items():
            if surplus:
                lacking = "wallet" if surplus > 0 else "table"
                detail = f"A {name} of {amount} {currency} at {table} has no end in the {lacking}."
                finding = Finding("half_transfer", detail, position=self._position, player=player)
                self.findings.add(finding)
        self._follows = 0
        self._ends.clear()


def _of_round(events: list[e.Event], number: int) -> list[e.Event]:
    for index, event in enumerate(events):
        if event.round == number and isinstance(event, e.RoundOpened):
            return events[index:]
        if event.round == number and isinstance(event, e.RoundSettled | e.RoundVoided):
            return events[: index + 1]
    return events
