"""`python -m tests.drills`."""

import secrets
import shutil
import signal
import tempfile
from pathlib import Path

import click

from tests.drills.drill import LIMIT_S, Plan, drill
from tests.drills.planted import ALL_BUGS
from tests.drills.scenarios import SCENARIOS


@click.command(context_settings={"show_default": True})
@click.argument("scenarios", type=click.Choice(list(SCENARIOS)), nargs=-1)
@click.option("--seed", type=int, help="Of the bots' choices and the faults.  [default: a new one]")
@click.option(
    "--commands", type=click.IntRange(1), help="In wallet, calls.  [default: the scenario's own]"
)
@click.option("--faults", type=click.IntRange(0), help="[default: the scenario's own]")
@click.option("--limit-s", type=click.IntRange(1), default=LIMIT_S, help="For reaching both.")
@click.option("--only", metavar="FAULT", multiple=True, help="Strike only with this kind of fault.")
@click.option("--bug", "bugs", type=click.Choice(list(ALL_BUGS)), multiple=True, help="Plant it.")
def main(scenarios, **options):
    """Play against real processes while faults strike them; then check the log.

    It runs the named scenarios, or all of them, and starts all that they need, on loopback.
    Exits with 1 if there is a finding.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that nothing is left running
    given = {name: value for name, value in options.items() if value is not None}
    failed = []
    for name in scenarios or SCENARIOS:
        scenario = SCENARIOS[name]
        if lacking := scenario.rig.lacking():
            click.echo(f"{name} cannot run here: {lacking}")
            failed.append(name)
            continue
        full = {"commands": scenario.commands, "faults": scenario.strikes}
        if not is_clean(Plan(scenario=name, **{"seed": secrets.randbelow(10**9)} | full | given)):
            failed.append(name)
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}")


def is_clean(plan):
    folder = Path(tempfile.mkdtemp(prefix="redfelt-drill-"))
    click.echo(f"{plan.command_line}, in {folder}")
    verdict = drill(plan, folder, click.echo)
    click.echo(verdict)
    if verdict.findings:
        click.echo(f"Redis's files and each process's output are kept in {folder}")
    else:
        shutil.rmtree(folder)
    return not verdict.findings


main()
