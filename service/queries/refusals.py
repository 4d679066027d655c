"""Shows refused actions, each with the player's seat and the deadline that applied."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from casino.event import Viewer
from casino.games import GAMES
from casino.player.transfer import WalletResponse
from casino.table.offers import offers
from casino.times import Timestamp, optional_timestamp, timestamp
from service.commands.refused import RefusedAction
from service.queries.history import FoundRound, History


class ShownRefusal(Struct, frozen=True):
    """`deadline` is the one in force when the seat was last offered this action.

    `wallet` is for staff: what came of the call to the operator's wallet, if one was made.
    """

    seat: int | None
    time: Timestamp
    deadline: Timestamp | None
    version: int
    action: dict[str, Any]
    code: str
    request_id: str
    detail: str | UnsetType = UNSET
    player: str | UnsetType = UNSET
    session: str | UnsetType = UNSET
    wallet: WalletResponse | UnsetType = UNSET


def shown_refusals(
    history: History, found: FoundRound, refused: list[RefusedAction], viewer: Viewer
) -> list[ShownRefusal]:
    shown = []
    seats_and_deadlines = _seats_and_deadlines(history, found, refused)
    for item, (seat, deadline) in zip(refused, seats_and_deadlines, strict=True):
        # A refused selection, or the text that refused it, can name hidden cards.
        # One that was sent to a round long over can name the cards of the round that is live.
        is_own = viewer.player == item.player
        came_after_round = item.version > found.last_version
        hide_detail = found.is_secret and not is_own
        hide_action = (found.is_secret or came_after_round) and not is_own
        shown.append(
            ShownRefusal(
                seat=seat,
                time=timestamp(item.time),
                deadline=optional_timestamp(deadline),
                version=item.version,
                action=_numbers_only(item.action) if hide_action else item.action,
                code=item.code,
                request_id=item.request_id,
                detail=UNSET if hide_detail else item.detail,
                player=item.player if viewer.staff else UNSET,
                session=item.session if viewer.staff and item.session else UNSET,
                wallet=item.wallet if viewer.staff and item.wallet else UNSET,
            )
        )
    return shown


def _numbers_only(action: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in action.items() if k == "type" or isinstance(v, int)}


def _seats_and_deadlines(
    history: History, found: FoundRound, refused: list[RefusedAction]
) -> Iterator[tuple[int | None, int | None]]:
    """Replays the round, to find each refused action's seat and deadline."""
    if not any(history.sat_in(found, player) for player in {item.player for item in refused}):
        yield from [(None, None)] * len(refused)
        return
    game, number = GAMES[found.table.game], found.round.number
    seats: dict[int, int] = {}
    deadlines: dict[int, int | None] = {}
    last = min(found.last_version, max(item.version for item in refused))
    for commit, table in history.steps(found.table.id, found.round.first_version, last):
        if table.round is None or table.round.number != number:
            continue
        for seat in table.seats.values():
            later = [
                (index, item)
                for index, item in enumerate(refused)
                if item.player == seat.player and item.version >= commit.version
            ]
            offered = offers(game, table, seat) if later else []
            for index, item in later:
                seats[index] = seat.number
                type, decision = item.action["type"], item.action.get("decision")
                if any(o.type == type and decision in (None, o.decision) for o in offered):
                    deadlines[index] = table.round.deadline
    for index in range(len(refused)):
        yield seats.get(index), deadlines.get(index)
