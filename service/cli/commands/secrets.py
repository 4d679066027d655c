"""`redfelt secrets`: master keys."""

from collections.abc import Callable
from datetime import datetime

import click

from casino.times import milliseconds, timestamp
from service.process import flags
from service.process.heartbeat import Process, live_processes
from service.signing.keyring import YEAR_10000_MS
from service.signing.retirement import load_retirements, retire
from service.signing.rotation import require_keys, rotate, still_using
from service.startup import visit


def _wait_option(until: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--wait",
        type=click.IntRange(0, 3600),
        default=15,
        show_default=True,
        metavar="SECONDS",
        help=f"How long to wait for other machines to {until}.",
    )


@click.group("secrets")
def command() -> None:
    """List, rotate and retire the master keys."""


@command.command("list")
@flags.data_dir
def list_keys(data_dir: str | None) -> None:
    """Show each master key's id and state, and how many live processes hold it and use it."""
    with visit(flags.config(data_dir=data_dir)) as house:
        keyring, processes = house.keyring, live_processes(house.store)
        load_retirements(house.log, keyring)
        states = {keyring.next_id: "next", keyring.current_id: "current"}
        states |= dict.fromkeys(keyring.retired, "retired")
        click.echo(f"{'ID':12}  {'STATE':7}  {'HELD BY':8}  USED BY")
        for id in keyring.ids:
            holders = sum(id in process.key_ids for process in processes)
            held = f"{holders} of {len(processes)}"
            used = sum(id == process.current_key_id for process in processes)
            since = f"  since {timestamp(keyring.retired[id])}" if id in keyring.retired else ""
            click.echo(f"{id}  {states.get(id, 'earlier'):7}  {held:8}  {used}{since}")
        require_keys(house.store, house.keyring)


@command.command("rotate")
@flags.data_dir
@_wait_option("hold the new key")
def rotate_key(data_dir: str | None, wait: int) -> None:
    """Add a master key, and use it once every live process holds it.

    If some do not, it exits with 1: copy the secrets file to them, and run it again. Earlier keys
    stay, for what they sealed or signed.
    """
    with visit(flags.config(data_dir=data_dir)) as house:
        behind, keyring = rotate(house.store, house.keyring, wait), house.keyring
    if behind:
        click.echo(f"Master key {keyring.next_id} is in {keyring.path}, but not yet in use.")
        click.echo("Copy that file to each of these, then run this command again:")
        _print_places(behind)
        raise SystemExit(1)
    click.echo(f"Master key {keyring.current_id} is now current.")
    click.echo(f"Back up {keyring.path}, and copy it to any other machine of this casino.")


def _time(context: click.Context, option: click.Parameter, text: str) -> int:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None or not 0 <= milliseconds(moment) < YEAR_10000_MS:
        raise click.BadParameter("Give a time with its zone, such as 2026-03-01T09:00:00Z.")
    return milliseconds(moment)


# A `kid` may begin with a hyphen.
@command.command("retire", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.option(
    "--at",
    required=True,
    callback=_time,
    metavar="TIME",
    help="The earliest time at which the key may have leaked, such as 2026-03-01T09:00:00Z.",
)
@flags.data_dir
@_wait_option("stop using the key")
def retire_key(key: str, at: int, data_dir: str | None, wait: int) -> None:
    """Publish that a leaked key is not to be trusted from a date on. Rotate first.

    KEY is an id from `redfelt secrets list`, or a `kid` from /.well-known/jwks.json. A retirement
    cannot be undone, and its date can only be moved back. Exits with 1 if a live process still
    uses the key.
    """
    with visit(flags.config(data_dir=data_dir)) as house:
        keyring = house.keyring
        log_key_id = house.tlog.master_key_id()
        key_id = retire(house.handler, keyring, key, at)
        behind = still_using(house.store, key_id, wait)
    click.echo(f"Master key {key_id} is retired from {timestamp(keyring.retired[key_id])}.")
    if key_id == log_key_id:
        click.echo("The transparency log gets a new origin. Give your witnesses its /tlog/key.")
    click.echo(f"Back up {keyring.path}, and have verifiers fetch /.well-known/jwks.json again.")
    if behind:
        click.echo("These still use the key. Copy that file to each:")
        _print_places(behind)
        raise SystemExit(1)


def _print_places(processes: list[Process]) -> None:
    for place in sorted({f"{process.host}:{process.secrets_file}" for process in processes}):
        click.echo(f"  {place}")
