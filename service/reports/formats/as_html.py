"""A report as a self-contained HTML page, with no script, font or image to fetch."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import jinja2
import msgspec

from service.reports.content import ReportContent, Row, Section
from service.reports.formats import charts
from service.text.printing import printable

MAX_ROWS = 5000  # of a section; a browser cannot show a million
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
PROSE = frozenset({"detail", "reason", "complaint", "terms"})


def render(content: ReportContent) -> Iterator[str]:
    return _template().generate(
        content=content,
        policy=POLICY,
        period=_period(content),
        tables=(_table(content, section) for section in content.sections),
        charts=charts,
        label=label,
        max_rows=MAX_ROWS,
    )


def label(name: str) -> str:
    if name.endswith(("_95", "_99")):
        name += "%"
    return name.replace("_", " ").capitalize().replace("rtp", "RTP").replace("Rtp", "RTP")


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("service.reports", "formats")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template("report.html")


def _period(content: ReportContent) -> str:
    spec, time = content.spec, content.formatter.time
    start = "From the beginning" if spec.start is None else time(spec.start)
    return f"{start} up to {'the request' if spec.end is None else time(spec.end)}"


def _table(content: ReportContent, section: Section) -> dict[str, Any]:
    """Prepares a section for the template, leaving out columns that are empty in every row."""
    styles: dict[str, str] = {}
    for row in islice(section, MAX_ROWS):
        for name, value in row.items():
            if value is not None:
                is_number = type(value) in (int, float)
                styles[name] = "number" if is_number else "prose" if name in PROSE else "word"
    columns = [(name, styles[name]) for name in section.columns if name in styles]
    rows = (
        (
            row.get("finding"),
            [(_cell(content, section, row, name), style) for name, style in columns],
        )
        for row in islice(section, MAX_ROWS)
    )
    return {"section": section, "columns": columns, "rows": rows}


def _cell(content: ReportContent, section: Section, row: Row, name: str) -> str:
    value = row[name]
    if value is None:
        return ""
    if name in section.money_columns:
        return content.formatter.amount(round(value), row.get("currency"))
    if name in section.ratio_columns:
        return f"{value:.2%}"
    if name in section.time_columns:
        return content.formatter.time(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}"
    return printable(value if isinstance(value, str) else msgspec.json.encode(value).decode())
