"""`redfelt backup`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click
from redis import ConnectionError

from events.backup.incremental import Summary, summarise
from service.cli.destination import require_not_secrets_file, require_ordinary_file
from service.cli.progress import progress_bar
from service.house import House
from service.process import flags
from service.settings import SetupError
from service.startup import require_redis_files, visit
from service.storage.archive_location import default_folder
from service.storage.backup.read_only import is_read_only, read_only_redis
from service.storage.backup.taking import take, take_as_is
from service.storage.private_redis import PrivateRedis


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@flags.data_dir
@click.option(
    "--since",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="EARLIER",
    help="Write only what is new since this backup, which may be incremental itself.",
)
@click.option("--overwrite", is_flag=True, help="Replace FILE, once the new backup is whole.")
@click.option(
    "--as-is",
    is_flag=True,
    help="Save a damaged store's keys unchecked. Stop the API and the workers first.",
)
def command(
    file: Path, data_dir: str | None, since: Path | None, overwrite: bool, as_is: bool
) -> None:
    """Write the whole casino, up to one position, to FILE. Play can go on meanwhile.

    The file holds no secrets, and cannot be restored without the secrets file: keep a copy of
    that somewhere else. With --since, a restore also needs EARLIER and the backups before it.
    """
    require_ordinary_file(file, "A backup")
    if since:
        _check_since(since, file, as_is)
    earlier = summarise(since) if since else None
    try:
        _back_up(file, data_dir, earlier, overwrite, as_is)
    except ConnectionError:
        if flags.config(data_dir=data_dir).store.redis_url:
            raise
        # A SIGTERM to the process group that started it, as from `timeout`, ends the private Redis.
        click.echo("The private Redis has stopped, so the backup starts again.", err=True)
        _back_up(file, data_dir, earlier, overwrite, as_is)


def _back_up(
    file: Path, data_dir: str | None, earlier: Summary | None, overwrite: bool, as_is: bool
) -> None:
    with _casino(data_dir) as house, progress_bar("Backing up") as progress:
        require_not_secrets_file(file, house.keyring)
        save = take_as_is if as_is else partial(take, earlier=earlier)
        beginning, end = save(
            house.log, house.keyring, house.clock, file, progress, overwrite=overwrite
        )
        needs_archive = as_is and house.log.catalogue.id()
    size = file.stat().st_size
    click.echo(f"Backed up to position {beginning.position} in {file} ({size:,} bytes).")
    if earlier:
        click.echo(f"It continues {earlier.path}. A restore needs the whole chain.")
    if needs_archive:
        click.echo("The archive is not in this file. Keep a copy of the archive with it.")
    click.echo(f"Keep a copy of {house.keyring.path} apart from it.")
    click.echo(f"Master keys needed: {', '.join(end.master_keys)}")


@contextmanager
def _casino(data_dir: str | None) -> Iterator[House]:
    """Opens the casino, even if its data folder cannot be written."""
    config = flags.config(data_dir=data_dir)
    settings = config.store
    if settings.redis_url or not is_read_only(private := PrivateRedis(settings)):
        with visit(config) as house:
            yield house
        return
    require_redis_files(private, settings)
    archive = config.archive.archive_url or default_folder(settings)
    with (
        read_only_redis(settings) as url,
        visit(flags.config(data_dir=data_dir, redis_url=url, archive_url=archive)) as house,
    ):
        yield house


def _check_since(since: Path, file: Path, as_is: bool) -> None:
    if as_is:
        raise SetupError("--as-is saves the whole store, so it cannot be given with --since.")
    if not since.is_file():
        raise SetupError("Give --since an ordinary file.")
    if file.exists() and file.samefile(since):
        raise SetupError(f"A restore would need {since} too, so choose another name for FILE.")
