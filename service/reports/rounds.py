"""The rounds that ended in a period, read from the log."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, convert, field

from casino import postings
from casino.cards import Card
from casino.games import GAMES
from casino.table import events as e
from casino.table.game import Game
from casino.table.odds import Odds, Prize
from casino.table.state import WalletKind
from events.commit import Entry
from service.commands.aggregate_types import TABLES
from service.reports.source import Source


class PlayedRound(Struct):
    """One round. `draws` are runs of face-up cards that no player had a say in."""

    table: str
    game: Game[Any, Any]
    settings: Any
    currency: str
    wallet: WalletKind = "internal"
    number: int = 0
    ended_at: int = 0
    position: int = 0  # of the commit that ended it
    draws: list[list[Card]] = []
    placed_at: dict[str, int] = {}  # by player: when the bet that stood was placed
    raises: Counter[str] = field(default_factory=Counter)  # by player
    payouts: list[e.PayoutMade] = []  # none in a void
    refunds: list[e.BetRefunded] = []  # only in a void

    @property
    def id(self) -> str:
        return f"{self.table}/{self.number}"

    @property
    def pot(self) -> int:
        return sum(paid.staked for paid in self.payouts)

    def payouts_to(self, player: str | None) -> list[e.PayoutMade]:
        """Returns one player's payouts or, given None, everyone's."""
        return [paid for paid in self.payouts if player in (None, paid.player)]

    def expected_return(self) -> Odds | Prize:
        return self.game.expected_return(self.settings, self.draws, self.pot)


class RoundReader:
    """Follows the rounds of the report's tables through the span's commits."""

    def __init__(self, source: Source) -> None:
        self._source, self._spec = source, source.spec
        self._live: dict[str, PlayedRound] = {}

    def read(self, entry: Entry) -> list[PlayedRound]:
        """Takes the next commit, and returns any round that it ended within the period."""
        table, source = TABLES.id_of(entry.stream), self._source
        if not table or self._spec.table not in (None, source.reported_as(table)):
            return []
        # A round that was open at the close is read from its beginning.
        entries = (*source.span.lead_in(entry.stream), entry)
        return [played for each in entries for played in self._follow(table, each)]

    def _follow(self, table: str, entry: Entry) -> Iterator[PlayedRound]:
        commit, live = TABLES.decode(entry), self._live
        for event in commit.events:
            if isinstance(event, e.RoundOpened):
                game = GAMES[event.game]
                settings, number = convert(event.settings, game.settings), event.round or 0
                live[table] = PlayedRound(
                    table, game, settings, event.currency, event.wallet, number
                )
            elif isinstance(event, e.RoundSettled | e.RoundVoided):
                if self._spec.holds(commit.time):
                    live[table].ended_at, live[table].position = commit.time, entry.position
                    yield live[table]
                live.pop(table, None)
            elif table in live:
                _apply(live[table], event, commit.time)


def ended_rounds(source: Source) -> Iterator[PlayedRound]:
    reader = RoundReader(source)
    for entry in source.entries():
        yield from reader.read(entry)


def _apply(played: PlayedRound, event: e.TableEvent, time: int) -> None:
    if isinstance(event, e.BetPlaced):
        played.placed_at[event.player] = time
    elif isinstance(event, e.PayoutMade):
        played.payouts.append(event)
    elif isinstance(event, e.BetRefunded):
        played.refunds.append(event)
    elif type(event) in played.game.events:
        played.game.note_draws(played.draws, event)
        if isinstance(event, e.Movement):  # a game's own events move chips only to raise
            stake = postings.stake(played.table, event.player)
            played.raises[event.player] += postings.change(event.postings, stake)
