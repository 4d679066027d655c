"""Reads the sheets of an xlsx workbook, a row at a time, with openpyxl."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from typing import IO, Any
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.cell import ERROR_CODES, TYPE_FORMULA, TYPE_NULL
from openpyxl.cell.read_only import ReadOnlyCell

from service.reconcile.cells import UNCALCULATED, ErrorCell, NumberCell, Record, visible
from service.reconcile.errors import Unreadable

MAX_UNPACKED_BYTES = 2**30
MAX_INFLATION = 100  # real sheets unpack to about ten times their size
SMALL_BYTES = 16 * 2**20  # up to which any inflation is allowed
MAX_ROWS = 2**20  # the format's own limit

_Row = tuple[int, tuple[ReadOnlyCell, ...]]  # its number and its cells


class Workbook:
    """An open workbook. `sheets` has every worksheet by name, and `hidden` the hidden ones."""

    def __init__(self, file: IO[bytes]) -> None:
        with _damage_refused():
            _refuse_zip_bomb(file)
            book = openpyxl.load_workbook(file, read_only=True, keep_links=False)
        self._file = file
        self.sheets = {sheet.title: sheet for sheet in book.worksheets}
        self.hidden = {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}

    def records(self, name: str) -> Iterator[Record]:
        """Yields the rows that are not blank, hidden ones too."""
        results = self._saved_results(name)
        for number, row in _rows(self.sheets[name]):
            if any(cell.data_type == TYPE_FORMULA for cell in row):
                saved = next(saved for at, saved in results if at == number)
                cells = list(map(_result, row, saved))
            else:
                cells = [_text(cell.value) for cell in row]
            if any(cells):
                yield number, cells

    def _saved_results(self, name: str) -> Iterator[_Row]:
        """Reads a sheet again for its formulas' results, since openpyxl gives one or the other."""
        with _damage_refused():
            book = openpyxl.load_workbook(
                self._file, read_only=True, data_only=True, keep_links=False
            )
        yield from _rows(book[name])


def _rows(sheet: Any) -> Iterator[_Row]:
    sheet.reset_dimensions()  # a sheet may understate its size
    rows = sheet.iter_rows()
    for number in range(1, MAX_ROWS + 2):
        with _damage_refused():
            row = next(rows, None)
        if row is None:
            return
        yield number, row
    raise Unreadable(f"The sheet has over {MAX_ROWS:,} rows. Save the list as CSV.")


def _result(cell: ReadOnlyCell, saved: ReadOnlyCell) -> str:
    """Returns a formula's saved result. An empty text has no value either, but has a type."""
    has_no_result = saved.value is None and saved.data_type == TYPE_NULL
    return UNCALCULATED if cell.data_type == TYPE_FORMULA and has_no_result else _text(saved.value)


def _refuse_zip_bomb(file: IO[bytes]) -> None:
    """Refuses a workbook that unpacks to too much. `zipfile` enforces the declared sizes."""
    limit = min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, MAX_INFLATION * file.seek(0, 2)))
    with ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limit:
            cause = f"The workbook unpacks to over {limit >> 20:,} MiB. Save the list as CSV."
            raise Unreadable(cause)


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return ErrorCell(value) if value in ERROR_CODES else visible(value)
        case bool():
            return str(value).upper()
        case float():  # a spreadsheet shows 15 digits, and the rest is binary noise
            return NumberCell(f"{Decimal(f'{value:.15g}'):f}")
        case int():
            return NumberCell(value)
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of features that it would not save again
            yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise Unreadable(
            f"This is not an xlsx workbook, or it is damaged ({error!r:.100}). "
            "Unpack it if it is an archive, or save the list as CSV or xlsx."
        ) from None
