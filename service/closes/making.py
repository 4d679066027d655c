"""Makes closes: one for each day that has ended, and one where it is asked for."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing

from casino.times import timestamp
from events.commit import Entry
from events.errors import LogDamaged, StoreError
from events.files import File, Files
from events.progress import Progress
from events.recovery.loss_detection import DataLossDetector
from events.subscription import Subscription
from service.audit import store_checks
from service.audit.auditor import DERIVED_SCHEMA, Auditor
from service.audit.checkpoint_checks import CheckpointChecks
from service.audit.closes.checks import CloseChecks
from service.audit.closes.reading import Closes, name_of
from service.audit.closes.records import (
    ALL,
    CLOSE,
    CLOSES,
    MAX_LISTED,
    STREAM,
    Close,
    CloseSigned,
    digest,
    in_order_since,
)
from service.audit.rules import saved
from service.audit.rules.findings import Findings
from service.closes import schedule
from service.closes.schedule import Day
from service.commands.handler import CommandHandler
from service.commands.request import SYSTEM, Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.signing import jws
from service.signing.keyring import Keyring


def make_due_closes(
    handler: CommandHandler,
    loss_detector: DataLossDetector,
    keyring: Keyring,
    zone: str,
    progress: Progress = lambda done, total: None,
    position: int = 0,
) -> Iterator[Close]:
    """Makes each close that is due, oldest first, until one reaches `position` too.

    It yields each once it is recorded, and ends early if another process records one first.
    """
    schedule.require_upgraded(handler)
    log, requested = handler.log, schedule.jobs(handler).requested
    closer = _Closer(handler, keyring, zone, progress)
    loss_detector.review()  # raises the high-water mark, so a loss during the append is noticed
    with closing(closer.auditor.walk):
        while closer.closed < closer.end:
            wanted = [each for each in (requested, position) if each > closer.closed]
            if not (wanted or schedule.has_day_ended(log, closer.closed, handler.clock(), zone)):
                return
            closer.read_day(min([*wanted, closer.end]))
            if not (close := closer.record()):
                return
            yield close


def close_now(
    handler: CommandHandler,
    loss_detector: DataLossDetector,
    keyring: Keyring,
    zone: str,
    progress: Progress = lambda done, total: None,
) -> Close:
    """Closes each day that has ended, and then the log as it is now. Returns the newest close."""
    while True:
        end = handler.log.position()
        if not end:
            raise StoreError("The log is empty, so there is nothing to close.")
        deque(make_due_closes(handler, loss_detector, keyring, zone, progress, end), maxlen=0)
        newest = next(Closes(handler.log, keyring).newest_first(), None)
        if newest and newest.position >= end:
            return newest


def write_files(files: Files, position: int, state: bytes, derived: bytes) -> tuple[File, File]:
    """Each is named by its content, so two runs that make the same close write the same files."""
    folder = f"closes/{position}"
    return (
        files.write(f"{folder}/{digest(state)[:16]}.json", [state]),
        files.write(f"{folder}/{digest(derived)[:16]}.derived", [derived]),
    )


class _Closer:
    """Reads on from the newest close that can be loaded. `closed` is the newest's position."""

    def __init__(
        self, handler: CommandHandler, keyring: Keyring, zone: str, progress: Progress
    ) -> None:
        log = handler.log
        self._handler, self._keyring, self._zone, self._progress = handler, keyring, zone, progress
        self._closes = closes = Closes(log, keyring)
        self._files, self._number = Files(log.store), closes.count + 1
        self._newest = newest = next(closes.newest_first(), None)
        self._previous = name_of(closes.record_of(newest)) if newest else None
        self.closed = newest.position if newest else 0
        self.auditor = auditor = Auditor.nearest(log, closes, closes.newest_first())
        self._findings = Findings()  # of checkpoints and earlier closes
        self._checkpoints = CheckpointChecks(log, closes.keys, (), auditor, self._findings)
        self._earlier_closes = CloseChecks(closes, auditor, self._findings)
        self._days_left: set[Day] = set()  # those from which the log's times have gone back
        self._log_end = Subscription.at_end(log)
        self.end = self._log_end.cursor.position
        self._entries = self._read(auditor.walk.start)
        self._next = next(self._entries, None)

    def read_day(self, until: int) -> None:
        """Reads to the end of the next day's last append, or of the append at `until`."""
        walk, day = self.auditor.walk, None
        while entry := self._next:
            may_close = walk.between_appends and walk.position > self.closed
            if may_close and (walk.position >= until or (day and self._ends(day, entry))):
                return
            if day is None and entry.position > self.closed:
                day = Day.of(entry, self._zone)
            self._checkpoints.reach(entry.position - 1)
            self.auditor.step(entry)
            self._earlier_closes.step(entry.position)
            self._next = next(self._entries, None)
        if walk.position < self.end or not walk.between_appends:
            raise LogDamaged("The log does not end with a whole append. Run `redfelt audit`.")

    def record(self) -> Close | None:
        """Stores, signs and records a close, unless another process has recorded one meanwhile."""
        self._checkpoints.reach(self.auditor.walk.position)
        close = self._close()
        files = close.state, close.derived
        signed = CloseSigned(close.position, jws.sign(self._keyring, CLOSE, close), files)

        def decide(work: UnitOfWork) -> Outcome:
            # After a loss this is decided again, and then the commits or the files may be gone.
            self._log_end.read(1)  # raises LogWentBack if any commit was lost
            for file in files:
                deque(self._files.read(file.name, file.sha256), maxlen=0)
            if work.load(CLOSES, ALL).version == close.number - 1:
                work.emit(CLOSES, ALL, [signed])
            return work.outcome(CLOSES, ALL)

        if not self._handler.run(Request(SYSTEM), "close", STREAM, decide).outcome.changed:
            return None
        self._number, self._newest, self._previous = close.number + 1, close, name_of(signed)
        self.closed, self.auditor.times.added = close.position, None
        return close

    def _ends(self, day: Day, entry: Entry) -> bool:
        """Whether a commit begins another day.

        Redfelt 1.0.0 let a stream stay in the future while others went on. Each of its commits
        would take a close of its own, so a day that the log has gone back from begins only once.
        """
        other = Day.of(entry, self._zone) if day.excludes(entry) else None
        if other is None or other in self._days_left:
            return False
        if other.start < day.start:
            self._days_left.add(day)
        return True

    def _close(self) -> Close:
        auditor, now = self.auditor, self._handler.clock()
        position, findings = auditor.walk.position, self._standing()
        state, derived = write_files(self._files, position, *auditor.save())
        earliest, latest = auditor.times.added or (0, 0)
        return Close(
            casino=self._handler.store.namespace,
            number=self._number,
            time=timestamp(now),
            position=position,
            hash=auditor.hash,
            commit_hash=auditor.last_hash,
            previous=self._previous,
            earliest=earliest,
            latest=latest,
            in_order_since=in_order_since(self._newest, self._number, earliest, latest),
            times=list(auditor.times.ranges),
            format=saved.FORMAT,
            state=state,
            derived_schema=DERIVED_SCHEMA,
            derived=derived,
            ok=findings.ok,
            finding_count=findings.count,
            findings=[each for each in findings.kept if not each.corrected][:MAX_LISTED],
        )

    def _standing(self) -> Findings:
        findings, auditor = Findings(), self.auditor
        for part in (auditor.findings, self._findings):
            findings.add_all(part.kept, part.count)
        for listed in (*auditor.walk.open_findings().values(), self._closes.findings):
            findings.add_all(listed, len(listed))
        for damage in schedule.jobs(self._handler).damage:
            findings.add_all(damage.findings, damage.count)
        return findings

    def _read(self, start: int) -> Iterator[Entry]:
        for page in store_checks.pages(self._handler.log, self.end, self._findings, start):
            yield from page
            self._progress(page[-1].position - start, self.end - start)
