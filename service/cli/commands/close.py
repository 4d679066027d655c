"""`redfelt close`."""

from collections.abc import Iterator

import click

from service.audit.closes.records import Close
from service.audit.finding_text import finding_lines
from service.cli.output import print_result
from service.cli.progress import progress_bar
from service.closes.making import close_now
from service.closes.mending import mend_files
from service.house import House
from service.process import flags
from service.startup import visit


@click.command("close")
@flags.data_dir
@click.option(
    "--mend",
    is_flag=True,
    help="Make no close, but write the missing or damaged files of earlier ones again.",
)
@flags.as_json
def command(data_dir: str | None, mend: bool, as_json: bool) -> None:
    """Record the auditor's signed close of the log as it is now.

    It first closes any day that has ended and has no close. Play can go on meanwhile. Exits with 1
    if a finding stands, or if a file could not be mended.
    """
    with visit(flags.config(data_dir=data_dir)) as house:
        ok = _mend(house, as_json) if mend else _close(house, as_json)
    if not ok:
        raise SystemExit(1)


def _close(house: House, as_json: bool) -> bool:
    loss_detector, zone = house.recovery.loss_detector, house.config.reports.report_time_zone
    with progress_bar("Closing") as progress:
        close = close_now(house.handler, loss_detector, house.keyring, zone, progress)
    print_result(close, _lines(close), as_json)
    return close.ok


def _lines(close: Close) -> Iterator[str]:
    yield f"Close {close.number} covers the log up to position {close.position}."
    if close.ok:
        yield "No finding stands."
    else:
        yield from finding_lines(close.findings, len(close.findings))
        yield "`redfelt audit` lists them all."


def _mend(house: House, as_json: bool) -> bool:
    with progress_bar("Checking the closes' files") as progress:
        results = list(mend_files(house.log, house.keyring, progress))
    mended = [number for number, is_sound in results if is_sound]
    failed = [number for number, is_sound in results if not is_sound]
    lines = [f"Mended the files of close {number}." for number in mended]
    lines += [f"Close {number} cannot be mended. Run `redfelt audit`." for number in failed]
    result = {"ok": not failed, "mended": mended, "not_mended": failed}
    print_result(result, lines or ["Every close has its files."], as_json)
    return not failed
