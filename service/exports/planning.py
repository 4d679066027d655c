"""Decides which run of the log an export holds, before a byte of it is written."""

from collections import deque
from collections.abc import Sequence

from msgspec import Struct

from casino.refusals import Reason, Refusal
from casino.times import timestamp
from events.archive.object_store import ArchiveDamaged
from events.commit import Entry, header
from events.errors import LogDamaged
from events.files import FileDamaged, Files
from events.log import SCAN_PAGE, Log
from events.pacing import paced
from service.audit.closes.reading import Closes, time_of
from service.audit.closes.records import CLOSE, STREAM, Close
from service.audit.exports.records import MAX_STATE_BYTES, MAX_WITHHELD_MS
from service.audit.rules import saved
from service.commands.handler import CommandHandler
from service.exports.live_rounds import withheld_from
from service.signing import jws
from service.signing.keyring import Keyring
from service.tlog.log import PublishedCheckpoint, TransparencyLog

# A verifier goes by other clocks too, so the exporter stays well within the limit.
MAX_LIVE_MS = MAX_WITHHELD_MS - 3_600_000

NOTHING_TO_EXPORT = Reason("nothing_to_export", "No checkpoint of the log covers any commit yet.")
ROUND_OVERDUE = Reason(
    "round_overdue", "A round has been live for longer than an export may withhold its commits."
)


class Period(Struct, frozen=True):
    """From `start` up to, not including, `end`, in milliseconds."""

    start: int | None = None
    end: int | None = None


class Plan(Struct, frozen=True):
    """What an export holds: the commits after the `opening` close, up to and including `until`.

    With no opening close, it begins at the log's start. `withheld_from` has, by stream, the
    position from which commits are withheld.
    """

    period: Period
    checkpoint: PublishedCheckpoint
    kept_sizes: Sequence[int]
    opening: Close | None
    until: int
    withheld_from: dict[str, int]
    closes: Closes
    time: int

    @property
    def after(self) -> int:
        return self.opening.position if self.opening else 0


def plan_export(
    handler: CommandHandler,
    tlog: TransparencyLog,
    keyring: Keyring,
    period: Period,
    kept_sizes: Sequence[int] = (),
) -> Plan:
    """Chooses an export's checkpoint, opening close and end.

    `kept_sizes` are those of an auditor's checkpoints, which the export will have proofs for.
    """
    log, checkpoint = handler.log, _checkpoint(tlog, kept_sizes)
    # After the checkpoint, so that a round which is not live here has no secret under it.
    withheld = withheld_from(handler)
    closes, now = Closes(log, keyring), handler.clock()
    until = _until(log, closes, period.end, checkpoint.size)
    first_withheld = min(withheld.values(), default=until + 1)
    if first_withheld <= until:
        _require_recent(log, first_withheld, now)
    # A close's state holds the secrets of the rounds that were open at it.
    candidates = closes.before(period.start, period.end, min(first_withheld - 1, until))
    trusted = (close for close in candidates if _is_trusted(closes, close, keyring))
    usable = (close for close in trusted if _can_open(log, closes, close, checkpoint.size))
    return Plan(period, checkpoint, kept_sizes, next(usable, None), until, withheld, closes, now)


def record_of(log: Log, close: Close) -> Entry:
    """Returns the commit that records a close."""
    return log.read_stream(STREAM, close.number - 1, 1)[0]


def _checkpoint(tlog: TransparencyLog, kept_sizes: Sequence[int]) -> PublishedCheckpoint:
    """Returns the witnessed checkpoint, or the newest if the auditor already holds a later one."""
    witnessed, latest = tlog.witnessed(), tlog.latest()
    if latest is None:
        raise Refusal(NOTHING_TO_EXPORT)
    if witnessed is None or any(witnessed.size < size <= latest.size for size in kept_sizes):
        return latest
    return witnessed


def _until(log: Log, closes: Closes, end: int | None, size: int) -> int:
    """Returns the end of the first append after the period, which shows that the log passed it."""
    if end is None:
        return size
    last = _last_before(log, end, closes.last_position(end, size))
    if last == size:
        return size
    (following,) = log.read(last, 1)
    return min(size, following.position + header(following).follows)


def _last_before(log: Log, end: int, position: int) -> int:
    """Searches back from a position for a commit dated before `end`, or returns 0."""
    for stop in paced(range(position, 0, -SCAN_PAGE)):
        for entry in reversed(log.read(max(0, stop - SCAN_PAGE), SCAN_PAGE, stop)):
            if (time_of(entry) or 0) < end:
                return entry.position
    return 0


def _require_recent(log: Log, first_withheld: int, now: int) -> None:
    """Refuses the export if a round has been live for longer than it may be withheld."""
    before, first = log.read(first_withheld - 2, 2)
    if (since := header(before).time) < now - MAX_LIVE_MS:
        raise Refusal(
            ROUND_OVERDUE,
            f"The round at {first.stream} has been live since {timestamp(since)}, and an export "
            "may withhold nothing that old. Start the timers worker, void the round, or end the "
            "period before then.",
        )


def _is_trusted(closes: Closes, close: Close, keyring: Keyring) -> bool:
    """Whether a verifier can trust a close: not if a key signed it after its retirement."""
    try:
        jws.verify(closes.record_of(close).jws, CLOSE, Close, jws.published_keys(keyring))
    except jws.SignedAfterRetirement:
        return False
    return True


def _can_open(log: Log, closes: Closes, close: Close, size: int) -> bool:
    """Whether a checkpoint of this size covers the close's record, and its state can be read."""
    if close.format != saved.FORMAT or close.state.size > MAX_STATE_BYTES:
        return False
    if record_of(log, close).position > size or not closes.is_of_this_log(close):
        return False
    try:
        deque(paced(Files(log.store).read(close.state.name, close.state.sha256)), maxlen=0)
    except (FileDamaged, ArchiveDamaged, LogDamaged):
        return False
    return True
