"""When a player's session began, and what they have staked and won since."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from casino import postings
from casino.event import name_of
from casino.player.events import SessionOpened
from casino.table.events import PayoutMade
from events.log import Log
from events.read_models.models import ReadModels
from service.commands.aggregate_types import PLAYERS
from service.projections.ledgers import LedgerRow, player_ledger
from service.queries.backwards import newest_first
from service.queries.ledgers import load_row, rows_up_to

MAX_CACHED = 50_000


class SessionResult(Struct, frozen=True):
    """Of settled rounds. `returned` includes the stakes, and `net` is what was won."""

    rounds: int = 0
    staked: int = 0
    returned: int = 0
    net: int = 0


class SessionTotals(Struct, frozen=True):
    """The results by currency, up to row number `rows` of the player's ledger, which is `last`."""

    started_at: int
    rows: int
    last: bytes = b""
    results: dict[str, SessionResult] = {}


class SessionResults:
    """Adds up players' ledgers. Totals are cached, since a page asks after every round."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._cached: dict[tuple[str, str], SessionTotals] = {}

    def totals(
        self, models: ReadModels, player: str, session: str, reaches: Callable[[str | None], bool]
    ) -> SessionTotals | None:
        """Counts the tables that `reaches` accepts. Returns None if there is no such session."""
        ledger, totals = player_ledger(player), self._cached.get((player, session))
        if totals is None or not _still_holds(models, ledger, totals):
            totals = self._at_start(models, player, session)
        if totals is None:
            return None
        count = models.extent(ledger).count
        results, last = dict(totals.results), totals.last
        # A payout's rows have one position, and are saved together, so none was counted before.
        counted: set[int] = set()
        for stored in models.scan(ledger, totals.rows + 1, count):
            row, last = load_row(stored.content), stored.content
            if row.type == name_of(PayoutMade) and reaches(row.about[0]):
                _add(results, row, is_new_round=row.position not in counted)
                counted.add(row.position)
        if len(self._cached) >= MAX_CACHED:
            self._cached.clear()
        totals = replace(totals, rows=count, last=last, results=results)
        self._cached[player, session] = totals
        return totals

    def _at_start(self, models: ReadModels, player: str, session: str) -> SessionTotals | None:
        for entry in newest_first(self._log, PLAYERS.stream(player)):
            commit = PLAYERS.decode(entry)
            if any(isinstance(e, SessionOpened) and e.session == session for e in commit.events):
                return SessionTotals(commit.time, rows_up_to(models, player, entry.position))
        return None


def _still_holds(models: ReadModels, ledger: str, totals: SessionTotals) -> bool:
    """Whether the ledger still has the last row counted. A loss of commits may have taken it."""
    if not totals.last:
        return True
    return [row.content for row in models.rows(ledger, totals.rows, totals.rows)] == [totals.last]


def _add(results: dict[str, SessionResult], row: LedgerRow, *, is_new_round: bool) -> None:
    """Adds a payout's posting: the stake, to the player or house, or a win from the house."""
    source, target, amount, currency = row.moved
    house, before = postings.house(row.about[0] or ""), results.get(currency, SessionResult())
    staked = before.staked + (0 if source == house else amount)
    returned = before.returned + (0 if target == house else amount)
    rounds = before.rounds + is_new_round
    results[currency] = SessionResult(rounds, staked, returned, returned - staked)
