"""`redfelt recover`."""

import click

from service.process import flags
from service.startup import visit

MAX_REASON = 500


@click.command("recover")
@flags.data_dir
@click.option("--reason", default="", metavar="TEXT", help="What happened, for the log.")
def command(data_dir: str | None, reason: str) -> None:
    """Void every open round, after a loss that Redfelt could not see for itself.

    Use it when Redis may have gone back in time, as after a disk was put back from a snapshot.
    Stakes are refunded, the seeds stay secret, and play then goes on in new rounds.
    """
    if len(reason) > MAX_REASON or (reason and not reason.isprintable()):
        message = f"Give one line of up to {MAX_REASON} characters."
        raise click.BadParameter(message, param_hint="--reason")
    with visit(flags.environ(data_dir=data_dir)) as house:
        click.echo(f"Recovered. Open rounds voided: {house.recovery.report_loss(reason):,}.")
