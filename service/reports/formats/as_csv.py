"""A report as CSV: all its lists in one table, or one list alone."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec

from service.reports.content import ReportContent, Row, Section

BOM = "\ufeff"  # or Excel reads UTF-8 as the local code page
ROWS_AT_ONCE = 500

# A spreadsheet that splits on semicolons or tabs starts a cell after those too.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"\ufeff\u200b]*[-=+@\uff0b\uff0d\uff1d\uff20])')


def cell(value: Any) -> str:
    """Writes a value. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if value is None:
        return ""
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", value)
    if type(value) is int:
        return str(value)
    written = msgspec.json.encode(value).decode()
    return written if isinstance(value, int | float) else cell(written)


def render(content: ReportContent) -> Iterator[str]:
    """Yields the combined CSV, in minor units and UTC. Its first column names each row's list."""
    columns = _combined_columns(content)
    yield BOM
    yield from _lines([["section", *columns]])
    lists: dict[str, Iterable[Row]] = {"report": [content.heading()]}
    lists |= {section.name: section for section in content.sections}
    for name, rows in lists.items():
        yield from _lines([name, *(cell(row.get(column)) for column in columns)] for row in rows)


def render_list(content: ReportContent, section: Section) -> Iterator[str]:
    """Yields one list's CSV, in major units and the report's time zone."""
    formatter = content.formatter

    def written(row: Row, name: str) -> str:
        value = row[name]
        if value is not None and name in section.money_columns:
            return formatter.amount(round(value), row.get("currency"), separator="")
        if value is not None and name in section.time_columns:
            return formatter.time(value)
        return cell(value)

    yield BOM
    yield from _lines([section.columns])
    yield from _lines([written(row, name) for name in section.columns] for row in section)


def _combined_columns(content: ReportContent) -> list[str]:
    """Returns every section's columns, ordered so that those of version 1.0.0 keep their places."""
    original = [name for section in content.sections for name in section.original_columns]
    every = [name for section in content.sections for name in section.columns]
    last = list(content.positions_read())
    names = dict.fromkeys([*content.heading(), *original, *every])
    return [name for name in names if name not in last] + last


def _lines(rows: Iterable[list[str]]) -> Iterator[str]:
    rest = iter(rows)
    while some := list(islice(rest, ROWS_AT_ONCE)):
        lines = io.StringIO()
        csv.writer(lines).writerows(some)
        yield lines.getvalue()
