"""Reads the operator's file, a row at a time, and keeps count of what it passes over."""

from collections import Counter
from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import IO

import msgspec
from msgspec.structs import replace

from service.reconcile import sheets
from service.reconcile.amounts import DECIMAL_MARKS, ParsedAmount
from service.reconcile.cells import cleaned
from service.reconcile.errors import Unreadable, quoted
from service.reconcile.movements import Row, Sign
from service.reconcile.profile import Profile
from service.reconcile.rows import RowReader
from service.reconcile.sheets import Sheet

MAX_NOTES = 1_000_000
MAX_COUNTED = 100  # different reasons or statuses; any further ones are counted together


class Statement:
    """The operator's file. Its counts are complete once `read` is exhausted.

    `left_out` is by reason. `unknown_statuses` counts the rows whose status has no known meaning.
    `skipped` holds the lines that were taken for notes or totals. `unread_status` is the heading of
    a column that may hold statuses, if none was read.
    """

    def __init__(self, profile: Profile, decimals: Mapping[str, int]) -> None:
        self.rows = 0
        self.left_out = Counter[str]()
        self.unknown_statuses = Counter[str]()
        self.skipped: list[int] = []
        self.skipped_sheets: list[str] = []
        self.has_players = True
        self.unread_status: str | None = None
        self._profile, self._decimals = profile, decimals
        self._signs = Counter[Sign | None]()
        self._decimal_marks: set[str | None] = set()

    def read(self, file: IO[bytes]) -> Iterator[Row]:
        """Yields every row that moves money, including those that are left out."""
        with sheets.opened(file, self._profile) as (chosen, self.skipped_sheets):
            for sheet in chosen:
                try:
                    sheet.headings.check(sheet.line)
                    yield from self._with_amounts(self._rows(sheet))
                except Unreadable as error:
                    where = f"Sheet {quoted(sheet.name)}. " if sheet.name else ""
                    raise Unreadable(f"{where}{error}") from None

    @property
    def reversal_signs(self) -> set[Sign]:
        """The signs that make a withdrawal or a bet look like a reversal in this file."""
        rarer: Sign = "minus" if self._signs["minus"] < self._signs["plus"] else "plus"
        return {"credit", rarer}

    @property
    def has_one_status(self) -> bool:
        """Whether all rows share an unknown status, as in an export of completed payments."""
        return list(self.unknown_statuses.values()) == [self.rows]

    def _rows(self, sheet: Sheet) -> Iterator[tuple[Row, ParsedAmount | None]]:
        reader = RowReader(sheet, self._profile, self._decimals)
        self.has_players &= "player" in sheet.headings.columns
        self.unread_status = self.unread_status or sheet.headings.unread_status
        for line, cells in sheet.titles:
            if reader.is_movement(reader.fields(cells)):
                raise Unreadable("This movement is above the headings. Move them up.", line)
        self.skipped += sheet.summary
        needs_sign = "type" not in sheet.headings.columns and not self._profile.type
        has_rows = has_sign = False
        for line, cells in sheet.body:
            fields = reader.fields(cells)
            if reader.repeats_headings(fields):
                continue
            if reader.is_note(cells, fields):
                self._skip(line, cells)
                continue
            try:
                row, amount = reader.row(line, cells, fields)
            except Unreadable as error:
                raise Unreadable(str(error), line) from None
            self._count(row)
            has_rows = True
            has_sign = has_sign or bool(amount and (amount.is_negative or amount.side))
            yield row, amount
        if needs_sign and has_rows and not has_sign:
            raise Unreadable(
                "No column is headed 'type', and no amount is negative. Name the column with "
                "--map type=HEADING, give every row one type, as in --type deposit, or give "
                "--type signed.",
                sheet.line,
            )

    def _skip(self, line: int, cells: list[str]) -> None:
        if any(map(cleaned, cells)):
            self.skipped.append(line)
        if len(self.skipped) > MAX_NOTES:
            raise Unreadable(f"Over {MAX_NOTES:,} lines are notes and not movements.", line)

    def _count(self, row: Row) -> None:
        self.rows += 1
        if row.left_out:
            _count_capped(self.left_out, row.left_out)
        else:
            self._signs[row.sign] += 1
            if row.unknown_status is not None:
                _count_capped(self.unknown_statuses, row.unknown_status)

    def _with_amounts(self, rows: Iterator[tuple[Row, ParsedAmount | None]]) -> Iterator[Row]:
        """Yields the rows with their amounts in minor units.

        An amount such as 1.234 waits until the others have shown the file's decimal mark.
        """
        stated = DECIMAL_MARKS.get(self._profile.decimal or "")
        with SpooledTemporaryFile(sheets.IN_MEMORY_BYTES) as waiting:
            for row, amount in rows:
                if amount is None:
                    yield row
                elif amount.is_ambiguous and not stated:
                    waiting.write(msgspec.json.encode((row, amount)) + b"\n")
                else:
                    mark = amount.decimal_mark
                    self._decimal_marks.add(mark)
                    yield self._with_amount(row, amount, stated or mark)
            shown = self._decimal_marks - {None}
            usual = shown.pop() if len(shown) == 1 else None
            waiting.seek(0)
            for saved in waiting:
                row, written = msgspec.json.decode(saved, type=tuple[Row, ParsedAmount])
                yield self._with_amount(row, written, usual)

    def _with_amount(self, row: Row, amount: ParsedAmount, mark: str | None) -> Row:
        decimals = 0 if self._profile.units == "minor" else self._decimals[row.currency]
        try:
            return replace(row, amount=amount.minor_units(mark, decimals))
        except Unreadable as error:
            if row.left_out:
                return replace(row, type="", currency="")
            raise Unreadable(str(error), row.line) from None


def _count_capped(counts: Counter[str], key: str) -> None:
    counts[key if key in counts or len(counts) < MAX_COUNTED else "others"] += 1
