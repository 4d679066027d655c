"""Prints the findings as they come, since there may be millions, and then the counts."""

from collections.abc import Iterable, Iterator, Mapping

import click
import msgspec
from msgspec import Struct

from service.reconcile.comparison import Comparison, Finding
from service.reconcile.errors import quoted
from service.reconcile.statement import Statement


class Run(Struct, frozen=True):
    """What a reconciliation read, and its counts.

    The period was read after `from_position` up to `to_position`. The log ended at `position`.
    """

    statement: Statement
    comparison: Comparison
    position: int
    from_position: int
    to_position: int


def print_text(findings: Iterable[Finding], run: Run) -> int:
    """Prints the findings and counts as text, and returns the number of findings."""
    count = 0
    for found in findings:
        count += 1
        names = " of ".join(quoted(name) for name in (found.reference, found.player) if name)
        about = f"{names}. " if names else ""
        click.echo(f"{found.code.replace('_', ' ').capitalize()}: {about}{found.detail}")
    for remark in _remarks(run.statement, run.comparison):
        click.echo(remark)
    began = f"the close at position {run.from_position}" if run.from_position else "the log's start"
    click.echo(f"The period was read from {began} to position {run.to_position}.")
    click.echo(
        f"Rows: {run.statement.rows}. Matched: {run.comparison.matched}. Findings: {count}. "
        f"The log was read up to position {run.position}."
    )
    return count


def print_json(findings: Iterable[Finding], run: Run) -> int:
    """Prints the findings and counts as one JSON object, and returns the number of findings."""
    count = 0
    click.echo('{"findings":[', nl=False)
    for found in findings:
        click.echo((b",\n" if count else b"\n") + msgspec.json.encode(found), nl=False)
        count += 1
    statement, comparison = run.statement, run.comparison
    summary = {
        "ok": count == 0,
        "rows": statement.rows,
        "matched": comparison.matched,
        "outside_period": comparison.outside_period,
        "left_out": statement.left_out.total(),
        "left_out_by_reason": statement.left_out,
        "unknown_statuses": statement.unknown_statuses,
        "by_reference_alone": not statement.has_players,
        "without_prefix": comparison.without_prefix,
        "skipped_lines": statement.skipped,
        "skipped_sheets": statement.skipped_sheets,
        "position": run.position,
        "from_position": run.from_position,
        "to_position": run.to_position,
    }
    click.echo(b"],\n" + msgspec.json.encode(summary).removeprefix(b"{"))
    return count


def print_hints(run: Run, units: str) -> None:
    """Suggests options that would read the file better, on standard error."""
    if run.comparison.in_minor_units and units != "minor":
        click.echo("Some amounts would match as minor units. Try --units minor.", err=True)
    if unknown := run.statement.unknown_statuses:
        listed = _counted({quoted(status): count for status, count in unknown.items()})
        advice = "Say what each means with --status VALUE=completed, or failed."
        if run.statement.has_one_status:
            advice = f"Every row has it, so it was taken as completed. {advice}"
        click.echo(f"Unknown statuses: {listed}. {advice}", err=True)
    if heading := run.statement.unread_status:
        advice = f"If the column {quoted(heading)} holds them, give --map status=HEADING."
        click.echo(f"No statuses were read, so a failed payment could match. {advice}", err=True)


def _remarks(statement: Statement, comparison: Comparison) -> Iterator[str]:
    if statement.skipped_sheets:
        yield f"Sheets not read: {', '.join(map(quoted, statement.skipped_sheets))}."
    if statement.skipped:
        yield f"Lines skipped as notes or totals: {', '.join(map(str, statement.skipped))}."
    if statement.left_out:
        yield f"Rows left out: {statement.left_out.total()}. Why: {_counted(statement.left_out)}."
    if not statement.has_players:
        yield "Matched by reference alone. To compare players too, give --map player=HEADING."
    if comparison.without_prefix:
        yield f"In the ledger without the prefix, and not compared: {comparison.without_prefix}."
    if comparison.outside_period:
        yield f"Matched, but booked outside the period: {comparison.outside_period}."


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.items())
