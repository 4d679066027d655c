"""Finds the close that a period's work can start from, and the position where it can stop."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from redis import ResponseError

from events.append import version_of
from events.archive.object_store import ArchiveDamaged
from events.commit import Entry
from events.errors import LogDamaged, raise_if_unavailable
from events.files import File, FileDamaged, Files
from events.log import Log
from service.audit.closes.records import CLOSE, CLOSES, STREAM, Close, CloseSigned, Previous, digest
from service.audit.rules import saved
from service.audit.rules.findings import Finding
from service.signing import jws
from service.signing.keyring import Keyring

_DAMAGE = (ValueError, IndexError, RecursionError, LogDamaged, ArchiveDamaged, ResponseError)


class _Dated(Struct):
    time: Annotated[int, Meta(ge=0, lt=253_370_764_800_000)]  # before 9999, so every zone has it


_decode_dated = msgspec.json.Decoder(_Dated).decode


class Closes:
    """The closes that the log records at this moment. Make a new one for each piece of work."""

    def __init__(self, log: Log, keyring: Keyring) -> None:
        self._log, self.keys = log, jws.keys_without_retirements(keyring)
        self._files = Files(log.store)
        self._read: dict[int, Close | None] = {}
        self._records: dict[int, CloseSigned] = {}
        self._faults: dict[int, Finding] = {}  # by number
        self.count = 0
        try:
            self.count = version_of(log.head(STREAM))
        except _DAMAGE as error:
            raise_if_unavailable(error)
            self._faults[0] = Finding("damaged_close", "The list of closes cannot be read.")

    @property
    def findings(self) -> list[Finding]:
        """What is wrong with the closes that have been looked at so far."""
        return [finding for _, finding in sorted(self._faults.items())]

    def get(self, number: int) -> Close | None:
        """Returns a close whose signature holds. Otherwise it notes a finding."""
        if number not in self._read:
            self._read[number] = self._verified(number)
        return self._read[number]

    def record_of(self, close: Close) -> CloseSigned:
        return self._records[close.number]

    def newest_first(self, until: int | None = None) -> Iterator[Close]:
        """Yields the signed closes at or before a position."""
        return self._back_from(self._last(lambda close: until is None or close.position <= until))

    def before(
        self, start: int | None, end: int | None = None, until: int | None = None
    ) -> Iterator[Close]:
        """Yields the closes that cover no commit dated from `start` up to `end`, nearest first.

        With an `end`, one may cover commits that a wrong clock dated after the period.
        """
        if start is None:
            return

        def is_early_enough(close: Close) -> bool:
            return close.is_clear_of(start, end) and (until is None or close.position <= until)

        for close in self._back_from(self._last(is_early_enough)):
            if all(first >= start for first, _ in close.times):
                return  # it covers nothing before the period, and nor does an earlier one
            yield close

    def last_position(self, end: int | None, until: int) -> int:
        """Returns a position after which no commit up to `until` is dated before `end`.

        It is that of a close, or `until`.
        """
        if end is None or not self.count or (newest := self.get(self.count)) is None:
            return until
        number = self._last_dated_before(end)
        stop = next(filter(None, map(self.get, range(max(number, 1), self.count + 1)))).position
        if stop >= until or self._has_commit_before(end, newest.position, until):
            return until
        return stop

    def dated_from(self, time: int, last: Close) -> list[tuple[int, int]]:
        """Returns the ranges of positions, up to a close, that may have commits from `time` on.

        Each is after its first position, up to and including its second. The oldest comes first.
        """
        ranges = []
        close: Close | None = last
        while close and any(latest >= time for _, latest in close.times):
            if close.latest >= time:
                after = close.after
                ranges.append((after, close.position))
            else:  # nor does any earlier close that is in order with it add such a commit
                after = (self.get(close.in_order_since) or close).after
            close = next(self.newest_first(after), None)
            if (known := close.position if close else 0) < after:
                ranges.append((known, after))  # the times in damaged closes are unknown
        return ranges[::-1]

    def state(self, close: Close) -> saved.State | None:
        """Loads a close's state. A format that this version cannot read is no finding."""
        if close.format != saved.FORMAT or not self.is_of_this_log(close):
            return None
        content = self.content(close, close.state)
        try:
            return None if content is None else saved.decode(content)
        except saved.UnreadableState as error:
            self.note(close.number, f"has a file that {error}", close.position)
            return None

    def content(self, close: Close, file: File) -> bytes | None:
        try:
            return b"".join(self._files.read(file.name, file.sha256))
        except (FileDamaged, *_DAMAGE) as error:
            raise_if_unavailable(error)
        self.note(close.number, f"has a missing or damaged file, {file.name}", close.position)
        return None

    def has_files(self, close: Close) -> bool:
        return all(self.content(close, file) is not None for file in (close.state, close.derived))

    def faults_of(self, number: int) -> list[Finding]:
        return [self._faults[number]] if number in self._faults else []

    def is_of_this_log(self, close: Close) -> bool:
        """Whether the log still has the close's last commit. Positions are reused after a loss."""
        found = []
        try:
            found = self._log.read(close.position - 1, 1, close.position)
        except _DAMAGE as error:
            raise_if_unavailable(error)
        if [entry.hash for entry in found] == [close.commit_hash]:
            return True
        self.note(close.number, "covers a commit that the log does not have", close.position)
        return False

    def note(self, number: int, what: str, position: int | None = None) -> None:
        finding = Finding("damaged_close", f"Close {number} {what}.", position=position)
        self._faults.setdefault(number, finding)

    def _back_from(self, number: int, first: int = 1) -> Iterator[Close]:
        return filter(None, map(self.get, range(number, first - 1, -1)))

    def _last(self, test: Callable[[Close], bool], first: int = 1, last: int | None = None) -> int:
        """Returns the number of the last close that passes a test, or else `first` - 1.

        If one passes, all before it must. A damaged close goes by the one before it. The search
        starts from the newest in doubling steps, so most work reads only the newest few.
        """

        def fails(number: int) -> bool:
            close = next(self._back_from(number, first), None)
            return close is not None and not test(close)

        high = low = self.count if last is None else last
        step = 1
        while low >= first and fails(low):
            high, low, step = low - 1, max(low - step, first - 1), 2 * step
        return low + bisect_left(range(low + 1, high + 1), True, key=fails)

    def _last_dated_before(self, end: int) -> int:
        """Returns the number of the last close that may add a commit dated before `end`, or 0."""
        number = self.count
        while number and (close := self.get(number)):
            number = self._last(lambda each: each.earliest < end, close.in_order_since, number)
            if number >= close.in_order_since:
                break
        return number

    def _verified(self, number: int) -> Close | None:
        try:
            (entry,) = self._log.read_stream(STREAM, number - 1, 1)
            record = self._records[number] = CLOSES.decode(entry).events[0]
            close = jws.verify(record.jws, CLOSE, Close, self.keys).claims
        except jws.BadSignature as error:
            self.note(number, f"has a signature that {error}", record.position)
            return None
        except _DAMAGE as error:
            raise_if_unavailable(error)
            self.note(number, "cannot be read from the log")
            return None
        if (close.number, close.position) != (number, record.position):
            self.note(number, f"was signed as close {close.number}", record.position)
            return None
        return close

    def _has_commit_before(self, end: int, after: int, until: int) -> bool:
        """Damage counts as one, so that the caller reads on and meets it."""
        with suppress(ValueError, IndexError):
            return any((time_of(entry) or 0) < end for entry in self._log.scan(after, until))
        return True


def time_of(entry: Entry) -> int | None:
    """A commit's time, unless it cannot be read."""
    try:
        return _decode_dated(entry.body).time
    except (ValueError, RecursionError):
        return None


def name_of(record: CloseSigned) -> Previous:
    """How the next close names this one."""
    return Previous(record.position, digest(record.jws.encode()))
