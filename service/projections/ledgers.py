"""Projects the chip ledgers: every posting, with the balances after it."""

from typing import Any

import msgspec
from msgspec import Struct

from casino.event import Event, name_of
from casino.postings import Posting
from casino.times import Timestamp, timestamp
from events.commit import Commit
from service.projections.batch import Batch, encode


class LedgerEntry(Struct, frozen=True, gc=False, rename={"source": "from", "target": "to"}):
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
    """`balance` is `available` plus `on_tables` after this entry, and `change` what it added."""

    change: int
    balance: int
    available: int
    on_tables: int


class TableLedgerEntry(LedgerEntry, frozen=True):
    """After this entry: the stacks and stakes on the table, and the house's result from it."""

    on_table: int
    house: int


_load_pair = msgspec.json.Decoder(tuple[int, int]).decode


def player_ledger(player: str) -> str:
    return f"ledger/player/{player}"


def table_ledger(table: str) -> str:
    return f"ledger/table/{table}"


def player_balance(player: str, currency: str) -> str:
    """The document holding `[available, on_tables]`."""
    return f"balance/player/{player}/{currency}"


def table_balance(table: str) -> str:
    """The document holding `[on_table, house]`."""
    return f"balance/table/{table}"


def project_postings(batch: Batch, position: int, commit: Commit[Any], table: str | None) -> None:
    for event in commit.events:
        for posting in getattr(event, "postings", ()):
            facts = _facts(position, commit.time, event, table, posting)
            wallet, chips, house = _gains(posting)

            name = player_balance(event.player, posting.currency)
            available, on_tables = _add(batch, name, wallet, chips)
            mine = PlayerLedgerEntry(
                *facts, wallet + chips, available + on_tables, available, on_tables
            )
            batch.add_row(player_ledger(event.player), commit.time, encode(mine))

            if table is not None:
                entry = TableLedgerEntry(*facts, *_add(batch, table_balance(table), chips, house))
                batch.add_row(table_ledger(table), commit.time, encode(entry))


_Facts = tuple[int, str, str, str, str | None, int | None, str | None, str, str, int, str]


def _facts(position: int, time: int, event: Event, table: str | None, posting: Posting) -> _Facts:
    about: Any = event
    return (
        position,
        timestamp(time),
        name_of(type(event)),
        about.player,
        table or getattr(event, "table", None),
        getattr(event, "round", None),
        getattr(event, "reference", None),
        posting.source,
        posting.target,
        posting.amount,
        posting.currency,
    )


def _gains(posting: Posting) -> tuple[int, int, int]:
    """What a posting adds to a wallet, to chips on a table, and to the house."""
    gains = {"outside": 0, "wallet": 0, "stack": 0, "stake": 0, "house": 0}
    gains[posting.source.partition(":")[0]] -= posting.amount
    gains[posting.target.partition(":")[0]] += posting.amount
    return gains["wallet"], gains["stack"] + gains["stake"], gains["house"]


def _add(batch: Batch, name: str, first: int, second: int) -> tuple[int, int]:
    before = batch.get(name, _load_pair) or (0, 0)
    after = (before[0] + first, before[1] + second)
    batch.put(name, after)
    return after
