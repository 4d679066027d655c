"""`redfelt reconcile`."""

import sys
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any

import click
from click.core import ParameterSource

from events.read_models.pagination import Window
from service.audit.span import Span
from service.cli.progress import progress_bar
from service.commands import currencies
from service.house import House
from service.process import flags
from service.reconcile import output, profile, staging
from service.reconcile.amounts import DECIMAL_MARKS
from service.reconcile.comparison import Comparison, Finding
from service.reconcile.ledger import player_events
from service.reconcile.payments import PAYMENTS, payment_bookings
from service.reconcile.period import parse_period
from service.reconcile.profile import Profile
from service.reconcile.statement import Statement
from service.reconcile.transfers import TRANSFERS, transfer_bookings
from service.startup import visit


@click.command("reconcile")
@click.argument("file", type=click.File("rb"))
@flags.data_dir
@click.option(
    "--profile",
    "profile_path",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A TOML file of the options that say what FILE means. Options given here win.",
)
@click.option(
    "--wallet",
    is_flag=True,
    help="FILE is your wallet's statement of bets, wins and rollbacks, by transfer id.",
)
@click.option(
    "--map",
    multiple=True,
    metavar="FIELD=HEADING",
    help="The heading of a column that has another. May be given several times.",
)
@click.option(
    "--type",
    multiple=True,
    metavar="[VALUE=]TYPE",
    help="What a value in the type column means: deposit, withdrawal, signed or ignore. "
    "With no VALUE, the type of all other rows. May be given several times.",
)
@click.option(
    "--status",
    multiple=True,
    metavar="[VALUE=]STATUS",
    help="What a value in the status column means: completed, failed, pending or reversed. "
    "May be given several times.",
)
@click.option(
    "--only",
    multiple=True,
    metavar="HEADING=VALUE",
    help="Leave out the rows that have another value there. May be given several times.",
)
@click.option(
    "--reference-prefix",
    multiple=True,
    metavar="TEXT",
    help="Compare only the ledger's references that start with this, and add it to rows that "
    "lack it. May be given several times.",
)
@click.option("--currency", metavar="CODE", help="The currency of rows that have none.")
@click.option(
    "--sheet",
    multiple=True,
    metavar="NAME",
    help="A workbook's sheet. May be given several times.  [default: the one with the headings]",
)
@click.option(
    "--units",
    type=click.Choice(["major", "minor"]),
    default="major",
    show_default=True,
    help="Whether ten euros is 10.00 or 1000.",
)
@click.option(
    "--decimal",
    type=click.Choice(list(DECIMAL_MARKS)),
    help="The decimal mark in amounts.  [default: from the file]",
)
@click.option("--encoding", metavar="NAME", help="Such as cp1251.  [default: from the file]")
@click.option(
    "--from", "start", metavar="TIME", help="The period's start, included: a date or a time."
)
@click.option("--to", "end", metavar="TIME", help="The period's end, excluded.")
@click.option(
    "--time-zone",
    default="UTC",
    show_default=True,
    metavar="ZONE",
    help="For a TIME with no offset, such as Europe/Malta.",
)
@flags.as_json
def command(
    file: IO[bytes],
    data_dir: str | None,
    profile_path: Path | None,
    start: str | None,
    end: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare your own list of payments, as CSV or xlsx, with the ledger.

    FILE has the columns reference, player, type, currency and amount, unless the options say
    otherwise; - is standard input. Exits with 1 if anything is missing on either side, duplicated
    or different.
    """
    source_of = click.get_current_context().get_parameter_source
    given = {name: options[name] for name in options if source_of(name) != ParameterSource.DEFAULT}
    stated = profile.load(profile_path, given)
    window = parse_period(start, end, stated.time_zone)
    with visit(flags.config(data_dir=data_dir)) as house:
        count = _reconcile(house, file, stated, window, as_json)
    if count:
        raise SystemExit(1)


def _reconcile(
    house: House, file: IO[bytes], stated: Profile, window: Window, as_json: bool
) -> int:
    """Prints the findings, and returns how many there are."""
    decimals = house.handler.read(currencies.known)
    statement = Statement(stated, decimals)
    # Findings are printed as they come, and would tear a bar on the same screen.
    has_bar = sys.stderr.isatty() and not sys.stdout.isatty()
    with (
        staging.loaded(statement.read(file)) as rows,
        progress_bar("Reading") if has_bar else nullcontext(lambda *_: None) as progress,
    ):
        position = house.log.position()
        span = Span(house.log, house.keyring, window.start, window.end, position)
        damage = [Finding("damaged_close", "", "", each.detail, [], None) for each in span.findings]
        movements = TRANSFERS if stated.wallet else PAYMENTS
        events = player_events(house.log, span, position, window.holds, rows, movements, progress)
        bookings = transfer_bookings(events, rows) if stated.wallet else payment_bookings(events)
        comparison = Comparison(rows, statement, decimals, stated.reference_prefix)
        run = output.Run(statement, comparison, position, span.after, span.until)
        show = output.print_json if as_json else output.print_text
        count = show(chain(damage, comparison.findings(bookings, window.holds)), run)
    output.print_hints(run, stated.units)
    return count
