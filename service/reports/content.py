"""A report's content, apart from its format. Rows are kept on disk, so memory does not grow."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import IO, Any, Self

import msgspec
from msgspec import Struct

from casino.times import optional_timestamp
from service.audit.span import Span
from service.reports.aggregates import Report
from service.reports.formatting import Formatter

Row = dict[str, Any]

MAX_CHART_ROWS = 62


class Section:
    """One table of a report.

    `columns` are names with spaces between. A name starts with `$` for money and `%` for a ratio.
    A time is named `time`, or its name ends in `_at`. Columns after a `|` were not in 1.0.0, so
    the combined CSV has them after all that were.
    """

    def __init__(self, name: str, title: str, columns: str, note: str, file: IO[bytes]) -> None:
        self.name, self.title, self.note = name, title, note
        self.columns = _names(columns)
        self.original_columns = _names(columns.partition("|")[0])
        self.time_columns = {
            name for name in self.columns if name == "time" or name.endswith("_at")
        }
        self.money_columns = {column[1:] for column in columns.split() if column[0] == "$"}
        self.ratio_columns = {column[1:] for column in columns.split() if column[0] == "%"}
        self.count = 0
        self._file = file

    def add(self, row: Mapping[str, Any]) -> None:
        """Appends a row. Values outside the section's columns are dropped, so none can leak."""
        cells = {name: row.get(name) for name in self.columns}
        self._file.write(msgspec.json.encode(cells) + b"\n")
        self.count += 1

    def lines(self) -> Iterator[bytes]:
        """Yields each row as a line of JSON."""
        self._file.seek(0)
        yield from iter(self._file.readline, b"")

    def __iter__(self) -> Iterator[Row]:
        return map(msgspec.json.decode, self.lines())


def _names(columns: str) -> list[str]:
    return [column.lstrip("$%") for column in columns.split() if column != "|"]


class Bars(Struct, frozen=True):
    """A bar chart. Each row is a label, a length, and the figure written beside it."""

    title: str
    rows: Sequence[tuple[str, float, str]]

    @classmethod
    def of_counts(cls, title: str, counts: Iterable[tuple[str, int]]) -> Self:
        return cls(title, [(label, count, f"{count:,}") for label, count in counts])


class Bands(Struct, frozen=True):
    """A chart of returns against their bands. Each row is a label and a row of an `rtp` section."""

    title: str
    rows: Sequence[tuple[str, Row]]


class ReportContent(ExitStack):
    """What a kind of report fills in, and a format renders. Closing it deletes its files."""

    def __init__(self, report: Report, decimals: Mapping[str, int]) -> None:
        super().__init__()
        self.id, self.spec, self.requested_at = report.id, report.spec, report.requested_at
        self.formatter = Formatter(decimals, self.spec.time_zone)
        self.title = ""
        self.ok = True
        self.finding_count = 0  # an audit counts more than it lists
        self.figures: Row = {}
        self.from_position, self.to_position = 0, self.spec.position  # what was read of the log
        self.charts: list[Bars | Bands] = []
        self.sections: list[Section] = []
        self.attachments: dict[str, IO[bytes]] = {}  # further files, by format
        columns = "code round seat table player currency $expected $paid position corrected detail"
        self.findings = self.add_section("findings", "Findings", columns)

    def temporary_file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())

    def add_section(self, name: str, title: str, columns: str, note: str = "") -> Section:
        self.sections.append(Section(name, title, columns, note, self.temporary_file()))
        return self.sections[-1]

    def add_finding(self, code: str, detail: str, **about: Any) -> None:
        self.ok = False
        self.finding_count += 1
        self.findings.add({"code": code, "detail": detail, **about})

    def record_span(self, span: Span) -> None:
        """Records where reading began and stopped, and each close that could not be used."""
        self.from_position, self.to_position = span.after, span.until
        for finding in span.findings:
            self.add_finding(**msgspec.to_builtins(finding))

    def positions_read(self) -> Row:
        return {"from_position": self.from_position, "to_position": self.to_position}

    def heading(self) -> Row:
        """The report's own fields, which come before its sections."""
        spec = self.spec
        return {
            "id": self.id,
            "kind": spec.kind,
            "from": optional_timestamp(spec.start),
            "to": optional_timestamp(spec.end),
            "time_zone": spec.time_zone,
            "table": spec.table,
            "player": spec.player,
            "position": spec.position,
            "ok": self.ok,
            "finding_count": self.finding_count,
            **self.figures,
            **self.positions_read(),
        }
