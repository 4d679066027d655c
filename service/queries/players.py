"""Lists and searches players, in the order they were created."""

import unicodedata
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from casino.player.state import Player
from casino.player.views import ExclusionView, exclusion_view
from events.errors import ReadModelsDamaged
from events.pacing import paced
from events.read_models.models import ReadModels, Row
from events.read_models.pagination import Window, page
from service.commands.aggregate_types import PLAYERS
from service.projections.states import streams_of

SEARCHED = 2000  # players that one page of a search looks through
AT_ONCE = 100  # players loaded in one call


class ListedPlayer(Struct, frozen=True):
    """`tables` are where they sit."""

    id: str
    name: str | None
    tables: list[str]
    exclusion: ExclusionView | None


def listed(
    models: ReadModels, window: Window, search: str | None, now: int
) -> tuple[list[ListedPlayer], int | None]:
    """Returns one page, and the next page's cursor.

    The player whose id is `search` heads the first page, however many others there are.
    """
    exact = _load(models, [search])[0] if search and window.cursor is None else None
    found = [exact] if exact else []
    wanted = _folded(search or "")
    scanned = replace(window, limit=SEARCHED) if search else window
    rows, next_cursor = page(models, streams_of(PLAYERS.prefix), scanned)
    for row, player in paced(_with_players(models, rows)):
        is_match = wanted in _folded(player.id) or wanted in _folded(player.name or "")
        if is_match and player.id != search:
            if len(found) == window.limit:
                next_cursor = row.number
                break
            found.append(player)
    shown = [ListedPlayer(p.id, p.name, list(p.tables), exclusion_view(p, now)) for p in found]
    return shown, next_cursor


def _with_players(models: ReadModels, rows: list[Row]) -> Iterator[tuple[Row, Player]]:
    for start in range(0, len(rows), AT_ONCE):
        some = rows[start : start + AT_ONCE]
        players = _load(models, [row.content.decode() for row in some])
        for row, player in zip(some, players, strict=True):
            if player is None:
                raise ReadModelsDamaged("A player is missing from the read models.")
            yield row, player


def _load(models: ReadModels, ids: list[str]) -> list[Player | None]:
    stored = models.documents([PLAYERS.stream(id) for id in ids])
    return [PLAYERS.from_snapshot((snapshot or "").encode()).state for snapshot in stored]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
