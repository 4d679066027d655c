"""Tells a declared restore from a fork, for someone who kept an earlier checkpoint."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from msgspec import Struct

from service.tlog.checkpoint import Checkpoint
from service.tlog.statements import OriginStatement

Relation = Literal["same", "restored", "fork", "unrelated", "unknown"]
RootAt = Callable[[int], bytes | None]

LOSSES = {
    "restore": "a restore from a backup",
    "lost_tail": "the loss of its newest commits",
    "failover": "a failover that may have lost commits",
    "operator": "a loss that its operator reported",
}


class Comparison(Struct, frozen=True):
    """How a kept checkpoint relates to today's log.

    Of the checkpoint's commits, the log still has `shared`, and has lost `dropped`. Only `same`
    proves anything. With `restored`, both counts are the casino's own claim.
    """

    relation: Relation
    reason: str
    shared: int = 0
    dropped: int = 0


def compare(
    kept: Checkpoint, origin: str, statements: Iterable[OriginStatement], root_at: RootAt
) -> Comparison:
    """Compares a kept checkpoint with the log that has `origin` today.

    `root_at` gives that log's root at a size, or None if the caller cannot tell. The caller has
    checked the signatures of the checkpoint and the statements.
    """
    by_origin: dict[str, OriginStatement] = {}
    for statement in statements:
        if by_origin.setdefault(statement.origin, statement) != statement:
            reason = f"The casino signed two different statements about {statement.origin}."
            return Comparison("fork", reason)
    ours, theirs = _departures(origin, by_origin), _departures(kept.origin, by_origin)
    common = next((each for each in ours if each in theirs), None)
    if common is None:
        reason = f"No origin statement links the kept checkpoint's {kept.origin} with {origin}."
        return Comparison("unrelated", reason)
    departure, kept_departure = ours[common], theirs[common]
    departures = [each for each in (departure, kept_departure) if each]
    shared = min([kept.size, *(each.size for each in departures)])
    if shared == kept.size:
        return _compare_roots(kept, root_at(kept.size))
    if departure is None:
        return Comparison("unknown", "The kept checkpoint is from a later origin than this log.")
    # The kept origin may be a branch that a later restore dropped. Its statement has a root too.
    for statement in departures:
        if statement.size <= departure.size and _contradicts(statement, root_at):
            commits = f"the {statement.size:,} commits that the casino declared"
            return Comparison("fork", f"The log does not begin with {commits}.")
    return _declared_loss(kept, departure, shared)


def _departures(
    origin: str, statements: Mapping[str, OriginStatement]
) -> dict[str, OriginStatement | None]:
    """Maps an origin and its ancestors, newest first, to the statement that left each one.

    Of the statements on the way it is the one with the least size: no more is shared than that.
    """
    found: dict[str, OriginStatement | None] = {origin: None}
    while statement := statements.get(origin):
        previous, later = statement.previous, found[origin]
        if previous is None or previous in found:  # the first origin, or a forged cycle
            break
        found[previous] = later if later and later.size < statement.size else statement
        origin = previous
    return found


def _contradicts(statement: OriginStatement, root_at: RootAt) -> bool:
    return root_at(statement.size) not in (None, statement.root_hash)


def _compare_roots(kept: Checkpoint, root: bytes | None) -> Comparison:
    commits = f"the {kept.size:,} commits of the kept checkpoint"
    if root is None:
        return Comparison("unknown", f"What was given does not show the root of {commits}.")
    if root != kept.root:
        reason = f"The log does not begin with {commits}, and no declared loss explains that."
        return Comparison("fork", reason)
    return Comparison("same", f"The log begins with {commits}.", kept.size)


def _declared_loss(kept: Checkpoint, departure: OriginStatement, shared: int) -> Comparison:
    if departure.cause not in LOSSES:
        reason = (
            f"The log left {departure.previous} after {departure.size:,} commits and declared no "
            f"loss, yet the kept checkpoint has {kept.size:,}. It may be signed with a stolen key."
        )
        return Comparison("fork", reason)
    dropped = kept.size - shared
    reason = (
        f"The casino declared {LOSSES[departure.cause]}, at {departure.time}. That dropped "
        f"{dropped:,} of the kept checkpoint's {kept.size:,} commits. It vouches for none of the "
        "rest, so a rewritten log would look the same: check with a checkpoint that you kept "
        f"earlier, of at most {shared:,} commits."
    )
    return Comparison("restored", reason, shared, dropped)
