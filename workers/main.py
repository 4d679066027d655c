"""The `redfelt-worker` command."""

import importlib
import threading

import click

from service import flags
from service.failures import plain_failures
from service.startup import open_house
from service.stopping import stop_on_signal
from service.workers import WORKERS


@click.command("redfelt-worker", context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("names", nargs=-1, type=click.Choice(WORKERS))
@flags.data_dir
def main(names: tuple[str, ...], data_dir: str | None) -> None:
    """Run the named background workers, or all of them, on the Redis at REDFELT_REDIS_URL.

    Any number of each may run at once.
    """
    stop = stop_on_signal()
    with plain_failures():
        runs = [importlib.import_module(f"workers.{name}").run for name in names or WORKERS]
        house = open_house(flags.environ(data_dir=data_dir))
        threads = [threading.Thread(target=run, args=(house, stop)) for run in runs[:-1]]
        for thread in threads:
            thread.start()
        try:
            runs[-1](house, stop)
        finally:
            stop.set()
            for thread in threads:
                thread.join()
