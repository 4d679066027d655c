"""Opening, annotating and resolving disputes. An award is paid in the append that resolves."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from casino.dispute import decide
from casino.dispute.events import Author, DisputeOpened, DisputeResolved, KeptRefusal, Verdict
from casino.dispute.state import Dispute
from casino.player import wallet
from casino.player.events import TransferRequested
from casino.refusals import Refusal
from service.commands import transfers
from service.commands.aggregate_types import DISPUTES, PLAYERS
from service.commands.handler import CommandHandler
from service.commands.players import existing_player, player_time
from service.commands.request import Outcome, Request
from service.commands.results import aggregate_after
from service.commands.tables import existing_table
from service.commands.unit_of_work import UnitOfWork
from service.commands.wallets import REFERENCE_USED, reference_claim


class Complaint(Struct, frozen=True):
    player: str
    table: str
    round: int
    currency: str
    text: str


class Counts(Struct, frozen=True):
    """One player's disputes, on any round."""

    opened: int
    still_open: int


def open_dispute(
    handler: CommandHandler,
    request: Request,
    complaint: Complaint,
    count: Callable[[], Counts],
    find_refusals: Callable[[], tuple[KeptRefusal, ...]],
) -> Dispute:
    """Opens a dispute, within the limits for each round and each player.

    `find_refusals` may read the round, so it is called only if there is room, and only once.
    A player's nth dispute claims the number n. Of two requests that saw the same counts, only one
    gets the claim, and the other counts again: so the limit holds across processes.
    """
    ids = list(dispute_ids(complaint.table, complaint.round, complaint.player))
    refusals = cache(find_refusals)

    def decide_opening(work: UnitOfWork) -> Outcome:
        earlier = [dispute for id in ids if (dispute := work.state(DISPUTES, id))]
        counts = count()
        decide.require_room(earlier, counts.still_open)
        id = ids[len(earlier)]
        opened = DisputeOpened(
            dispute=id,
            player=complaint.player,
            table=complaint.table,
            round=complaint.round,
            author=_author(request),
            refusals=refusals(),
            currency=complaint.currency,
            complaint=complaint.text,
        )
        work.claim = f"dispute/{complaint.player}/{counts.opened + 1}"
        work.emit(DISPUTES, id, [opened], claims=True)
        return work.outcome(DISPUTES, id)

    # A player's requests queue behind one another, whichever rounds they are about.
    return _run(handler, request, "open_dispute", f"of/{complaint.player}", decide_opening)


def annotate(
    handler: CommandHandler, request: Request, id: str, refusals: Sequence[KeptRefusal], note: str
) -> Dispute:
    def decide_note(work: UnitOfWork) -> Outcome:
        dispute = existing_dispute(work, id)
        work.emit(DISPUTES, id, [decide.annotate(dispute, _author(request), refusals, note)])
        return work.outcome(DISPUTES, id)

    return _run(handler, request, "annotate_dispute", id, decide_note)


def resolve(
    handler: CommandHandler,
    request: Request,
    id: str,
    refusals: Sequence[KeptRefusal],
    outcome: Verdict,
    reason: str,
    award: int | None = None,
) -> Dispute:
    def decide_resolution(work: UnitOfWork) -> Outcome:
        dispute = existing_dispute(work, id)
        if resolved := decide.resolve(dispute, _author(request), refusals, outcome, reason, award):
            work.emit(DISPUTES, id, [resolved])
            _pay(work, resolved)
        return work.outcome(DISPUTES, id)

    return _run(handler, request, "resolve_dispute", id, decide_resolution)


def existing_dispute(work: UnitOfWork, id: str) -> Dispute:
    dispute = work.state(DISPUTES, id)
    if dispute is None:
        raise Refusal(decide.DISPUTE_NOT_FOUND)
    return dispute


def _pay(work: UnitOfWork, resolved: DisputeResolved) -> None:
    reference, award = resolved.reference, resolved.award
    if reference is None or award is None:
        return
    player = existing_player(work, resolved.player)
    if work.holder_of(reference_claim(player.id, reference)):
        raise Refusal(REFERENCE_USED, f"The reference {reference} has already moved money.")
    paid = wallet.adjust(
        player,
        reference,
        resolved.currency,
        award,
        resolved.reason,
        resolved.table,
        resolved.round,
        resolved.dispute,
    )
    table = existing_table(work, resolved.table)
    if table.wallet == "internal":
        work.emit(PLAYERS, player.id, [paid], claims=True)
        return
    # The round is closed at the wallet, so the award has a `round_id` of its own.
    # A dispute's id can come up again after a restore, but not with the same opening time.
    id = f"award-{resolved.dispute}-{existing_dispute(work, resolved.dispute).opened_at}"
    credit = transfers.first_in_round(id, "credit", table, resolved.round, award)
    credit = replace(credit, finished=True, dispute=resolved.dispute)
    requested = TransferRequested(player.id, credit, player_time(work, player.id), None)
    work.emit(PLAYERS, player.id, [wallet.award_to_operator_wallet(paid), requested], claims=True)


def dispute_ids(table: str, round: int, player: str) -> Iterator[str]:
    """Every id that this player's disputes of this round can have, in order.

    Reading them all makes the limit on a round hold against requests that race.
    """
    for number in range(decide.MAX_PER_ROUND):
        yield hashlib.sha256(f"{table}/{round}/{player}/{number}".encode()).hexdigest()[:20]


def _author(request: Request) -> Author:
    return Author(request.actor.role, request.actor.id)


def _run(
    handler: CommandHandler,
    request: Request,
    intent: str,
    id: str,
    command: Callable[[UnitOfWork], Outcome],
) -> Dispute:
    done = handler.run(request, intent, DISPUTES.stream(id), command)
    dispute = aggregate_after(handler, DISPUTES, done).state
    assert dispute is not None
    return dispute
