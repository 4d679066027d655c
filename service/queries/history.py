"""Looks up tables and rounds, now or as they were."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import msgspec
from msgspec import Struct

from casino.event import Viewer
from casino.games import GAMES
from casino.player.events import Seated
from casino.refusals import Reason, Refusal
from casino.table import view
from casino.table.events import RoundOpened, TableEvent
from casino.table.game import Game
from casino.table.reasons import ROUND_NOT_FOUND, TABLE_NOT_FOUND
from casino.table.shapes import RoundRecord
from casino.table.state import Round
from events.aggregate import Aggregate
from events.commit import Commit, Entry
from events.errors import ReadModelsDamaged
from events.pacing import paced
from events.read_models.models import ReadModels, Row
from events.read_models.pagination import Window, page
from service.commands.aggregate_types import PLAYERS, TABLES, AnyTable
from service.commands.handler import CommandHandler
from service.projections import states
from service.projections.projector import Projector
from service.queries import ledgers

VERSION_NOT_FOUND = Reason("version_not_found", "The table has not reached that version.")


class TableAt(Struct, frozen=True):
    table: AnyTable
    version: int
    time: int

    @classmethod
    def of(cls, aggregate: Aggregate[AnyTable]) -> "TableAt":
        if aggregate.state is None:
            raise Refusal(TABLE_NOT_FOUND)
        return cls(aggregate.state, aggregate.version, aggregate.time)


class FoundRound(Struct, frozen=True):
    """`last_version` is the commit that ended it, or the table's newest while it is open."""

    table: AnyTable
    round: Round[Any, Any]
    last_version: int

    @property
    def is_secret(self) -> bool:
        """Whether its seed, and so any hidden card, must still be kept from staff."""
        ending = self.round.ending
        return ending is None or (self.round.commitment is not None and not ending.server_seed)

    def record(self, viewer: Viewer) -> RoundRecord:
        return view.record(GAMES[self.table.game], self.table, self.round, viewer)


class History:
    def __init__(self, handler: CommandHandler, projector: Projector) -> None:
        self._handler = handler
        self._projector = projector
        self._log = handler.log

    def table(self, id: str) -> TableAt:
        return TableAt.of(self._handler.current(TABLES, id))

    def cached_table(self, id: str) -> AnyTable:
        """Returns the table in some past state, for what never changes: its game or wallet."""
        return self._handler.cache.cached(TABLES.stream(id)).state or self.table(id).table

    def game_of(self, id: str) -> Game[Any, Any]:
        return GAMES[self.cached_table(id).game]

    def table_at(self, id: str, version: int) -> TableAt:
        now = self.table(id)
        if version > now.version:
            raise Refusal(VERSION_NOT_FOUND, f"The table is at version {now.version}.")
        return now if version == now.version else TableAt.of(self._aggregate_at(id, version))

    def steps(
        self, id: str, first: int, last: int
    ) -> Iterator[tuple[Commit[TableEvent], AnyTable]]:
        """Yields each commit from one version to another, with the table after it."""
        aggregate = self._aggregate_at(id, first - 1)
        for entry in self._log.scan_stream(TABLES.stream(id), first - 1, last):
            aggregate, commit = TABLES.advance(aggregate, entry)
            yield commit, TableAt.of(aggregate).table

    def round(self, id: str, number: int) -> FoundRound:
        now = self.table(id)
        if not 1 <= number <= now.table.rounds_opened:
            raise Refusal(ROUND_NOT_FOUND)
        for round in (now.table.round, now.table.last_round):
            if round and round.number == number:
                last = round.ending.version if round.ending else now.version
                return FoundRound(now.table, round, last)
        return _stored_round(self._projector.caught_up(), id, number)

    def rounds(self, id: str, window: Window) -> tuple[list[FoundRound], int | None]:
        """Returns a page of a table's ended rounds. The window applies to when they ended."""
        self.cached_table(id)  # refuses an unknown table
        rows, next_cursor = page(self._projector.caught_up(), states.table_rounds(id), window)
        return [_ended(row) for row in paced(rows)], next_cursor

    def rounds_of(
        self, player: str, window: Window
    ) -> tuple[list[tuple[FoundRound, int]], int | None]:
        """Returns a page of the ended rounds in which a player had a stake, with their seats."""
        models = self._projector.caught_up()
        rows, next_cursor = page(models, states.player_rounds(player), window)
        played = [msgspec.json.decode(row.content, type=states.PlayedRound) for row in rows]
        found = [(_stored_round(models, p.table, p.number), p.seat) for p in paced(played)]
        return found, next_cursor

    def sat_in(self, found: FoundRound, player: str) -> bool:
        """Whether the player had a seat at any moment of the round, with a stake or without.

        It reads only the round's first and last commits, and the player's records between them.
        """
        if found.round.bet_of(player):
            return True
        stream = TABLES.stream(found.table.id)
        (first,) = self._log.read_stream(stream, found.round.first_version - 1, 1)
        opened = next(e for e in TABLES.decode(first).events if isinstance(e, RoundOpened))
        if any(seat.player == player for seat in opened.stacks):
            return True
        (last,) = self._log.read_stream(stream, found.last_version - 1, 1)
        models, table = self._projector.caught_up(), found.table.id
        if ledgers.bought_in_between(models, player, table, first.position, last.position):
            return True
        # The player's end of sitting down comes one position after the table's.
        return self._sat_down_between(player, table, first.position, last.position + 1)

    def player_entries(self, player: str, after: int) -> Iterator[Entry]:
        """Yields the commits of a player's stream that come after a log position."""
        stream = PLAYERS.stream(player)
        models = self._projector.caught_up()
        versions = range(states.stored_aggregate(models, PLAYERS, player).version)

        def position_after(version: int) -> int:
            return self._log.read_stream(stream, version, 1)[0].position

        start = bisect_right(versions, after, key=position_after)
        return self._log.scan_stream(stream, start, len(versions))

    def _sat_down_between(self, player: str, table: str, after: int, until: int) -> bool:
        """Sitting down with no chips leaves no ledger entry, so this reads the player's stream."""
        entries = self.player_entries(player, after)
        return any(
            isinstance(event, Seated) and event.table == table
            for entry in takewhile(lambda entry: entry.position <= until, entries)
            for event in PLAYERS.decode(entry).events
        )

    def _aggregate_at(self, id: str, version: int) -> Aggregate[AnyTable]:
        aggregate: Aggregate[AnyTable] = Aggregate()
        if version >= states.STATE_EVERY:
            models, row_list = self._projector.generations.live(), states.table_states(id)
            if kept := min(version // states.STATE_EVERY, models.extent(row_list).count):
                aggregate = TABLES.from_snapshot(models.rows(row_list, kept, kept)[0].content)
        for entry in self._log.scan_stream(TABLES.stream(id), aggregate.version, version):
            aggregate, _ = TABLES.advance(aggregate, entry)
        return aggregate


def _stored_round(models: ReadModels, table: str, number: int) -> FoundRound:
    rows = models.rows(states.table_rounds(table), number, number)
    if not rows:
        raise ReadModelsDamaged(f"Round {table}/{number} is missing from the read models.")
    return _ended(rows[0])


def _ended(row: Row) -> FoundRound:
    table = TABLES.load(row.content)
    assert table.last_round is not None
    assert table.last_round.ending is not None
    return FoundRound(table, table.last_round, table.last_round.ending.version)
