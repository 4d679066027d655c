"""The auditor's main loop: passes each commit to the checks for its type of stream."""

from collections.abc import Iterable
from typing import Any

import msgspec

from events.commit import Entry
from service.audit.rules import chains, clock, copies, disputes, saved, wallet_calls, wallets
from service.audit.rules import stored as e
from service.audit.rules.appends import AWARD, SITTING, Append
from service.audit.rules.chains import Head
from service.audit.rules.findings import Finding, Findings
from service.audit.rules.money import Accounts
from service.audit.rules.protection import Protection
from service.audit.rules.round import Now
from service.audit.rules.saving import Players, Tables, check_and_keep
from service.audit.rules.table import Table
from service.audit.rules.transfers import transfer_events
from service.audit.rules.used_names import UsedNames

# The errors that a forged commit can cause in code that expects a well-formed one.
NONSENSE = (*e.UNREADABLE, LookupError, TypeError, ArithmeticError)

RECOVERIES = "recoveries/all"
_REPORT_ENDINGS = ("report.finished/1", "report.finished/2", "report.failed/1", "report.failed/2")
_SHARED_WITH_PLAYER = {e.BoughtIn, e.CashedOut, e.SatDown}
_TRANSFERS = {wallets.BOUGHT_IN: "buy-in", wallets.CASHED_OUT: "cash-out"}


