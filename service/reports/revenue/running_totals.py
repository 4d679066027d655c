"""Keeps the last days' settled bets added up, by currency and by quarter of an hour.

Every time zone's hours begin on a quarter, so the totals do not depend on a zone. They have a
position of their own, since a projector of Redfelt 1.0.0 would move the shared one without them.
"""

import time
from collections import defaultdict

import msgspec

from casino.table.events import PayoutMade
from casino.times import DAY_MS
from events.commit import Entry
from events.log import Log
from events.pacing import paced
from events.progress import Progress
from events.read_models.generations import Generations
from events.read_models.models import ReadModels
from events.subscription import Cursor, Subscription
from service.audit.closes.reading import Closes
from service.clock.sources import Clock
from service.commands.aggregate_types import TABLES
from service.projections.projector import (
    CATCH_UP_S,
    MAX_CATCH_UP_COMMITS,
    SCHEMA_VERSION,
    STEP,
    CatchingUp,
)
from service.reports.revenue.gross import Gross
from service.signing.keyring import Keyring

DAYS_KEPT = 17  # before today, in UTC
QUARTER_MS = 900_000
FOLLOW_EVERY_S = 1.0  # each save is an fsync, and a reader adds what is missing
FIRST_DAY = "first_day"  # the document that says from which day the totals are complete

Quarters = dict[int, dict[str, Gross]]  # by the quarter's first moment, and by currency

_decode = msgspec.json.Decoder(Quarters).decode


class RunningTotals:
    """Updates and reads the totals. It saves by compare-and-set, so any number may run."""

    def __init__(self, log: Log, keyring: Keyring, clock: Clock) -> None:
        self._log, self._keyring, self._clock = log, keyring, clock
        self._generations = Generations(log.store, SCHEMA_VERSION)

    def follow(self) -> float:
        """Takes one step for a worker, and returns the seconds to wait before the next."""
        models = _totals_in(self._generations.live())
        position, first_day = self._prepare(models, self._today())
        return 0 if self._add_next(models, position, first_day) >= STEP else FOLLOW_EVERY_S

    def rebuild(self, generation: ReadModels, progress: Progress) -> None:
        """Makes the totals in a generation that is not live yet."""
        models = _totals_in(generation)
        while True:
            position, first_day = self._prepare(models, self._today())
            progress(position, self._log.position())
            if self._add_next(models, position, first_day) < STEP:
                return

    def since(self, start: int) -> tuple[int, Quarters]:
        """Returns a position at the log's end, and the totals from the UTC day of `start` on."""
        models = _totals_in(self._generations.live())
        target, give_up = self._log.position(), time.monotonic() + CATCH_UP_S
        days = range(start // DAY_MS, self._today() + 3)  # a local day may end in tomorrow's
        names = ["position", FIRST_DAY, *map(_document, days)]
        while True:
            position, first_day, *stored = models.documents(names)
            if position and first_day and int(position) >= target and int(first_day) <= days[0]:
                each_day = [_decode(document) for document in paced(filter(None, stored))]
                return int(position), {at: day[at] for day in each_day for at in day}
            reached, complete_from = self._prepare(models, days[0])
            if target - reached > MAX_CATCH_UP_COMMITS or time.monotonic() > give_up:
                raise CatchingUp(target - reached)
            self._add_next(models, reached, complete_from)

    def _today(self) -> int:
        return self._clock() // DAY_MS

    def _prepare(self, models: ReadModels, needed_day: int) -> tuple[int, int]:
        """Returns the saved position and first day, after starting or trimming the totals."""
        oldest = self._today() - DAYS_KEPT
        while True:
            stored_position, stored_day = models.documents(["position", FIRST_DAY])
            position = int(stored_position or 0)
            if stored_day is None or int(stored_day) > max(needed_day, oldest):
                # There are no totals yet, or a fast clock has trimmed days that are needed.
                emptied = {_document(day): "{}" for day in _stored_days(models)}
                start = self._position_before(oldest * DAY_MS)
                models.save(position, start, {FIRST_DAY: str(oldest), **emptied}, {})
            elif int(stored_day) >= oldest:
                return position, int(stored_day)
            elif models.save(position, position, {FIRST_DAY: str(oldest)}, {}):
                too_old = [day for day in _stored_days(models) if day < oldest]
                models.delete_documents([_document(day) for day in too_old])

    def _position_before(self, start: int) -> int:
        """Returns the position of the nearest close with no commit dated from `start` on, or 0."""
        closes = Closes(self._log, self._keyring)
        return next((c.position for c in closes.before(start) if closes.is_of_this_log(c)), 0)

    def _add_next(self, models: ReadModels, position: int, first_day: int) -> int:
        """Adds the commits after the position, unless another does first. Returns their number."""
        entries = Subscription(self._log, Cursor(position)).read(STEP)
        if not entries:
            return 0
        added = _settled_in(entries)
        days = sorted({at // DAY_MS for at, _ in added if at // DAY_MS >= first_day})
        names = ["position", FIRST_DAY, *map(_document, days)]
        reached, complete_from, *stored = models.documents(names)
        if (reached, complete_from) != (str(position), str(first_day)):
            return len(entries)
        totals = {day: _decode(text or "{}") for day, text in zip(days, stored, strict=True)}
        for (at, currency), gross in added.items():
            if (quarters := totals.get(at // DAY_MS)) is not None:
                quarters.setdefault(at, {}).setdefault(currency, Gross()).merge(gross)
        changed = {_document(day): msgspec.json.encode(totals[day]).decode() for day in days}
        models.save(position, entries[-1].position, changed, {}, hash=entries[-1].hash)
        return len(entries)


def _totals_in(generation: ReadModels) -> ReadModels:
    return ReadModels(generation.store, generation.generation, "revenue")


def _stored_days(models: ReadModels) -> list[int]:
    return [int(name.removeprefix("day/")) for name in models.document_names("day/*")]


def _document(day: int) -> str:
    return f"day/{day}"


def _settled_in(entries: list[Entry]) -> dict[tuple[int, str], Gross]:
    """Adds up the commits' payouts, by quarter and currency."""
    added: defaultdict[tuple[int, str], Gross] = defaultdict(Gross)
    for entry in paced(entries):
        if b'"payout.made/' in entry.body and TABLES.id_of(entry.stream):
            commit = TABLES.decode(entry)
            quarter = commit.time - commit.time % QUARTER_MS
            for event in commit.events:
                if isinstance(event, PayoutMade):  # it has a posting, since it empties a stake
                    added[quarter, event.postings[0].currency].add(event)
    return added
