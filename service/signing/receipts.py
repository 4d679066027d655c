"""What the house signs for a player: a commitment before the bet, and a receipt after the round.

A receipt binds a result to the log's hash, so the house cannot later tell another story.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from casino.event import SPECTATOR, STAFF, Viewer, name_of, show
from casino.refusals import Refusal
from casino.table.events import TABLE_EVENTS, PhaseStarted, RoundOpened, TableEvent
from casino.times import timestamp
from events.commit import Entry
from events.log import Log
from service.commands.aggregate_types import TABLES
from service.queries.history import FoundRound
from service.queries.replay import ROUND_NOT_OVER
from service.signing import jws
from service.signing.claims import (
    COMMITMENT,
    RECEIPT,
    Commitment,
    Receipt,
    ReceiptBet,
    ReceiptResult,
)
from service.signing.keyring import Keyring

# Seating, betting and payouts. The claims state what came of them.
_NOT_PLAY = frozenset(TABLE_EVENTS) - {PhaseStarted}


def sign_commitment(log: Log, keyring: Keyring, found: FoundRound) -> str:
    """Signs what a round was opened with. Everybody gets the same token."""
    opened = _opening(log, found)
    commitment = Commitment(
        casino=log.store.namespace,
        round=f"{found.table.id}/{found.round.number}",
        game=opened.game,
        currency=opened.currency,
        opened_at=timestamp(found.round.opened_at),
        rules_version=opened.rules_version,
        settings=opened.settings,
        commitment=opened.commitment,
    )
    return jws.sign(keyring, COMMITMENT, commitment)


def ending_entry(log: Log, found: FoundRound) -> Entry:
    """Returns the commit that ended a round."""
    if found.round.ending is None:
        raise Refusal(ROUND_NOT_OVER, "The round has not ended.")
    return next(_entries(log, found, found.last_version, found.last_version))


def sign_receipt(
    log: Log, keyring: Keyring, found: FoundRound, player: str | None, log_origin: str | None
) -> str:
    """Signs an ended round's receipt, with one player's result or, given None, everyone's."""
    entry, record = ending_entry(log, found), found.record(STAFF)
    assert record.ended_at is not None
    # Staff can ask for any seat's receipt, and a kept seed may still be in play elsewhere.
    viewer = SPECTATOR if found.is_secret else Viewer(player)
    entries = _entries(log, found, found.round.first_version, found.last_version)
    receipt = Receipt(
        casino=log.store.namespace,
        round=record.id,
        game=record.game,
        currency=record.currency,
        status=record.status,
        ended_at=record.ended_at,
        commitment=record.commitment,
        server_seed=record.server_seed,
        client_seeds=record.client_seeds,
        results=tuple(
            ReceiptResult(r.seat, str(r.player), r.outcome, r.staked, r.returned)
            for r in record.results
            if player in (None, r.player)
        ),
        stream=entry.stream,
        version=found.last_version,
        position=entry.position,
        hash=entry.hash,
        opened_at=record.opened_at,
        rules_version=record.rules_version,
        settings=_opening(log, found).settings,
        bets=tuple(ReceiptBet(seat, bet.amount) for seat, bet in sorted(found.round.bets.items())),
        events=tuple(_shown(event, viewer) for event in _play(entries, found.round.number)),
        log_origin=log_origin,
    )
    return jws.sign(keyring, RECEIPT, receipt)


def _opening(log: Log, found: FoundRound) -> RoundOpened:
    """Returns the event that opened a round.

    Its settings are as stored, so no default that a later version adds can change them.
    """
    first = found.round.first_version
    events = TABLES.decode(next(_entries(log, found, first, first))).events
    return next(e for e in events if isinstance(e, RoundOpened) and e.round == found.round.number)


def _entries(log: Log, found: FoundRound, first: int, last: int) -> Iterator[Entry]:
    return log.scan_stream(TABLES.stream(found.table.id), first - 1, last)


def _play(entries: Iterable[Entry], number: int) -> Iterator[TableEvent]:
    """Yields a round's events, without its seating, betting and payouts."""
    for entry in entries:
        for event in TABLES.decode(entry).events:
            if event.round == number and type(event) not in _NOT_PLAY:
                yield event


def _shown(event: TableEvent, viewer: Viewer) -> dict[str, Any]:
    """Returns an event as the viewer sees it, but for a deadline, which would prove nothing."""
    fields = show(event, viewer)
    fields.pop("deadline", None)
    return {"type": name_of(type(event)), **fields}
