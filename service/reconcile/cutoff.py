"""The cut-off: finds the commits before and after a period that its comparison depends on.

A row may have been booked at any time, and a transfer may begin before the span or end after it.
Both are looked for in the player's own stream, nearest first. A payment that the log never had
would cost that player's whole history, so the index of used references is asked first. A row
that names no player can only be looked for in the rest of the log.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile, zip_longest

from msgspec import Struct

from casino.player.events import PlayerEvent
from events.append import version_of
from events.commit import Entry
from events.log import Log
from service.audit.span import Span, newest_first
from service.audit.store_checks import suppress_damage
from service.commands.aggregate_types import PLAYERS
from service.commands.wallets import reference_claim
from service.reconcile.lookalikes import as_saved, is_numeric
from service.reconcile.staging import Staging
from service.reconcile.unmatched import UnmatchedRows


class Step(Struct, frozen=True, gc=False):
    """What an event does to a movement. A deposit's one event is both its first and its last.

    Only an adjustment has `is_expected` false: the file need not list it.
    """

    reference: str
    is_first: bool
    is_last: bool
    is_expected: bool = True


class MovementType(Struct, frozen=True):
    """Payments or transfers. Only a payment's reference is in the index of used references."""

    step_of: Callable[[PlayerEvent], Step | None]
    is_indexed: bool


class _Missing(Struct):
    """One player's references whose first, or last, event has not been seen."""

    first: set[str] = set()
    last: set[str] = set()

    def add(self, reference: str) -> None:
        self.first.add(reference)
        self.last.add(reference)

    def mark_found(self, step: Step) -> None:
        if step.is_first:
            self.first.discard(step.reference)
        if step.is_last:
            self.last.discard(step.reference)


class Cutoff:
    """Finds the commits outside the span. Pass the span's to `read`, and then call `commits`."""

    def __init__(
        self, log: Log, span: Span, position: int, staging: Staging, type: MovementType
    ) -> None:
        self._log, self._span, self._position = log, span, position
        self._step_of = type.step_of
        self._can_ask_index = type.is_indexed and _is_index_complete(log)
        self._staging, self._rows = staging, UnmatchedRows(staging)
        self._unfinished: defaultdict[str, _Missing] = defaultdict(_Missing)  # by stream
        self._versions: dict[str, int] = {}  # each stream's last in the span

    def read(self, entries: Iterable[Entry], in_period: Callable[[int], bool]) -> None:
        """Notes which rows the span has, and which transfers begin or end outside it."""
        under_way: set[str] = set()
        for entry in entries:
            commit = PLAYERS.decode(entry)
            self._versions[entry.stream] = commit.version
            for step in filter(None, map(self._step_of, commit.events)):
                self._rows.mark_found(_player(entry.stream), step.reference)
                if step.is_expected and in_period(commit.time):
                    self._rows.mark_found("", step.reference)
                missing = self._unfinished[entry.stream]
                if step.reference not in under_way:
                    under_way.add(step.reference)
                    missing.add(step.reference)
                missing.mark_found(step)
                if step.is_last:
                    under_way.remove(step.reference)
                if not (missing.first or missing.last):
                    del self._unfinished[entry.stream]

    def commits(self) -> Iterator[Entry]:
        """Returns the commits needed from before and after the span, in the log's order."""
        for stream, missing in self._unfinished.items():
            self._rows.keep(self._search(stream, missing))
        for player in self._rows.players():
            self._search_for_rows(player, PLAYERS.stream(player))
        for player, stream in self._lookalike_players():
            self._search_for_rows(player, stream)
        if any(self._rows.references("")):
            self._rows.keep(self._of_any_player())
        return self._rows.kept()

    def _search_for_rows(self, player: str, stream: str) -> None:
        for references in self._rows.references(player):
            missing = _Missing(set(references), set(references))
            self._rows.keep(self._search(stream, missing))
            if player == _player(stream):
                for found in references - missing.first:
                    self._rows.mark_found(player, found)

    def _of_any_player(self) -> Iterator[Entry]:
        """Scans the rest of the log for rows that name no player."""
        log, span = self._log, self._span
        for entry in chain(log.scan(0, span.after), log.scan(span.until, self._position)):
            steps = self._steps(entry) if PLAYERS.id_of(entry.stream) else []
            if any(self._staging.has_reference(step.reference) for step in steps):
                yield entry

    def _steps(self, entry: Entry) -> list[Step]:
        return list(filter(None, map(self._step_of, PLAYERS.decode(entry).events)))

    def _search(self, stream: str, missing: _Missing) -> Iterator[Entry]:
        """Yields a stream's commits with the missing references, nearest to the span first."""
        wanted = {as_saved(reference) for reference in missing.first | missing.last}
        unused = self._unused(stream, missing.first)
        if unused.issuperset(missing.first | missing.last):
            return
        earlier = takewhile(lambda _: not missing.first <= unused, self._before(stream))
        later = takewhile(lambda _: not missing.last <= unused, self._after(stream))
        for pair in zip_longest(earlier, later):
            for entry in filter(None, pair):
                steps = self._steps(entry)
                if any(as_saved(step.reference) in wanted for step in steps):
                    yield entry
                for step in steps:
                    missing.mark_found(step)

    def _unused(self, stream: str, references: set[str]) -> set[str]:
        """Returns the references that the index shows to have never moved money.

        A number is never among them, since it may have been used in another spelling.
        """
        if not self._can_ask_index:
            return set()
        player = _player(stream)
        asked = [reference for reference in references if not is_numeric(reference)]
        holders = self._log.claim_holders([reference_claim(player, each) for each in asked])
        return {each for each, holder in zip(asked, holders, strict=True) if holder is None}

    def _before(self, stream: str) -> Iterator[Entry]:
        return newest_first(self._log, stream, self._span.head(stream).version)

    def _after(self, stream: str) -> Iterator[Entry]:
        version = self._versions.get(stream) or self._span.head(stream).version
        entries = self._log.scan_stream(stream, version, version_of(self._log.head(stream)))
        return takewhile(lambda entry: entry.position <= self._position, entries)

    def _lookalike_players(self) -> Iterator[tuple[str, str]]:
        """Yields each unmatched numeric player id, with the stream of an id that looks like it."""
        unmatched = defaultdict(list)
        for player in filter(is_numeric, self._rows.players()):
            unmatched[as_saved(player)].append(player)
        for stream, _ in self._log.heads(PLAYERS.stream("")) if unmatched else ():
            for player in unmatched.get(as_saved(_player(stream)), ()):
                if player != _player(stream):
                    yield player, stream


def _player(stream: str) -> str:
    return stream.partition("/")[2]


def _is_index_complete(log: Log) -> bool:
    with suppress_damage():
        return log.has_every_claim()
    return False
