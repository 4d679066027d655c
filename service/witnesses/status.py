"""How far the checkpoints are behind the log, and each witness behind the checkpoints."""

from msgspec import Struct

from casino.times import Timestamp, timestamp
from events.commit import header
from events.log import Log
from service.clock.sources import Clock
from service.tlog.checkpoint import parse_checkpoint
from service.tlog.log import TransparencyLog
from service.tlog.tree_store import WitnessState


class WitnessStatus(Struct, frozen=True):
    """`size` is that of the newest checkpoint that it cosigned. Its lag is behind the newest."""

    name: str
    size: int
    cosigned_at: Timestamp | None
    lag_commits: int
    lag_seconds: float
    state: WitnessState
    error: str | None


class TlogStatus(Struct, frozen=True):
    """`size` is the newest checkpoint's, and the lag is behind the log. `error` stops the signing.

    `quorum_size` is that of the newest checkpoint with a quorum, if the policy asks for one.
    """

    origin: str | None
    key: str | None
    size: int
    lag_commits: int
    lag_seconds: float
    error: str | None
    quorum_size: int | None
    witnesses: list[WitnessStatus]


def status(tlog: TransparencyLog, log: Log, clock: Clock) -> TlogStatus:
    policy, key = tlog.policy, tlog.key()
    # Each is read before what it lags behind, so that no lag is negative.
    quorum_size = None
    if policy and policy.needs_witnesses:
        witnessed = tlog.witnessed()
        quorum_size = witnessed.size if witnessed else 0
    listed = policy.witnesses if policy else ()
    records = {witness.name: tlog.state.witness(witness.key) for witness in listed}
    saved = tlog.state.load()
    size = parse_checkpoint(saved.checkpoint).size if saved.checkpoint else 0
    end = log.position()
    witnesses = [
        WitnessStatus(
            name,
            record.size,
            None if record.time is None else timestamp(record.time * 1000),
            max(0, size - record.size),
            lag_seconds(log, clock, record.size, size),
            record.state,
            record.error,
        )
        for name, record in records.items()
    ]
    return TlogStatus(
        origin=key.name if key else None,
        key=str(key) if key else None,
        size=size,
        lag_commits=max(0, end - size),
        lag_seconds=lag_seconds(log, clock, size, end),
        error=saved.error,
        quorum_size=quorum_size,
        witnesses=witnesses,
    )


def lag_seconds(log: Log, clock: Clock, size: int, end: int) -> float:
    """The age of the first commit past `size`, or 0 if there is none up to `end`."""
    entries = log.read(size, 1, end) if size < end else []
    return max(0, clock() - header(entries[0]).time) / 1000 if entries else 0.0
