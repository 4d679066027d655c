"""Reads the projector's documents and rows, and reduces each to the values that the log implies."""

from collections.abc import Callable
from typing import Any

import msgspec

from service.audit.rules.games import AUDITORS


def _round(content: bytes) -> Any:
    table = msgspec.json.decode(content)
    round = table["last_round"]
    ending, play, void = round["ending"], round["play"], round["ending"]["void"]
    return (
        (table["id"], table["game"], table["currency"], round["number"], round["rules_version"]),
        _details(table),
        (round["settings"], round["opened_at"], round["first_version"], round["commitment"]),
        (ending["time"], ending["version"], ending["server_seed"], round["client_seeds"]),
        void and (void["reason"], void["author"]),
        [(b["seat"], b["player"], b["amount"], b["raised"]) for b in round["bets"].values()],
        sorted((int(seat), p["outcome"], p["returned"]) for seat, p in round["payouts"].items()),
        AUDITORS[table["game"]].shown_in(play),
    )


def table_state(content: bytes) -> Any:
    version, hash, time, _, stored = content.split(b":", 4)
    table = msgspec.json.decode(stored)
    bets = table["round"]["bets"].values() if table["round"] else ()
    return (
        (int(version), hash.decode(), int(time)),
        (table["game"], table["currency"], table["status"], table["settings"]),
        _details(table),
        [(seat["number"], seat["player"], seat["stack"]) for seat in table["seats"].values()],
        [(bet["seat"], bet["player"], bet["amount"], bet["raised"]) for bet in bets],
    )


def _details(table: dict[str, Any]) -> Any:
    """What 1.0.0 stored has none of these."""
    wallet = table.get("wallet", "internal")
    return table.get("name"), wallet, table.get("copy_of"), table.get("owner")


def _adjustments(content: bytes) -> Any:
    names = ("player", "reference", "amount", "currency", "reason", "dispute", "time")
    return [[made[name] for name in names] for made in msgspec.json.decode(content)]


# Lists of short rows, which the projector encodes just as the auditor does.
PLAIN_LISTS = ("#ledger/player/", "#ledger/table/", "#rounds/player/")
# Checks that a row is one JSON value, and keeps its bytes. That is faster than decoding it.
verbatim = msgspec.json.Decoder(msgspec.Raw).decode

# By the start of the name. A row list's name has a `#` in front, as it has in the store.
_READERS: dict[str, Callable[[bytes], Any]] = {
    **dict.fromkeys(PLAIN_LISTS, msgspec.json.decode),
    "#rounds/table/": _round,
    "#states/": table_state,
    "#streams/": bytes.decode,
    "balance/player/": msgspec.json.decode,
    "balance/table/": msgspec.json.decode,
    "#disputes/player/": bytes.decode,
    "disputes/open/": int,
    "adjustments/": _adjustments,
}


def reader_of(name: str) -> Callable[[bytes], Any] | None:
    """Returns None for a document or row list that the auditor does not work out."""
    return next((read for start, read in _READERS.items() if name.startswith(start)), None)
