"""`python -m tests.benchmarks`. docs/performance.md gives the methods."""

import json
import signal
import time
import traceback
from pathlib import Path
from types import SimpleNamespace

import click

from tests.benchmarks import (
    audit,
    backup,
    commands,
    daily_reports,
    export,
    fairness,
    growth,
    history,
    idle_streams,
    machine,
    overload,
    population,
    private_tables,
    screens,
    tables,
    tlog,
    wallet,
)
from tests.benchmarks.machine import Failed
from tests.benchmarks.peer.stores import STORES, postgres_program
from tests.benchmarks.stacks import Serving

BENCHMARKS = {
    "commands": commands.measure,
    "reading": history.measure_reading,
    "rebuild": history.measure_rebuild,
    "audit": audit.measure,
    "reports": daily_reports.measure,
    "closes": idle_streams.measure,
    "backup": backup.measure,
    "tables": tables.measure,
    "overload": overload.measure,
    "idle": screens.measure_idle,
    "fairness": fairness.measure,
    "growth": growth.measure,
    "wallet": wallet.measure,
    "private": private_tables.measure,
    "population": population.measure,
    "tlog": tlog.measure,
    "export": export.measure,
}
BY_NAME_ONLY = {"hold": commands.hold}
LIMIT_S = 600  # for one benchmark, and more for each run and second asked for


def _servings(context, parameter, values):
    try:
        pairs = [value.split("=") for value in values]
        if all(store in STORES for store, _ in pairs):
            return {store: Serving.parse(text) for store, text in pairs}
    except ValueError:
        pass
    raise click.BadParameter("Write STORE=SERVER:WORKERS:THREADS, such as sqlite=granian:1:4.")


@click.command()
@click.argument(
    "names", metavar="[NAME]...", nargs=-1, type=click.Choice(BENCHMARKS | BY_NAME_ONLY)
)
@click.option("--quick", is_flag=True, help="Tiny sizes, to check the benchmarks themselves.")
@click.option("--runs", type=click.IntRange(1, 100), help="Runs of each contender.  [default: 3]")
@click.option(
    "--seconds",
    type=click.FloatRange(0.1, 3600),
    help="Of load, in commands, tables, overload, wallet and hold.",
)
@click.option("--json", "output", type=click.File("w", lazy=False), help="Write every sample here.")
@click.option(
    "--store", "stores", type=click.Choice(STORES), multiple=True, help="Only this of the peer's."
)
@click.option(
    "--peer", "servings", multiple=True, callback=_servings, help="Such as sqlite=granian:1:4."
)
@click.option(
    "--flood", "floods", multiple=True, help="In fairness, only the floods whose names hold this."
)
@click.option(
    "--tables",
    type=click.IntRange(1),
    default=700,
    show_default=True,
    help="In tables and overload.",
)
@click.option("--retune", is_flag=True, help="Try the peer's servers again.")
@click.option("--web-workers", type=click.IntRange(1, 256), help="Redfelt's API processes.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, writable=True, resolve_path=True, path_type=Path),
    default="/var/tmp",
    show_default=True,
    help="For the data. It must be on a disk.",
)
def main(names, output, **flags):
    """Measure Redfelt against its targets.

    NAME is commands, reading, rebuild, audit, reports, closes, backup, tables, overload, wallet,
    private, population, tlog, export, idle, fairness or growth; by default, all.
    `hold` keeps the load of `commands` on Redfelt and prints its process ids, for a profiler.
    Exits with 1 if a benchmark could not be measured. A missed target is only reported.
    """
    options = SimpleNamespace(**flags)
    options.runs = options.runs or (1 if options.quick else 3)
    options.stores = list(dict.fromkeys(options.stores or STORES))
    if machine.file_system(options.folder) in ("tmpfs", "ramfs"):
        raise click.UsageError(f"{options.folder} is in memory. Give a --folder on a disk.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGALRM, _out_of_time)
    report = _describe_machine(options) | {"quick": options.quick, "benchmarks": {}}
    for name in names or BENCHMARKS:
        report["benchmarks"][name] = _run(name, options)
    if output:
        json.dump(report, output, indent=2)
    if any("failed" in found for found in report["benchmarks"].values()):
        raise SystemExit(1)


def _describe_machine(options):
    try:
        versions = machine.versions(postgres_program("postgres"))
    except Failed:  # the benchmarks that need it will say so
        versions = machine.versions()
    hardware = machine.hardware(options.folder)
    click.echo("### Machine\n")
    for name, value in hardware.items():
        click.echo(f"- {name}: {value}")
    click.echo(f"- Versions: {', '.join(f'{name} {n}' for name, n in versions.items())}\n")
    if options.quick:
        click.echo("**These sizes are tiny, so the figures below mean nothing.**\n")
    return {"hardware": hardware, "versions": versions}


def _run(name, options):
    start = time.monotonic()
    signal.alarm(int(LIMIT_S + options.runs * (60 + 6 * (options.seconds or 0))))
    try:
        findings = (BENCHMARKS | BY_NAME_ONLY)[name](options)
    except (Exception, OutOfTime) as error:
        if _was_interrupted(error):
            raise click.Abort from None
        reason = str(error) if isinstance(error, Failed | OutOfTime) else traceback.format_exc()
        click.echo(f"### {name}: failed\n\n```\n{reason}\n```\n")
        return {"failed": reason}
    finally:
        signal.alarm(0)
    click.echo(findings.markdown())
    click.echo(f"{name} took {time.monotonic() - start:.0f} s\n", err=True)
    return findings.plain()


def _was_interrupted(error):
    """Ctrl-C also ends a private Redis, and tidying up then fails with an error of its own."""
    return error and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__))


def _out_of_time(number, frame):
    raise OutOfTime("It ran out of time.")


class OutOfTime(SystemExit):
    """The one kind of exception, but for Ctrl-C, that asyncio lets through."""


if __name__ == "__main__":
    main()
