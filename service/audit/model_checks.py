"""Compares the read models with what the log says that they must hold."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from events.read_models.models import Extent, ReadModels
from service.audit.expected_models import ADJUSTMENTS, ExpectedModels
from service.audit.rules.findings import MAX_FINDINGS
from service.audit.second_process import SecondProcess
from service.audit.states import States
from service.audit.store_checks import batches
from service.audit.stored_models import reader_of
from service.audit.stored_rows import DAMAGE, StoredRows, digests_of_sound_lists
from service.projections import lobby

_STATES = ("table/", "player/", "dispute/")


class ModelChecks:
    """From a close, it compares only what the commits since then have touched."""

    def __init__(
        self, models: ReadModels, expected: ExpectedModels, states: States, frozen: bool
    ) -> None:
        self._models, self._expected, self._states = models, expected, states
        self._walk = states.walk
        self._moved_on = not frozen  # whether they may be past the last commit that was read
        self._digests: Callable[[], dict[str, bytes]] = dict
        self.differences: list[str] = []
        try:
            self.position = models.position()
            self._compared = self.position < self._walk.start
        except DAMAGE:
            self.position, self._compared = 0, True
            self.differences.append("The read models' position cannot be read.")

    def share_with(self, second: SecondProcess) -> None:
        """Has the rows read meanwhile. Only a list whose digest differs is then read again here."""
        names = self._models.generation, self._models.documents_name
        self._digests = second.start(digests_of_sound_lists, *names)

    def reach(self, position: int) -> None:
        """Call before each commit. Compares once, on passing the read models' own position."""
        if position > self.position and not self._compared:
            self._compare()

    def finish(self, end: int) -> None:
        """Call it at the log's end."""
        if self.position > end:
            self.differences.append(f"The read models reach {self.position}, and the log {end}.")
        self.reach(end + 1)

    def stop(self, position: int) -> None:
        """Call it on stopping early. Rows are compared, and the states that have not moved on."""
        if not self._compared:
            self._moved_on |= self.position > position
            self.position = position
            self._compare()

    def _compare(self) -> None:
        self._compared = True
        try:
            for name in islice(self._different(), MAX_FINDINGS):
                self.differences.append(f"{name.removeprefix('#')} differs from the log.")
        except DAMAGE:
            self.differences.append("The read models cannot be read.")

    def _different(self) -> Iterator[str]:
        expected, digests = self._expected, self._digests()
        streams = (name for name in self._walk.touched if name.startswith(_STATES))
        unseen = {*expected.row_lists, *expected.documents, *streams}
        is_whole = not (self._walk.start or self._moved_on)
        stored = self._models.everything() if is_whole else self._documents(sorted(unseen))
        for batch in batches(stored):
            lists = {name: due for name, _ in batch if (due := expected.row_lists.get(name))}
            sound = {name for name, due in lists.items() if digests.get(name) == due.digest}
            ranges = {name: (x.start, x.count) for name, x in lists.items() if name not in sound}
            rows = StoredRows(self._models, ranges)
            for name, document in batch:
                unseen.discard(name)
                same = False
                with suppress(*DAMAGE):
                    same = name in sound or self._same(name, document, rows)
                if not same:
                    yield name
        yield from sorted(unseen)
        for name, members in () if self._moved_on else expected.sorted_sets.items():
            if self._models.members(name, -math.inf, math.inf) != members:
                yield name
        has_tables = is_whole or any(name.startswith("table/") for name in self._walk.touched)
        if has_tables and not self._moved_on and lobby.is_wrong(self._models):
            yield "The lobby's index"

    def _documents(self, names: list[str]) -> Iterator[tuple[str, str]]:
        for batch in batches(names):
            for name, document in zip(batch, self._models.documents(batch), strict=True):
                if document is not None:
                    yield name, document

    def _same(self, name: str, stored: str, rows: StoredRows) -> bool:
        if name.startswith(_STATES):
            version = int(stored.partition(":")[0])
            has_moved_on = self._moved_on and version > self._walk.heads[name].version
            return has_moved_on or self._states.matches(name, stored.encode())
        read = reader_of(name)
        if read is None:
            return True
        if name.startswith("#"):
            return self._same_rows(name, Extent.parse(stored), rows, read)
        found, due = read(stored.encode()), self._expected.documents[name]
        if self._walk.start and name.startswith(ADJUSTMENTS):
            found = found[-len(due) :]  # a close does not hold the earlier ones
        return self._moved_on or bool(found == due)

    def _same_rows(
        self, name: str, extent: Extent, rows: StoredRows, read: Callable[[bytes], Any]
    ) -> bool:
        due = self._expected.row_lists[name]
        if extent.count < due.count or (extent.count > due.count and not self._moved_on):
            return False
        summary = rows.summarize(name, extent.run_starts, read)
        if summary is None:
            return False
        digest, found = summary
        # A search by time goes by the extent, so a wrong one would hide rows.
        if due.start or self._moved_on:
            has_latest = self._moved_on or extent.latest == found.latest
            is_searchable = has_latest and found.lag <= extent.lag
        else:
            is_searchable = extent == found
        return is_searchable and digest == due.digest
