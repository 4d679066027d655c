"""`redfelt archive`."""

import re

import click

from casino.times import DAY_MS
from events.archive.run import Moved
from service.cli.progress import progress_bar
from service.process import flags
from service.settings.store import MAX_AGE_MS
from service.startup import visit
from service.storage.archiving import archive

UNIT_MS = {"s": 1000, "m": 60_000, "h": 3_600_000, "d": DAY_MS}


def _age_ms(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"([0-9]{1,12})([smhd])", "0s" if text == "0" else text)
    if not found or (age_ms := int(found[1]) * UNIT_MS[found[2]]) > MAX_AGE_MS:
        raise click.BadParameter("Give 0, or an age such as 90s, 15m, 12h or 30d, up to 36500d.")
    return age_ms


@click.command("archive")
@flags.data_dir
@click.option(
    "--older-than",
    metavar="AGE",
    callback=_age_ms,
    help=flags.help_for("archive_age_ms", "Such as 90s, 15m, 12h or 30d; 0 for everything.", "7d"),
)
def command(data_dir: str | None, older_than: int | None) -> None:
    """Move old history from Redis to the archive.

    Each copy is read back before Redis is trimmed. Play can go on, and it is safe to interrupt.
    """
    config, moved = flags.config(data_dir=data_dir, archive_age_ms=older_than), Moved()
    with visit(config) as house, progress_bar("Archiving") as progress:
        in_redis = house.log.position() - house.log.catalogue.reach()[0]
        for _ in archive(house.projector, house.clock, house.config.archive.archive_age_ms, moved):
            done = moved.commits + moved.rows + moved.files
            progress(done, max(in_redis, done + 1))
        done = max(1, moved.commits + moved.rows + moved.files)
        progress(done, done)
        position = house.log.catalogue.reach()[0]
    click.echo(f"Archived {moved.commits} commits, {moved.rows} rows and {moved.files} files.")
    click.echo(f"The archive holds the log up to position {position}.")
