"""Lists and counts disputes."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from casino.dispute.state import Dispute, DisputeStatus
from events.read_models.models import Extent, ReadModels
from events.read_models.pagination import Window, page
from service.commands.aggregate_types import DISPUTES
from service.commands.disputes import Counts, dispute_ids
from service.projections.disputes import open_count, player_disputes
from service.projections.states import streams_of
from service.queries.search import first_matches, listed_states

SEARCHED = 2000  # disputes that one page of a filtered list looks through


class RoundDispute(Struct, frozen=True):
    id: str
    player: str
    status: DisputeStatus
    award: int | None


def disputes_of(
    models: ReadModels, rounds: Sequence[tuple[str, int, Sequence[str]]]
) -> list[list[RoundDispute]]:
    """For each table, round number and players, those players' disputes of that round."""
    found: list[list[RoundDispute]] = [[] for _ in rounds]
    searches = [
        (of_round, dispute_ids(table, number, player))
        for of_round, (table, number, players) in zip(found, rounds, strict=True)
        for player in players
    ]
    # Ids are used in order, so a search ends at the first that is unused: most often the first.
    while searches:
        stored = models.documents([DISPUTES.stream(next(ids, "")) for _, ids in searches])
        unfinished = []
        for (of_round, ids), snapshot in zip(searches, stored, strict=True):
            if snapshot and (dispute := DISPUTES.from_snapshot(snapshot.encode()).state):
                award = dispute.resolution.award if dispute.resolution else None
                of_round.append(RoundDispute(dispute.id, dispute.player, dispute.status, award))
                unfinished.append((of_round, ids))
        searches = unfinished
    return found


def counts_of(models: ReadModels, player: str) -> Counts:
    """Counts a player's disputes. Both numbers come from one read, so they agree."""
    extent, still_open = models.documents([f"#{player_disputes(player)}", open_count(player)])
    return Counts(opened=Extent.parse(extent).count, still_open=int(still_open or 0))


def listed(
    models: ReadModels, window: Window, player: str | None, wanted: Callable[[Dispute], bool]
) -> tuple[list[Dispute], int | None]:
    """Returns one page of the disputes that `wanted` accepts, and the next page's cursor."""
    row_list = player_disputes(player) if player else streams_of(DISPUTES.prefix)
    rows, next_cursor = page(models, row_list, replace(window, limit=SEARCHED))
    disputes = listed_states(models, DISPUTES, rows)
    found, next_match = first_matches(rows, disputes, wanted, window.limit)
    return found, next_match or next_cursor
