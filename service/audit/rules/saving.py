"""Saves the auditor's tables and players for a close, and loads each when a commit needs it."""

from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from msgspec import Raw

from service.audit.rules import chains, saved
from service.audit.rules import stored as e
from service.audit.rules.findings import Findings
from service.audit.rules.protection import Protection
from service.audit.rules.saved import SavedCommit, SavedPlayer, SavedRound, SavedTable
from service.audit.rules.table import Table
from service.audit.rules.transfers import Transfers
from service.audit.rules.used_names import UsedNames
from service.audit.rules.wallet_calls import WalletCalls
from service.audit.rules.wallets import Wallets

# These have the same names in the saved struct and in the object.
_TABLE_FIELDS = [name for name in SavedTable.__struct_fields__ if name not in ("round", "since")]
_ROUND_FIELDS = SavedRound.__struct_fields__
_table_fields, _round_fields = attrgetter(*_TABLE_FIELDS), attrgetter(*_ROUND_FIELDS)


class Tables(Mapping[str, Table]):
    """Every table by id. `loaded` has those that a commit has needed."""

    def __init__(self, findings: Findings, encoded: Mapping[str, Raw]) -> None:
        self._findings, self._encoded = findings, dict(encoded)
        self.loaded: dict[str, Table] = {}

    def __getitem__(self, id: str) -> Table:
        if id not in self.loaded:
            self.loaded[id] = load_table(id, self._encoded[id], self._findings)
        return self.loaded[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._encoded.keys() | self.loaded.keys())

    def __len__(self) -> int:
        return len(self._encoded.keys() | self.loaded.keys())

    def get_or_add(self, id: str) -> Table:
        if table := self.loaded.get(id):
            return table
        if id not in self._encoded:
            self.loaded[id] = Table(id, self._findings)
        return self[id]

    def save(self, changed: Iterable[str]) -> dict[str, Raw]:
        for id in changed:
            self._encoded[id] = save_table(self.loaded[id])
        return dict(sorted(self._encoded.items()))


class Players:
    """The players' wallets, protections and transfers. Call `load` before using a player's."""

    def __init__(
        self, findings: Findings, used: UsedNames, calls: WalletCalls, encoded: Mapping[str, Raw]
    ) -> None:
        self._findings, self._used, self._calls = findings, used, calls
        self._encoded, self._unloaded = dict(encoded), set(encoded)
        self.wallets = Wallets(findings, used)
        self.protections: dict[str, Protection] = {}
        self.transfers: dict[str, Transfers] = {}

    def load(self, id: str) -> None:
        if id not in self._unloaded:
            return
        self._unloaded.remove(id)
        player = saved.decode_player(self._encoded[id])
        if player.partial:
            self.wallets.lose_track(id)
        if player.balances is not None:
            self.wallets.balances[id] = player.balances
        if player.protection:
            self.protections[id] = Protection.restored(player.protection)
        if player.transfers or player.stakes:
            transfers = self.transfers_of(id)
            transfers.open = {each.transfer.id: each for each in player.transfers}
            transfers.stakes = player.stakes

    def transfers_of(self, id: str) -> Transfers:
        if id not in self.transfers:
            self.transfers[id] = Transfers(id, self._findings, self._used, self._calls)
        return self.transfers[id]

    def save(self, changed: Iterable[str]) -> dict[str, Raw]:
        for id in changed:
            player = SavedPlayer(self.wallets.balances.get(id), id in self.wallets.partial)
            if protection := self.protections.get(id):
                player.protection = protection.saved()
            if transfers := self.transfers.get(id):
                player.transfers, player.stakes = list(transfers.open.values()), transfers.stakes
            self._encoded[id] = Raw(saved.encode(player))
        return dict(sorted(self._encoded.items()))


def check_and_keep(table: Table, position: int, commit: e.Commit[e.Event]) -> None:
    """Checks a table's commit, and keeps it if it is needed to load the round in play.

    A game's auditor may hold anything, even a generator. So a round is saved as it was before
    betting closed, with the commits since then, which are checked again when it is loaded.
    """
    if table.before_play is None and e.BettingClosed in map(type, commit.events):
        table.before_play = saved.encode(_as_it_stands(table))
    table.check(position, commit)
    if table.round and table.round.phase != "betting":
        table.play.append((position, table.now.recovered_at, commit))
    elif table.before_play:
        table.forget_play()


def save_table(table: Table) -> Raw:
    if table.before_play is None:
        return Raw(saved.encode(_as_it_stands(table)))
    stored = saved.decode_table(table.before_play)
    stored.since = [
        SavedCommit(position, recovered_at, Raw(saved.encode(commit)))
        for position, recovered_at, commit in table.play
    ]
    return Raw(saved.encode(stored))


def load_table(id: str, encoded: Raw, findings: Findings) -> Table:
    """Returns the table as it was saved. What it finds from here on goes to `findings`."""
    stored, table = saved.decode_table(encoded), Table(id, Findings())
    for name in _TABLE_FIELDS:
        setattr(table, name, getattr(stored, name))
    if stored.round:
        table.round = table.new_round(stored.round.opened)
        for name in _ROUND_FIELDS:
            setattr(table.round, name, getattr(stored.round, name))
    for each in stored.since:
        table.now.recovered_at = each.recovered_at
        check_and_keep(table, each.position, chains.TABLE_COMMITS.decode(each.commit))
    table.findings = findings
    return table


def _as_it_stands(table: Table) -> SavedTable:
    round = SavedRound(*_round_fields(table.round)) if table.round else None
    fields = dict(zip(_TABLE_FIELDS, _table_fields(table), strict=True))
    return SavedTable(**fields, round=round)
