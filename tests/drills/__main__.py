"""`python -m tests.drills`."""

import secrets
import shutil
import signal
import tempfile
from pathlib import Path

import click

from tests.drills.drill import Plan, drill
from tests.drills.planted import BUGS

FULL = Plan(seed=0)


@click.command(context_settings={"show_default": True})
@click.option("--seed", type=int, help="Of the bots' choices and the faults.  [default: a new one]")
@click.option("--commands", type=click.IntRange(1), default=FULL.commands)
@click.option("--faults", type=click.IntRange(0), default=FULL.faults)
@click.option("--limit-s", type=click.IntRange(1), default=FULL.limit_s, help="For reaching both.")
@click.option("--bug", "bugs", type=click.Choice(list(BUGS)), multiple=True, help="Plant this bug.")
def main(seed, **sizes):
    """Play against real processes while they are killed, frozen and cut off; then check the log.

    It starts all that it needs, on 127.0.0.1. Exits with 1 if there is a finding.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that nothing is left running
    plan = Plan(secrets.randbelow(10**9) if seed is None else seed, **sizes)
    folder = Path(tempfile.mkdtemp(prefix="redfelt-drill-"))
    click.echo(f"{plan.command_line}, in {folder}")
    verdict = drill(plan, folder, click.echo)
    click.echo(verdict)
    if verdict.findings:
        click.echo(f"Redis's files and each process's output are kept in {folder}")
        raise SystemExit(1)
    shutil.rmtree(folder)


main()
