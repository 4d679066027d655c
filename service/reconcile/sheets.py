"""Opens the user's file, and finds the sheets that have the headings. A CSV file is one sheet."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import IO

from service.reconcile import csv_file
from service.reconcile.cells import Record
from service.reconcile.errors import Unreadable, quoted
from service.reconcile.headings import Headings
from service.reconcile.profile import Profile
from service.text.files import CHUNK_BYTES

MAX_BYTES = 2**30
IN_MEMORY_BYTES = 16 * 2**20

_ZIP = b"PK\x03\x04"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF",
}


class Sheet:
    """One table of the file, split at its headings.

    `titles` are the records above the headings, which are on `line`, and `body` those below.
    `summary` has the lines of a table among the titles, whose headings name no player or type.
    """

    def __init__(self, name: str | None, records: Iterator[Record], profile: Profile) -> None:
        top = list(islice(records, csv_file.MAX_TITLE_LINES)) or [(1, [])]
        candidates = [Headings(cells, profile) for _, cells in top]
        best = max(range(len(top)), key=lambda index: candidates[index].rank)
        self.name, self.line, self.headings = name, top[best][0], candidates[best]
        self.titles = top[:best]
        first = next((index for index in range(best) if not candidates[index].missing), best)
        if first < best and candidates[first].columns.keys() & {"player", "type"}:
            cause = f"Another table with other headings starts on line {self.line}. Join the two."
            raise Unreadable(cause, top[first][0])
        self.summary = [line for line, _ in top[first:best]]
        self.body = chain(top[best + 1 :], records)


@contextmanager
def opened(file: IO[bytes], profile: Profile) -> Iterator[tuple[list[Sheet], list[str]]]:
    """Gives the sheets to read, and the names of the others."""
    with _seekable(file) as file:
        start = file.read(4)
        file.seek(0)
        for magic, format in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise Unreadable(f"This is {format}. Save the list as CSV or xlsx.")
        if start == _ZIP:
            yield _of_workbook(file, profile)
        else:
            records = csv_file.records(
                file, profile.encoding, lambda cells: Headings(cells, profile).rank
            )
            yield [Sheet(None, records, profile)], []


def _of_workbook(file: IO[bytes], profile: Profile) -> tuple[list[Sheet], list[str]]:
    from service.reconcile.workbook import Workbook  # openpyxl is slow to import

    book = Workbook(file)
    listed = ", ".join(map(quoted, book.sheets)) or "none"
    chosen = list(dict.fromkeys(profile.sheet))
    if not chosen:
        shown = [name for name in book.sheets if name not in book.hidden]
        ranks = {name: Sheet(name, book.records(name), profile).headings.rank for name in shown}
        chosen = [name for name, (has_headings, _) in ranks.items() if has_headings]
        if len(chosen) > 1:
            flags = " ".join(f"--sheet {quoted(name)}" for name in chosen)
            raise Unreadable(f"Several sheets have the headings. Give one or more of {flags}.")
        chosen = chosen or sorted(ranks, key=ranks.__getitem__, reverse=True)[:1]
    if not chosen or not book.sheets.keys() >= set(chosen):
        raise Unreadable(f"Give --sheet with one of the workbook's sheets: {listed}.")
    sheets = [Sheet(name, book.records(name), profile) for name in chosen]
    return sheets, [name for name in book.sheets if name not in chosen]


@contextmanager
def _seekable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Gives the file, or a copy of it if it is a pipe."""
    too_large = Unreadable(f"The file is over {MAX_BYTES >> 20:,} MiB. Split it by period.")
    size = file.seek(0, 2) if file.seekable() and file.tell() == 0 else 0
    if size > MAX_BYTES:
        raise too_large
    if size:
        file.seek(0)
        yield file
        return
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as copy:
        while chunk := file.read(CHUNK_BYTES):
            copy.write(chunk)
            if copy.tell() > MAX_BYTES:
                raise too_large
        copy.seek(0)
        yield copy
