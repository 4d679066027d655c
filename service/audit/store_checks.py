"""Reads a log that may be damaged, and checks its recorded end."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TypeVar

from redis import ResponseError

from events.commit import Entry
from events.errors import LogDamaged, raise_if_unavailable
from events.log import PAGE, SCAN_PAGE, Log
from service.audit.rules.findings import Findings

MALFORMED = (ValueError, IndexError)
BATCH = 250  # streams or documents in one round trip

T = TypeVar("T")


def is_wrong_type(error: ResponseError) -> bool:
    """Whether a key has the wrong type. Any other error says nothing about the data."""
    return "WRONGTYPE" in str(error)


def recorded_end(log: Log, findings: Findings) -> int:
    try:
        return log.position()
    except ValueError:
        findings.note("wrong_head", "The log's recorded end is not a position.")
        return max((page[-1].position for page in pages(log, 2**63 - 1, Findings())), default=0)


def pages(log: Log, end: int, findings: Findings, after: int = 0) -> Iterator[list[Entry]]:
    """Yields the log in pages. An entry that is not a commit is reported and skipped."""
    # A scan is faster, as it prefetches. If it fails, the loop below finds out where and why.
    with suppress(*MALFORMED, ResponseError):
        for page in batches(log.scan(after, end), SCAN_PAGE) if after < end else ():
            yield page
            after = page[-1].position
    limit = PAGE
    while after < end:
        try:
            page = log.read(after, limit, end)
        except MALFORMED:
            if limit == 1:
                after = _malformed_position(log, after, end)
                findings.note("unreadable_commit", "An entry of the log is no commit.", after)
            limit = PAGE if limit == 1 else limit // 2
            continue
        except ResponseError as error:
            if not is_wrong_type(error):
                raise
            findings.note("unreadable_commit", "The log's key holds no stream.", after + 1)
            return
        if not page:
            return
        yield page
        after = page[-1].position


def _malformed_position(log: Log, after: int, end: int) -> int:
    def fails(until: int) -> bool:
        try:
            log.read(after, 1, until)
        except MALFORMED:
            return True
        return False

    return after + 1 + bisect_left(range(after + 1, end + 1), True, key=fails)


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def check_end(log: Log, end: int, findings: Findings) -> None:
    with suppress_damage():  # `pages` and `IndexChecks` report that
        if log.read(end, 1) and log.position() == end:
            findings.note("wrong_head", f"The log has commits past its recorded end, {end}.")


@contextmanager
def suppress_damage() -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, LogDamaged, ResponseError) as error:
        raise_if_unavailable(error)
