"""Reads the chip ledgers."""

from bisect import bisect_right
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from casino.dispute.events import Author
from casino.event import name_of
from casino.table.events import BoughtIn, CashOutBy
from casino.table.state import Outcome
from casino.times import Timestamp, timestamp
from events.read_models.models import ReadModels
from service.projections.ledgers import GAINS, LedgerRow, player_ledger

load_row = msgspec.json.Decoder(LedgerRow).decode


class _Explanation(Struct, frozen=True, gc=False, kw_only=True):
    outcome: Annotated[Outcome, Meta(description="Of the bet that is paid.")] | UnsetType = UNSET
    staked: Annotated[int, Meta(description="That bet's whole stake.")] | UnsetType = UNSET
    returned: Annotated[int, Meta(description="What it returned in all.")] | UnsetType = UNSET
    reason: Annotated[str, Meta(description="Of an adjustment or a void.")] | UnsetType = UNSET
    dispute: Annotated[str, Meta(description="The one that made this award.")] | UnsetType = UNSET
    by: Annotated[CashOutBy, Meta(description="For staff, of a cash-out.")] | UnsetType = UNSET
    author: Author | UnsetType = UNSET  # for staff: who sent a deposit, withdrawal or adjustment


class LedgerEntry(_Explanation, frozen=True, rename={"source": "from", "target": "to"}):
    position: int
    time: Timestamp
    type: str
    player: str
    table: str | None
    round: int | None
    reference: str | None
    source: str
    target: str
    amount: int
    currency: str


class PlayerLedgerEntry(LedgerEntry, frozen=True):
    """`balance` is `available` plus `on_tables` after this entry, and `change` what it added.

    Money in the operator's wallet counts only while it is staked.
    """

    change: int
    balance: int
    available: int
    on_tables: int


class TableLedgerEntry(LedgerEntry, frozen=True):
    """After this entry: the stacks and stakes on the table, and the house's result from it."""

    on_table: int
    house: int


_CommonFields = tuple[int, str, str, str, str | None, int | None, str | None, str, str, int, str]


def rows_up_to(models: ReadModels, player: str, position: int) -> int:
    """Counts the rows of a player's ledger up to a log position."""
    ledger = player_ledger(player)

    def position_of(number: int) -> int:
        return load_row(models.rows(ledger, number, number)[0].content).position

    return bisect_right(range(1, models.extent(ledger).count + 1), position, key=position_of)


def bought_in_between(models: ReadModels, player: str, table: str, after: int, until: int) -> bool:
    """Whether a player bought in at a table after one log position, and up to another."""
    ledger = player_ledger(player)
    first, last = rows_up_to(models, player, after) + 1, rows_up_to(models, player, until)
    entries = (load_row(row.content) for row in models.scan(ledger, first, last))
    return any(entry.type == name_of(BoughtIn) and entry.about[0] == table for entry in entries)


def player_entry(time: int, content: bytes) -> PlayerLedgerEntry:
    row = load_row(content)
    source, target, amount, _ = row.moved
    wallet, chips, _ = GAINS[source[:3], target[:3]]
    available, on_tables = row.player_totals
    change = (wallet + chips) * amount
    balance = available + on_tables
    return PlayerLedgerEntry(*_common_fields(row, time), change, balance, available, on_tables)


def table_entry(time: int, content: bytes) -> TableLedgerEntry:
    row = load_row(content)
    on_table, house = row.table_totals
    return TableLedgerEntry(*_common_fields(row, time), on_table, house)


def _common_fields(row: LedgerRow, time: int) -> _CommonFields:
    return (row.position, timestamp(time), row.type, row.player, *row.about, *row.moved)
