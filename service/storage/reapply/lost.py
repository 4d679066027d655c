"""Compares later backups and saved feeds with the log, to find the protection that it has lost."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

from msgspec import Struct

from casino.player.events import ClockCorrected
from events.backup.reading import is_backup
from events.backup.records import BadBackup
from events.commit import header
from events.log import Log
from service.commands.handler import CommandHandler
from service.settings import SetupError
from service.signing.keyring import Keyring
from service.storage.reapply.later import LaterCommit, read_backup
from service.storage.reapply.saved_feed import read_feed
from service.storage.recovery import ALL, RECOVERIES


class Lost(Struct, frozen=True):
    """The lost commits that protect, each stream's in order, and how far the files can tell.

    They reach `position` and `time`. Each gap is the first and last of some positions, after the
    loss, that no file holds. With `all_in_log`, no commit of the files was lost.
    """

    commits: list[LaterCommit]
    position: int
    time: int
    gaps: list[tuple[int, int]]
    all_in_log: bool


class _Recovery(Struct, frozen=True):
    """The log went back to `position` at `time`."""

    position: int
    time: int


def find_lost(handler: CommandHandler, keyring: Keyring, paths: Sequence[Path]) -> Lost:
    """Reads the files, and keeps those of their protective commits that the log lacks."""
    log, recoveries = handler.log, _recoveries(handler)
    lost: dict[tuple[int, str], LaterCommit] = {}  # files may overlap
    runs: list[range] = []  # of the consecutive positions that the files hold
    newest = 0
    for path in paths:
        unexplained = None
        for commit, is_at_edge in _with_edges(_read(path, log, keyring)):
            _add_to_runs(runs, commit.position)
            newest = max(newest, commit.time)
            # Those at the edges show whether a file is this casino's, and holds anything lost.
            if (commit.events or is_at_edge) and not _is_in_log(log, commit):
                lost[commit.position, commit.command] = commit
                if not any(each.position < commit.position for each in recoveries):
                    unexplained = unexplained or commit.position
        if unexplained:
            raise SetupError(
                f"The log does not hold the commit at position {unexplained} of {path}, and no "
                "recovery has undone it. Either the file is another casino's, or a loss went "
                "unnoticed: then run `redfelt recover` first."
            )
    end = max((run[-1] for run in runs), default=0)
    first_position, first_time = min(
        ((commit.position, commit.time) for commit in lost.values()), default=(end, newest)
    )
    loss = _loss_before(recoveries, first_position, first_time)
    commits = _oldest_first([commit for commit in lost.values() if commit.events])
    gaps = [] if loss is None else list(_gaps(runs, loss))
    return Lost(commits, end, newest, gaps, all_in_log=not lost)


def _read(path: Path, log: Log, keyring: Keyring) -> Iterator[LaterCommit]:
    try:
        yield from read_backup(path, log.store, keyring) if is_backup(path) else read_feed(path)
    except BadBackup as error:
        if error.code != "not_a_backup":
            raise
        raise SetupError(f"{path} is compressed, and is not a backup. Unpack it first.") from None


def _with_edges(commits: Iterator[LaterCommit]) -> Iterator[tuple[LaterCommit, bool]]:
    """Yields each commit, and whether it is a file's first, or the last of a run of positions."""
    for count, (commit, following) in enumerate(pairwise(chain(commits, [None]))):
        assert commit is not None
        ends_run = following is None or following.position != commit.position + 1
        yield commit, count == 0 or ends_run


def _recoveries(handler: CommandHandler) -> list[_Recovery]:
    version = handler.current(RECOVERIES, ALL).version  # this first recovers from any known loss
    entries = handler.log.scan_stream(RECOVERIES.stream(ALL), 0, version)
    commits = map(RECOVERIES.decode, entries)
    return [_Recovery(started.position, each.time) for each in commits for started in each.events]


def _loss_before(recoveries: list[_Recovery], position: int, time: int) -> int | None:
    """Returns where the log went back to when it lost the commit with this position and time.

    That was in the first recovery after the commit, unless the original casino outlived a restore.
    """
    below = [each for each in recoveries if each.position < position]
    afterwards = [each.position for each in below if each.time >= time]
    return min(afterwards, default=below[-1].position) if below else None


def _is_in_log(log: Log, commit: LaterCommit) -> bool:
    found = log.read(commit.position - 1, 1, commit.position)
    return any(
        (each.stream, header(each).command) == (commit.stream, commit.command) for each in found
    )


def _oldest_first(commits: list[LaterCommit]) -> list[LaterCommit]:
    """Sorts by time, since two losses can use the same positions.

    A stream whose time was corrected, and so went back, is sorted by position instead.
    """
    corrected = {c.stream for c in commits for e in c.events if isinstance(e, ClockCorrected)}
    return sorted(commits, key=lambda c: (0 if c.stream in corrected else c.time, c.position))


def _add_to_runs(runs: list[range], position: int) -> None:
    continues_run = bool(runs) and runs[-1].stop == position
    start = runs.pop().start if continues_run else position
    runs.append(range(start, position + 1))


def _gaps(runs: list[range], after: int) -> Iterator[tuple[int, int]]:
    """Yields the first and last position of each gap between the runs, from a position on."""
    for run in sorted(runs, key=lambda run: run.start):
        if run.start > after + 1:
            yield after + 1, run.start - 1
        after = max(after, run[-1])
