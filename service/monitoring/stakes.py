"""Counts the chips at stake in open rounds, for the metrics."""

from events.read_models.models import ReadModels
from events.subscription import Cursor, LogWentBack, Subscription
from service.commands.aggregate_types import TABLES, AnyTable
from service.process.metrics import Stakes
from service.projections.projector import Projector
from service.projections.states import copies_of, ids_in, stored_aggregates, streams_of

PAGE = 200
MAX_COMMITS_FOLLOWED = 50_000


class StakeCount:
    """After the first count, it reads only the tables that have changed."""

    def __init__(self, projector: Projector) -> None:
        self._projector = projector
        self._log = projector.log
        self._by_table: dict[str, tuple[str, int]] = {}  # currency and amount, where there is one
        self._currencies: set[str] = set()
        # The read models' generation and position at the last count, and where the log then ended.
        self._generation, self._position = "", 0
        self._log_end = Subscription(self._log, Cursor())

    def count(self) -> Stakes:
        models = self._projector.generations.live()
        position = models.position()
        if self._can_continue(models, position):
            ids = self._changed_tables(position)
        else:
            self._generation = ""  # so that a count which fails halfway starts afresh too
            self._by_table.clear()
            self._currencies.clear()
            ids = self._all_tables(models)
        for table in stored_aggregates(models, TABLES, ids):
            if table.state:
                self._note(table.state)
        # Not `position`: another projector may have moved the documents on while they were read.
        self._log_end = Subscription.at_end(self._log)
        self._generation, self._position = models.generation, position
        totals = dict.fromkeys(self._currencies, 0)
        for currency, staked in self._by_table.values():
            totals[currency] += staked
        return Stakes(position, totals)

    def _note(self, table: AnyTable) -> None:
        self._currencies.add(table.currency)
        if table.round and table.round.bets:
            staked = sum(bet.staked for bet in table.round.bets.values())
            self._by_table[table.id] = (table.currency, staked)
        else:
            self._by_table.pop(table.id, None)

    def _can_continue(self, models: ReadModels, position: int) -> bool:
        try:
            self._log_end.read(1)
        except LogWentBack:
            return False
        is_near = 0 <= position - self._position <= MAX_COMMITS_FOLLOWED
        return is_near and models.generation == self._generation

    def _changed_tables(self, until: int) -> list[str]:
        pages = Subscription(self._log, Cursor(self._position)).pages(until)
        streams = {entry.stream for entries in pages for entry in entries}
        return [id for stream in streams if (id := TABLES.id_of(stream))]

    def _all_tables(self, models: ReadModels) -> list[str]:
        originals = ids_in(models.scan(streams_of(TABLES.prefix)))
        copies: list[str] = []
        for start in range(0, len(originals), PAGE):
            row_lists = [copies_of(id) for id in originals[start : start + PAGE]]
            for row_list, extent in zip(row_lists, models.extents(row_lists), strict=True):
                copies += ids_in(models.scan(row_list, last=extent.count))
        return originals + copies
