"""Writes a close's missing or damaged files again, from the log."""

from collections.abc import Iterator
from contextlib import closing

from events.files import Files
from events.log import Log
from events.progress import Progress
from service.audit import store_checks
from service.audit.auditor import Auditor
from service.audit.closes.reading import Closes
from service.audit.closes.records import Close, digest
from service.audit.rules.findings import Findings
from service.signing.keyring import Keyring


def mend_files(
    log: Log, keyring: Keyring, progress: Progress = lambda done, total: None
) -> Iterator[tuple[int, bool]]:
    """Yields the number of each damaged close, and whether it is now sound."""
    closes = Closes(log, keyring)
    for number in range(1, closes.count + 1):
        close = closes.get(number)
        if close is None:
            yield number, False
        elif not closes.has_files(close):
            _write_again(log, closes, close)
            yield number, closes.has_files(close)
        progress(number, closes.count)


def _write_again(log: Log, closes: Closes, close: Close) -> None:
    """Writes each file only if it comes out as it was signed, so that this can change nothing."""
    auditor = Auditor.nearest(log, closes, closes.newest_first(close.position - 1))
    with closing(auditor.walk):
        for page in store_checks.pages(log, close.position, Findings(), auditor.walk.start):
            for entry in page:
                auditor.step(entry)
        for file, content in zip((close.state, close.derived), auditor.save(), strict=True):
            if digest(content) == file.sha256:
                Files(log.store).write(file.name, [content])
