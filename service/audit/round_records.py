"""What a round's evidence holds besides the table's commits."""

from msgspec import Struct
from msgspec.structs import replace

from casino.dispute.state import Dispute
from casino.event import STAFF
from events.log import Log
from events.read_models.models import ReadModels
from events.read_models.pagination import Window
from service.audit.evidence_file import EvidenceCommit
from service.audit.round_audit import adjustments_for, examine, whole_stream
from service.clock.sources import MAX_AHEAD_MS
from service.commands.aggregate_types import DISPUTES
from service.commands.refused import RefusedActions
from service.queries import disputes as dispute_queries
from service.queries.history import FoundRound, History
from service.queries.refusals import ShownRefusal, shown_refusals


class RoundRecords(Struct, frozen=True):
    """`movements` are the awards, and the adjustments for a wrong payout."""

    movements: list[EvidenceCommit]
    disputes: list[EvidenceCommit]
    refusals: list[ShownRefusal]


def records_of(
    log: Log, history: History, models: ReadModels, refused: RefusedActions, found: FoundRound
) -> RoundRecords:
    table, number = found.table.id, found.round.number
    disputes = _disputes(models, found)
    # Disputes are read first, so that every resolution in the file has its award.
    commits = [commit for dispute in disputes for commit in _commits(log, dispute)]
    _, adjustments = examine(log, found)
    for player in {dispute.player for dispute in disputes}:
        adjustments.extend(adjustments_for(log, player, table, number))
    by_position = {
        entry.position: EvidenceCommit.of(before, entry) for before, entry in adjustments
    }
    movements = [commit for _, commit in sorted(by_position.items())]
    refusals = shown_refusals(history, found, refused.of_round(table, number), STAFF)
    return RoundRecords(movements, commits, refusals)


def _disputes(models: ReadModels, found: FoundRound) -> list[Dispute]:
    round = found.round

    def is_of_round(dispute: Dispute) -> bool:
        return (dispute.table, dispute.round) == (found.table.id, round.number)

    # A round that a wrong clock dated in the future ends earlier than it opened.
    since = min(round.opened_at, round.ending.time) if round.ending else round.opened_at
    window = Window(dispute_queries.SEARCHED, start=since - MAX_AHEAD_MS)
    disputes, cursor = dispute_queries.listed(models, window, None, is_of_round)
    while cursor is not None:
        window = replace(window, cursor=cursor)
        more, cursor = dispute_queries.listed(models, window, None, is_of_round)
        disputes += more
    return disputes


def _commits(log: Log, dispute: Dispute) -> list[EvidenceCommit]:
    return [EvidenceCommit.of(*each) for each in whole_stream(log, DISPUTES.stream(dispute.id))]