class Walk:
    """One pass over commits, from the log's start or from a close's state, which it uses up.

    Memory grows with the number of streams, and not with their length.
    """

    def __init__(
        self, findings: Findings, now: int | None = None, state: saved.State | None = None
    ) -> None:
        state = state or saved.State(saved.FORMAT)
        if state.position:
            findings.restore(state.findings)
        self.findings, self.heads = findings, state.heads
        self.start = self.position = self._saved_at = state.position
        self.touched: dict[str, int] = {}  # the streams with commits, and their versions at `start`
        self.commits = self.events = 0
        self.tables = Tables(findings, state.tables)
        self._used, self._append = UsedNames(), Append(findings, self.tables)
        self._players = Players(findings, self._used, self._append.calls, state.players)
        self.wallets, self.transfers = self._players.wallets, self._players.transfers
        self._protections = self._players.protections
        self._accounts = Accounts(state.accounts)
        self._whole, self._recovered_at = state.whole, state.recovered_at
        self.dates = clock.Dates(findings, now, state.latest)
        self._disputes = disputes.Disputes(findings, state.disputes)
        self._copies = state.copies
        self._has_ended: dict[str, bool] = {}  # by report
        for id in state.faulty_tables:  # so that their findings are reported even if they stay idle
            self.tables.get_or_add(id)

    @property
    def between_appends(self) -> bool:
        return not self._append.follows

    def save(self) -> saved.State:
        """Returns the state for a close, between two appends. Encode it before the next step."""
        changed = [name for name in self.touched if self.heads[name].position > self._saved_at]
        self._saved_at, tables = self.position, _ids("table/", changed)
        self._copies |= {id: original for id in tables if (original := self.tables[id].copy_of)}
        return saved.State(
            format=saved.FORMAT,
            position=self.position,
            whole=self._whole,
            recovered_at=self._recovered_at,
            latest=self.dates.latest,
            findings=self.findings.saved(),
            accounts=self._accounts.saved(),
            heads={name: self.heads[name] for name in sorted(self.heads) if self.is_open(name)},
            disputes=dict(sorted(self._disputes.open.items())),
            copies=dict(sorted(self._copies.items())),
            faulty_tables=sorted(self.open_findings()),
            tables=self.tables.save(tables),
            players=self._players.save(_ids("player/", changed)),
        )

    def is_open(self, stream: str) -> bool:
        """False for a resolved dispute and an ended report, which a close leaves out."""
        if stream.startswith("dispute/"):
            return stream in self._disputes.open
        return not self._has_ended.get(stream)

    def open_findings(self) -> dict[str, list[Finding]]:
        """The findings of open rounds, by table. They are reported when the round ends."""
        rounds = ((id, table.round) for id, table in sorted(self.tables.loaded.items()))
        return {id: round.findings for id, round in rounds if round and round.findings}

    def close(self) -> None:
        self._used.close()

    def step(self, entry: Entry) -> e.Commit[Any] | None:
        """Checks the log's next commit. Returns it decoded, or None if part is unreadable."""
        if entry.position != self.position + 1:
            self.reach(entry.position - 1)
        commit, whole = chains.read(entry)
        append = self._append
        if commit and commit.version == 1 and whole and entry.stream.startswith("table/"):
            # A table must start with its creation, or it could open with stacks that nobody bought.
            whole = bool(commit.events) and isinstance(commit.events[0], e.TableCreated)
        if commit:
            append.next_commit(commit.command, commit.follows, self.position)
            self.dates.step(entry.position, commit, self.heads.values())
        self.position = entry.position
        if entry.stream == RECOVERIES:
            self._recovered_at = entry.position
        elif self._recovered_at is None:
            self._recovered_at = 0
        self._check(entry, commit, whole)
        if not append.follows and append.has_checks:
            append.end(entry.position)
        return commit if whole else None

    def skip(self, position: int, table: str, command: str, follows: int) -> None:
        """Passes over a commit that an export withholds. Nothing more is known of its table."""
        self.reach(position - 1)
        self._append.next_commit(command, follows, self.position)
        self._append.withheld.add(table)
        self.position = position
        if table in self.tables:
            self._lose_track("table", table)
        if not follows:
            self._append.end(position)

    def finish(self, end: int) -> None:
        self.reach(end)
        self._append.end(self.position)
        self.dates.finish(self.heads)
        for _, table in sorted(self.tables.loaded.items()):
            table.lose_track()

    def check_round(self, number: int, previous: str, entries: Iterable[Entry]) -> Table | None:
        """Checks one round alone, and that the next opens with the stacks that this one left."""
        table = None
        for entry in entries:
            commit, whole = chains.read(entry)
            if table is None:
                if commit and whole and entry.stream.startswith("table/"):
                    commit.events = _from_opening(commit.events, number)
                id = entry.stream.removeprefix("table/")
                table = self.tables.loaded[id] = Table(id, self.findings)
                self.heads[entry.stream] = Head(commit.version - 1 if commit else 0, previous)
            round = f"{table.id}/{number}"
            if commit and (head := self.heads.get(entry.stream)):
                self.dates.step_in_round(round, entry.position, commit, head)
            self._check(entry, commit, whole, round)
        if table:
            table.lose_track()
        self._append.forget()
        return table

    def check_movement(self, previous: str, entry: Entry) -> None:
        """Checks a wallet's commit alone. It need not follow the last one seen in its stream."""
        commit, whole = chains.read(entry)
        head = self.heads.get(entry.stream)
        if head is None or head.hash != previous:
            self.heads[entry.stream] = Head(commit.version - 1 if commit else 0, previous)
            self._lose_track("player", entry.stream.removeprefix("player/"))
        self._check(entry, commit, whole)
        self._append.forget()

    def _check(
        self, entry: Entry, commit: e.Commit[Any] | None, whole: bool, round: str | None = None
    ) -> None:
        prefix, _, id = entry.stream.partition("/")
        head = self.heads.get(entry.stream) or self._first_head(entry, commit)
        self.touched.setdefault(entry.stream, head.version)
        faults = chains.advance(head, entry, commit)
        table = None
        if prefix == "table":
            table = self.tables.get_or_add(id)
            round = table.round.id if table.round else round
        elif prefix == "player":
            self._players.load(id)
        if faults and any(code == "missing_commit" for code, _ in faults):
            self._lose_track(prefix, id)
        self.commits += 1
        try:
            if commit is None or not whole:
                raise ValueError
            self.events += len(commit.events)
            if table:
                self._check_table(table, entry.position, commit)
            elif prefix == "player":
                self._check_wallet(id, entry.position, commit)
                self._check_protection(id, entry.position, commit)
                self._check_transfers(id, entry.position, commit)
            elif prefix == "dispute":
                self._check_dispute(entry.position, commit)
            elif prefix == "report":
                types = (event.get("type") for event in commit.events)
                self._has_ended[entry.stream] = any(type in _REPORT_ENDINGS for type in types)
        except NONSENSE:
            # The decoder's own message could quote a hidden card.
            detail = (
                f"Version {head.version} of {entry.stream} is not a commit that Redfelt writes."
            )
            faults.append(("unreadable_commit", detail))
            self._lose_track(prefix, id)
        for code, detail in faults:
            self.findings.add(Finding(code, detail, round, entry.position))

    def _first_head(self, entry: Entry, commit: e.Commit[Any] | None) -> Head:
        """A note may follow a dispute that a close has left out. Its link is then unknown."""
        head = self.heads[entry.stream] = Head()
        if self.start and commit and commit.version > 1 and entry.stream.startswith("dispute/"):
            head.version, head.hash = commit.version - 1, chains.UNKNOWN
        return head

    def _lose_track(self, prefix: str, id: str) -> None:
        self._whole = False
        if prefix == "table":
            self.tables[id].lose_track()
            self.tables[id].forget_play()
        elif prefix == "player":
            self.wallets.lose_track(id)
            self._protections.pop(id, None)

    def _check_table(self, table: Table, position: int, commit: e.Commit[e.Event]) -> None:
        table.now.recovered_at = self._recovered_at
        check_and_keep(table, position, commit)
        for event in commit.events:
            if postings := getattr(event, "postings", None):
                self._accounts.post(postings)
            if type(event) in _SHARED_WITH_PLAYER:
                self._note_table_end(table, event)
            if table.copy_of is not None or type(event) is e.TableCreated:
                for detail in copies.faults(table, event, self.tables):
                    self.findings.note("wrong_copy", detail, position)
        for call, amount in table.calls_due:
            self._append.calls.due[call] += amount

    def _note_table_end(self, table: Table, event: e.Event) -> None:
        """Notes an event whose other end must be in the player's stream, in the same append."""
        if isinstance(event, e.BoughtIn | e.CashedOut):
            name = "buy-in" if isinstance(event, e.BoughtIn) else "cash-out"
            currency = event.postings[0].currency if event.postings else table.currency
            self._append.ends[name, table.id, event.player, currency, event.amount] += 1
        elif isinstance(event, e.SatDown):
            self._append.ends[SITTING, table.id, event.player, table.currency, 0] += 1

    def _check_wallet(self, player: str, position: int, commit: e.Commit[Any]) -> None:
        for event in wallets.movements(commit):
            self._accounts.post(event.postings)
            self.wallets.check(player, position, commit.actor.role, event)
            name = AWARD if event.dispute else _TRANSFERS.get(event.type)
            if name:
                self._append.ends[name, event.table, player, event.currency, event.amount] -= 1
            if event.dispute and (table := self.tables.get(event.table or "")):
                self._check_award(table, position, event)
        for stored in commit.events:
            if stored.get("type") == wallets.SEATED:
                seated = msgspec.convert(stored, e.Seated)
                self._append.ends[SITTING, seated.table, player, seated.currency, 0] -= 1

    def _check_award(self, table: Table, position: int, award: e.WalletEvent) -> None:
        """An award is paid to the wallet that the table plays from."""
        to_operator = wallets.is_paid_to_operator(award)
        if to_operator:
            call = table.call(wallet_calls.AWARD, award.player, award.round)
            self._append.calls.due[call] += award.amount
        if to_operator != (table.wallet == "operator"):
            round, detail = f"{table.id}/{award.round}", "An award was paid to the wrong wallet."
            self.findings.add(
                Finding("wrong_postings", detail, round, position, player=award.player)
            )

    def _check_transfers(self, player: str, position: int, commit: e.Commit[Any]) -> None:
        events, append, actor = transfer_events(commit), self._append, commit.actor
        if not events:
            return
        transfers = append.transfers[player] = self._players.transfers_of(player)
        now = Now(position, commit.version, commit.time, actor.role, actor.id, self._recovered_at)
        for event in events:
            transfers.check(now, event, self._protections[player])

    def _check_protection(self, player: str, position: int, commit: e.Commit[Any]) -> None:
        protection = self._protections.get(player) or self._protections.setdefault(
            player, Protection()
        )
        for code, detail in protection.check(commit):
            self.findings.add(Finding(code, detail, position=position, player=player))
        for table, code in protection.must_leave.items():
            self._append.must_leave[table, player] = code

    def _check_dispute(self, position: int, commit: e.Commit[Any]) -> None:
        for event in disputes.status_changes(commit):
            self._disputes.check(position, commit, event)
            if event.award:
                transfer = AWARD, event.table, event.player, event.currency, event.award
                self._append.ends[transfer] += 1

    def reach(self, position: int) -> None:
        """Reports the commits that are missing up to and including `position`."""
        if position > self.position:
            self._whole, first = False, self.position + 1
            span = f"position {first}" if first == position else f"positions {first} to {position}"
            self.findings.note("missing_commit", f"The log has lost {span}.", first)


def _ids(prefix: str, streams: list[str]) -> list[str]:
    return [stream.removeprefix(prefix) for stream in streams if stream.startswith(prefix)]


def _from_opening(events: list[e.Event], number: int) -> list[e.Event]:
    for index, event in enumerate(events):
        if event.round == number and isinstance(event, e.RoundOpened):
            return events[index:]
    return events
