"""Streams the records of a CSV file, however it was saved."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO

from service.reconcile.cells import Record, visible
from service.reconcile.encoding import as_text
from service.reconcile.errors import Unreadable

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 100
MAX_RECORD_CHARACTERS = 2**20

_CHUNK = 2**16
_HEADING_LINES = 10  # a quoted heading may hold line breaks
_BLANK = " \n" + DELIMITERS
_NOT_TEXT = re.compile("[\ud800-\udfff]")

_Line = tuple[int, str]


def records(
    file: IO[bytes], encoding: str | None, rank: Callable[[list[str]], tuple[int, int]]
) -> Iterator[Record]:
    """Yields the records that are not blank.

    Each of the first lines is tried with each delimiter, and `rank` picks the headings.
    """
    lines = _lines(as_text(file, encoding))
    top = list(islice(lines, MAX_TITLE_LINES + _HEADING_LINES))
    if not top:
        raise Unreadable("The file is empty.")

    def record_at(start: int, delimiter: str) -> Record:
        try:
            return next(_parsed(top[start : start + _HEADING_LINES], delimiter))
        except Unreadable:  # a title may have a stray quote
            return top[start][0], []

    starts = range(min(len(top), MAX_TITLE_LINES))
    choices = [(start, delimiter) for start in starts for delimiter in DELIMITERS]
    start, delimiter = max(choices, key=lambda choice: rank(record_at(*choice)[1]))
    yield from (record_at(title, delimiter) for title in range(start))
    yield from _parsed(chain(top[start:], lines), delimiter)


def _lines(text: IO[str]) -> Iterator[_Line]:
    """Yields the lines that are not blank. A run of blank ones is passed a chunk at a time."""
    first = 1
    while chunk := _next_chunk(text, first):
        if chunk.strip(_BLANK):
            for number, line in enumerate(visible(chunk).split("\n"), start=first):
                if line.strip(_BLANK):
                    yield number, line
        first += chunk.count("\n")


def _next_chunk(text: IO[str], first: int) -> str:
    """Returns some whole lines. `first` is the number of the first."""
    not_text = "This is not text in the encoding that was tried. Give the --encoding."
    try:
        chunk, rest_of_line = text.read(_CHUNK), text.readline(MAX_RECORD_CHARACTERS)
    except UnicodeError:
        raise Unreadable(not_text, first) from None
    if len(rest_of_line) == MAX_RECORD_CHARACTERS:
        raise _too_long(first + chunk.count("\n"))
    chunk += rest_of_line
    if bad := not chunk.isascii() and _NOT_TEXT.search(chunk):
        raise Unreadable(not_text, first + chunk.count("\n", 0, bad.start()))
    return chunk


def _parsed(lines: Iterable[_Line], delimiter: str) -> Iterator[Record]:
    """Parses lines into records. It is strict, or a stray quote would swallow the rows after it."""
    padding = re.compile(rf'" +(?={re.escape(delimiter)}|$)')
    start = size = 0  # of the record being read

    def unpadded() -> Iterator[str]:
        nonlocal start, size
        for number, line in lines:
            start, size = start or number, size + len(line)
            if size > MAX_RECORD_CHARACTERS:
                raise _too_long(start)
            yield padding.sub('"', line) + "\n"

    try:
        for cells in csv.reader(
            unpadded(), delimiter=delimiter, skipinitialspace=True, strict=True
        ):
            yield start, cells
            start = size = 0
    except csv.Error as error:
        raise Unreadable(f"A quote is out of place, or never closed ({error}).", start) from None


def _too_long(line: int) -> Unreadable:
    return Unreadable(f"The row is over {MAX_RECORD_CHARACTERS:,} characters long.", line)
