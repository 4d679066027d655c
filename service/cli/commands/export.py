"""`redfelt export`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from events.disk import atomic_file
from service.audit.exports.kept import read_kept
from service.audit.exports.records import MAX_KEPT
from service.cli.destination import require_not_secrets_file, require_ordinary_file
from service.cli.progress import progress_bar
from service.exports.planning import Period, plan_export
from service.exports.writing import Export
from service.process import flags
from service.reports.periods import parse_bound
from service.settings import SetupError
from service.startup import visit
from service.witnesses.cosigning import cosign_now


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@flags.data_dir
@click.option(
    "--from",
    "start",
    metavar="TIME",
    help="Start at the last close before this date or time.  [default: the log's start]",
)
@click.option(
    "--to",
    "end",
    metavar="TIME",
    help="End once the log has passed this date or time.  [default: the log's end]",
)
@click.option(
    "--checkpoint",
    "kept",
    type=click.Path(path_type=Path),
    metavar="FILE",
    multiple=True,
    help="Add a proof for a checkpoint that the auditor kept. May be given several times.",
)
@click.option("--overwrite", is_flag=True, help="Replace FILE, once the new export is whole.")
def command(
    file: Path,
    data_dir: str | None,
    start: str | None,
    end: str | None,
    kept: tuple[Path, ...],
    overwrite: bool,
) -> None:
    """Write the log, or a period of it, to FILE, for `redfelt verify`. Play can go on meanwhile.

    A TIME with no offset is in REDFELT_REPORT_TIME_ZONE. The file names every player and balance.
    """
    require_ordinary_file(file, "An export")
    config = flags.config(data_dir=data_dir)
    period = _period(start, end, config.reports.report_time_zone)
    sizes = read_kept(kept).sizes
    if len(sizes) > MAX_KEPT:
        raise SetupError(f"An export has proofs for at most {MAX_KEPT} checkpoints.")
    with visit(config) as house:
        require_not_secrets_file(file, house.keyring)
        with _new_file(file, overwrite) as out, progress_bar("Exporting") as progress:
            newest = house.tlog.update()  # no worker may be running
            cosign_now(house.tlog)
            plan = plan_export(house.handler, house.tlog, house.keyring, period, sorted(sizes))
            export = Export(house.log, house.tlog, house.keyring, plan)
            out.writelines(export.chunks(progress))
        witnessed = house.tlog.witnessed()
    run = f"positions {plan.after + 1:,} to {plan.until:,}"
    click.echo(f"Exported {run} to {file} ({file.stat().st_size:,} bytes).")
    cosigned = witnessed.size if witnessed else 0
    if newest and cosigned < newest.size:
        click.echo(
            f"The witnesses have cosigned only {cosigned:,} of the log's {newest.size:,} commits. "
            "See GET /v1/witnesses."
        )
    if export.withheld:
        click.echo(
            f"Withheld commits of live rounds: {export.withheld:,}. `redfelt verify` will exit "
            "with 2. Export a period whose rounds have ended, with --to, to have it pass."
        )


def _period(start: str | None, end: str | None, zone: str) -> Period:
    period = Period(_time("--from", start, zone), _time("--to", end, zone))
    if period.start is not None and period.end is not None and period.end <= period.start:
        raise SetupError("--to must be after --from. It is excluded, so for one day give the next.")
    return period


def _time(flag: str, text: str | None, zone: str) -> int | None:
    try:
        return None if text is None else max(0, parse_bound(text, zone))
    except ValueError as error:
        raise SetupError(f"{flag}: {error}") from None


@contextmanager
def _new_file(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    if not path.parent.is_dir():
        raise SetupError(f"{path} cannot be written: there is no folder {path.parent}.")
    try:
        with atomic_file(path, overwrite=overwrite) as file:
            yield file
    except FileExistsError:
        raise SetupError(f"{path} exists. Choose another name, or give --overwrite.") from None
