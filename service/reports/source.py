"""The part of the log that a report covers."""

from collections.abc import Callable, Iterator
from functools import cached_property

from casino.table.events import TableCreated
from events.commit import Entry
from service.audit.rules.findings import Scope
from service.audit.span import Span
from service.commands.aggregate_types import TABLES
from service.commands.handler import CommandHandler
from service.projections.projector import Projector
from service.reports.aggregates import ReportSpec
from service.signing.keyring import Keyring


class Source:
    """What a report reads from.

    `advance` records progress, from 0 to 1, and raises if the job has to stop.
    """

    def __init__(
        self,
        handler: CommandHandler,
        projector: Projector,
        keyring: Keyring,
        spec: ReportSpec,
        advance: Callable[[float], None],
    ) -> None:
        self.handler, self.projector, self.keyring = handler, projector, keyring
        self.spec, self.advance = spec, advance
        self.copied: set[str] = set()  # the tables that have had a copy so far
        self._originals: dict[str, str] = {}  # by copy
        self._games: dict[str, str | None] = {}  # by table

    @cached_property
    def span(self) -> Span:
        spec = self.spec
        return Span(self.handler.log, self.keyring, spec.start, spec.end, spec.position)

    @property
    def scope(self) -> Scope:
        spec = self.spec
        return Scope(spec.start, spec.end, spec.table, spec.player, spec.position)

    def reached(self, done: int, total: int) -> None:
        """Records progress as a count, such as of commits read."""
        self.advance(done / max(total, 1))

    def reported_as(self, table: str) -> str:
        """Returns the id that a table is listed under: a copy's is its original's.

        A report on a copy lists it under its own id. Only the copies made before the commit that
        `entries` has reached are known.
        """
        return table if table == self.spec.table else self._originals.get(table, table)

    def game_of(self, table: str) -> str | None:
        """Looks up a table's game, which never changes."""
        if table not in self._games:
            state = self.handler.current(TABLES, table).state
            self._games[table] = state.game if state else None
        return self._games[table]

    def concerns(self, table: str | None, player: str | None) -> bool:
        """Whether the report covers this table and player. An original stands for its copies."""
        return self.spec.concerns(table and self.reported_as(table), player)

    def entries(self) -> Iterator[Entry]:
        """Yields the commits of the span. Some at either end may be outside the period."""
        span = self.span
        self._originals |= span.state.copies
        self.copied.update(span.state.copies.values())
        for entry in span.entries():
            self.reached(entry.position - span.after, span.until - span.after)
            self._note_copy(entry)
            yield entry

    def _note_copy(self, entry: Entry) -> None:
        if b'"copy_of":' in entry.body and TABLES.id_of(entry.stream):
            match TABLES.decode(entry).events:
                case [TableCreated(id=copy, copy_of=str(original)), *_]:
                    self._originals[copy] = original
                    self.copied.add(original)
