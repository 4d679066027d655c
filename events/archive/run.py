"""One archive run. Every step copies, reads back, and only then trims, so it may stop anywhere."""

from collections.abc import Callable, Collection, Iterator

from msgspec import Struct

from events.archive.commits import move_commits
from events.archive.key_index import move_keys
from events.archive.rows import move_rows, remove_old_generations
from events.files import Files
from events.log import Log
from events.read_models.models import ReadModels


class Moved(Struct):
    commits: int = 0
    rows: int = 0
    files: int = 0


def steps(
    log: Log, models: ReadModels, before: int, moves: Callable[[str], bool], moved: Moved
) -> Iterator[None]:
    """Archives everything dated up to `before`. Yields after each segment; counts in `moved`."""
    yield from commit_steps(log, before, moved)
    files = Files(log.store)
    for name in files.held():
        moved.files += files.archive(name)
        yield
    for count in move_rows(models, before, moves):
        moved.rows += count
        yield
    remove_old_generations(log.catalogue)


def commit_steps(log: Log, before: int, moved: Moved) -> Iterator[None]:
    """Archives the commits dated up to `before`."""
    until = log.position()
    while (count := move_commits(log, before, until)) is not None:
        moved.commits += count
        yield


def key_steps(log: Log, prefixes: Collection[str], allowed: Callable[[], bool]) -> Iterator[None]:
    """Moves what Redis still holds of archived commits and files: claims, heads and roots.

    Redfelt 1.0.0 looks for those in Redis alone, so `allowed` is asked before each step.
    """
    while allowed() and move_keys(log, prefixes):
        yield
    files = Files(log.store)
    for name in files.held_roots():
        if not allowed():
            return
        files.archive_root(name)
        yield
