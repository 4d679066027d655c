"""Lists and searches players, in the order they were created."""

import unicodedata

from msgspec import Struct
from msgspec.structs import replace

from casino.player.state import Player
from casino.player.views import ExclusionView, exclusion_view
from events.read_models.models import ReadModels
from events.read_models.pagination import Window, page
from service.commands.aggregate_types import PLAYERS
from service.projections.states import stored_aggregate, streams_of
from service.queries.search import first_matches, listed_states

SEARCHED = 2000  # players that one page of a search looks through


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
    exact = None
    if search and window.cursor is None:
        exact = stored_aggregate(models, PLAYERS, search).state
    found = [exact] if exact else []
    text = _folded(search or "")

    def is_wanted(player: Player) -> bool:
        has_text = text in _folded(player.id) or text in _folded(player.name or "")
        return has_text and player.id != search

    scanned = replace(window, limit=SEARCHED) if search else window
    rows, next_cursor = page(models, streams_of(PLAYERS.prefix), scanned)
    players = listed_states(models, PLAYERS, rows)
    matches, next_match = first_matches(rows, players, is_wanted, window.limit - len(found))
    found += matches
    shown = [ListedPlayer(p.id, p.name, list(p.tables), exclusion_view(p, now)) for p in found]
    return shown, next_match or next_cursor


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
