"""Reads the adjustments made to rounds."""

from collections.abc import Sequence

from casino import postings
from casino.event import Viewer, name_of
from casino.player.events import Adjusted
from events.read_models.models import ReadModels
from service.projections.adjustments import (
    MAX_SHOWN,
    RoundAdjustment,
    load_adjustments,
    round_adjustments,
)
from service.projections.ledgers import player_ledger
from service.queries.ledgers import load_row


def adjustments_of(
    models: ReadModels, round_ids: Sequence[str], viewer: Viewer
) -> list[list[RoundAdjustment]]:
    """Returns, for each round, those of its newest adjustments that the viewer may see."""
    documents = models.documents([round_adjustments(id) for id in round_ids])
    by_round = [load_adjustments(document or "[]") for document in documents]
    return [
        [each for each in adjustments if viewer.staff or each.player == viewer.player]
        for adjustments in by_round
    ]


def total_adjusted(models: ReadModels, table: str, round: int, player: str) -> int:
    """Returns the sum of all the player's adjustments and awards on a round."""
    newest = load_adjustments(models.document(round_adjustments(f"{table}/{round}")) or "[]")
    if len(newest) < MAX_SHOWN:
        return sum(each.amount for each in newest if each.player == player)
    total = 0
    for stored in models.scan(player_ledger(player)):  # the full list may have dropped some
        row = load_row(stored.content)
        if row.type == name_of(Adjusted) and row.about[:2] == (table, round):
            source, _, amount, _ = row.moved
            total += amount if source == postings.HOUSE else -amount
    return total
