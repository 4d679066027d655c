"""A chain of backups: a full one, then incremental ones that each continue the one before."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from msgspec import Struct

from events.backup import records as r
from events.backup.chains import Chains
from events.backup.reading import Reader, Record, read_end
from events.backup.records import BadBackup
from events.log import PAGE
from events.progress import Progress
from events.subscription import Cursor


class Summary(Struct, frozen=True):
    """A backup's first and last lines, and the log's last commit when it was taken."""

    path: Path
    beginning: r.Beginning
    end: r.End
    last: Cursor

    @property
    def casino(self) -> str:
        """The id of the casino's first master key."""
        return self.end.master_keys[0] if self.end.master_keys else ""


@contextmanager
def open_backup(path: Path) -> Iterator[BufferedReader]:
    """Opens a backup. A fault that is found in it gets the file's name."""
    try:
        with path.open("rb") as file:
            yield file
    except BadBackup as error:
        raise BadBackup(error.code, f"{path}: {error.detail}") from None


def summarise(path: Path) -> Summary:
    """Reads a backup's first and last lines. One from 1.0.0, or packed afresh, is read in full."""
    with open_backup(path) as file:
        beginning, end = Reader(file).beginning, read_end(file)
    _require_log(path, beginning)
    if end and beginning.casino:
        return Summary(path, beginning, end, Cursor(beginning.position, beginning.hash))
    return _check(path, None, lambda position: None)


def check_chain(paths: Sequence[Path], progress: Progress) -> list[Summary]:
    """Verifies every file and every link, and returns the backups in the chain's order.

    This needs neither Redis nor the secrets.
    """
    ordered = _in_order(paths)
    full, incrementals = ordered[0][0], ordered[1:]
    total = max(beginning.position for _, beginning in ordered)

    def reached(position: int) -> None:
        progress(position, total)

    chains = Chains()
    checked = [_check(full, chains, reached)]
    for path, beginning in incrementals:
        if beginning.casino != checked[0].casino:
            raise BadBackup("foreign", f"{path} is a backup of another casino than {full}.")
    for path, beginning in incrementals:
        _require_link(checked[-1], path, beginning)
        checked.append(_check(path, chains, reached))
    return checked


def read_again(
    backup: Summary, chains: Chains, reached: Callable[[int], object]
) -> Iterator[Record]:
    """Yields a checked backup's records, and fails at the end if the file has since changed."""
    with open_backup(backup.path) as file:
        reader = Reader(file, chains)
        yield from _reporting(reader, reached)
        if reader.end != backup.end:
            raise BadBackup("wrong_digest", "The backup changed while it was being restored.")


def _in_order(paths: Sequence[Path]) -> list[tuple[Path, r.Beginning]]:
    """Sorts the backups by their first lines. The first, and no other, must be a full one."""
    found = []
    for path in paths:
        with open_backup(path) as file:
            found.append((path, Reader(file).beginning))
    if len(found) > 1:
        for path, beginning in found:
            _require_log(path, beginning)
    found.sort(key=lambda each: _sort_key(each[1]))
    first, beginning = found[0]
    if beginning.since:
        raise BadBackup(
            "gap",
            f"{first} is incremental, and begins after position {beginning.after}. Give the full "
            "backup too, and every one between.",
        )
    if len(found) > 1 and not found[1][1].since:
        detail = f"{first} and {found[1][0]} are both full backups, and a chain has only one."
        raise BadBackup("not_a_chain", detail)
    return found


def _sort_key(beginning: r.Beginning) -> tuple[int, ...]:
    """Full backups come first. Those with no new commit are told apart by their times."""
    return beginning.since is not None, beginning.after, beginning.position, beginning.taken_at


def _require_log(path: Path, beginning: r.Beginning) -> None:
    if beginning.as_is:
        detail = f"{path} was saved with --as-is, so it cannot be part of a chain."
        raise BadBackup("not_a_chain", detail)


def _require_link(before: Summary, path: Path, beginning: r.Beginning) -> None:
    """Refuses a backup that does not begin at the commit where the one before it ends."""
    if beginning.since == before.last:
        return
    after, end = beginning.after, before.last.position
    ends = f"{before.path} ends at position {end}, and {path} begins after {after}."
    if after > end:
        raise BadBackup("gap", f"{ends} The backup of positions {end + 1} to {after} is missing.")
    if after < end:
        raise BadBackup("fork", f"{ends} They are on two branches of the chain: give only one.")
    raise BadBackup(
        "fork",
        f"{path} continues another commit at position {end} than {before.path} holds. They are "
        "from either side of a recovery or a restore, or from two casinos with the same secrets.",
    )


def _check(path: Path, chains: Chains | None, reached: Callable[[int], object]) -> Summary:
    with open_backup(path) as file:
        reader = Reader(file, chains)
        for _ in _reporting(reader, reached):
            pass
    beginning = reader.beginning
    last = Cursor(beginning.position, reader.chains.hash or beginning.hash)
    return Summary(path, beginning, reader.end, last)


def _reporting(reader: Reader, reached: Callable[[int], object]) -> Iterator[Record]:
    for count, record in enumerate(reader.contents()):
        if count % PAGE == 0:
            reached(reader.chains.position)
        yield record
    reached(reader.beginning.position)
