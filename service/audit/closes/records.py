"""What the log records of closes: the signed closes, requests for one, and rechecks."""

import hashlib
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from casino.event import Event, Staff
from events.aggregate import AggregateType
from events.files import File
from service.audit.rules.findings import Finding

CLOSE = "redfelt-close+jwt"
MAX_LISTED = 20  # findings in a close's claims; its file has the rest
ALL = "all"

# What the audit of a store and that of an export both find. Each completes "Close 7 ...".
ANOTHER_LOG = "was signed over another log: a commit that it covers is changed or lost"
WRONG_PREVIOUS = "does not name the close before it"
WRONG_STATE = "does not hold the balances, rounds and findings that the log leads to"


class Previous(Struct, frozen=True):
    """`sha256` is the digest of that close's `jws`."""

    position: int
    sha256: str


class Close(Struct, frozen=True):
    """What a close's `jws` signs. Commit times are in milliseconds."""

    casino: str
    number: int
    time: str
    position: int
    hash: str  # of the whole log up to `position`, as in a checkpoint
    commit_hash: str  # of the commit at `position`
    previous: Previous | None
    earliest: int  # the least and greatest times of the commits since the previous close
    latest: int
    in_order_since: int  # the number of the close since which neither of those has gone back
    times: list[tuple[int, int]]  # a few ranges that hold the time of every commit so far
    format: int
    state: File
    derived_schema: str
    derived: File  # what the snapshots and read models should hold
    ok: bool
    finding_count: int
    findings: list[Finding]

    @property
    def after(self) -> int:
        """The position after which it adds commits."""
        return self.previous.position if self.previous else 0

    def is_clear_of(self, start: int, end: int | None) -> bool:
        """Whether no commit that the close covers is dated from `start` up to `end`."""
        return all(last < start or (end is not None and first >= end) for first, last in self.times)


def digest(content: bytes | bytearray) -> str:
    """Returns the hash by which a close names its files and the close before it."""
    return hashlib.sha256(content).hexdigest()


def in_order_since(previous: Close | None, number: int, earliest: int, latest: int) -> int:
    """Returns a close's `in_order_since`, which lets a search by time skip closes."""
    if previous is None or previous.number != number - 1:
        return number
    went_back = earliest < previous.earliest or latest < previous.latest
    return number if went_back else previous.in_order_since


class CloseSigned(Event, frozen=True, tag="close.signed/1"):
    position: Staff[int]
    jws: Staff[str]
    files: tuple[File, ...]  # so that a backup finds them


class Latest(Struct, frozen=True):
    position: int


class SignedCloses(AggregateType[Latest, CloseSigned]):
    """Version n of the stream is close number n. Each covers more than the one before."""

    prefix = "closes"
    state_type = Latest

    def fold(
        self, state: Latest | None, events: Sequence[CloseSigned], version: int, time: int
    ) -> Latest:
        return Latest(events[-1].position)


class Damage(Struct, frozen=True):
    """What a recheck found between close `number`, at `position`, and the one before."""

    number: int
    position: int
    count: int
    findings: list[Finding]


class JobEvent(Event, frozen=True):
    pass


class CloseRequested(JobEvent, frozen=True, tag="close.requested/1"):
    position: Staff[int]


class HistoryRechecked(JobEvent, frozen=True, tag="history.rechecked/1"):
    """The next recheck goes on after close number `reached`. `damage` is all that stands."""

    reached: Staff[int]
    damage: list[Damage]


class Jobs(Struct, frozen=True):
    requested: int = 0  # the position that a close must reach
    rechecked_at: int | None = None
    reached: int = 0
    damage: list[Damage] = []


class CloseJobs(AggregateType[Jobs, JobEvent]):
    prefix = "close_jobs"
    state_type = Jobs

    def fold(self, state: Jobs | None, events: Sequence[JobEvent], version: int, time: int) -> Jobs:
        state = state or Jobs()
        for event in events:
            match event:
                case CloseRequested(position=position):
                    state = replace(state, requested=position)
                case HistoryRechecked(reached=reached, damage=damage):
                    state = replace(state, rechecked_at=time, reached=reached, damage=damage)
        return state


CLOSES = SignedCloses([CloseSigned])
CLOSE_JOBS = CloseJobs([CloseRequested, HistoryRechecked])
STREAM = CLOSES.stream(ALL)
