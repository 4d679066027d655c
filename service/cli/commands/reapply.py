"""`redfelt reapply`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from casino.refusals import Refusal
from casino.times import timestamp
from service.clock.dating import ClockWrong
from service.commands.compatibility import UpgradeUnfinished
from service.commands.handler import CommandHandler
from service.commands.request import COMMAND_LINE, Request
from service.process import flags
from service.startup import visit
from service.storage.reapply import changes as c
from service.storage.reapply.lost import Lost, find_lost
from service.text.printing import printable

MAX_GAPS_SHOWN = 10
STATUSES: dict[c.Status, str] = {
    "undone": "To apply",
    "applied": "Applied",
    "refused": "Refused",
    "in_force": "Already applied",
    "ended": "Over by now",
    "not_tighter": "Not tighter",
}


@click.command("reapply")
@flags.files
@flags.data_dir
@click.option("--apply", is_flag=True, help="Apply them again. Without it, they are only listed.")
def command(files: tuple[Path, ...], data_dir: str | None, apply: bool) -> None:
    """List the exclusions, limits and revocations that a restore undid.

    Each FILE is a later backup, or saved output of GET /v1/events. It serves after any recovery.
    --apply only ever tightens, keeps each exclusion's end, and is safe to repeat. Exits with 1
    while something is left to apply.
    """
    with visit(flags.config(data_dir=data_dir)) as house:
        lost = find_lost(house.handler, house.keyring, files)
        changes = c.plan(house.handler, lost.commits)
        for change in changes:
            if apply and change.status == "undone":
                _apply(house.handler, change)
            line = f"{STATUSES[change.status]}: {_in_words(change.protection)}. {change.reason}"
            click.echo(printable(line.rstrip()))
    counts = Counter(change.status for change in changes)
    for line in _summary(lost, counts, apply):
        click.echo(line)
    if counts["undone"] or counts["refused"]:
        raise SystemExit(1)


def _apply(handler: CommandHandler, change: c.Change) -> None:
    """Applies a change and sets its status. A refusal does not hold up the other changes."""
    try:
        c.apply(handler, Request(COMMAND_LINE), change.protection)
        change.status = "applied"
    except Refusal as refusal:
        change.status, change.reason = "refused", refusal.detail
    except (UpgradeUnfinished, ClockWrong) as error:
        change.status, change.reason = "refused", str(error)


def _in_words(what: c.Protection) -> str:
    match what:
        case c.RevokedKey(id, name):
            return f"revoke the key {id} ({name})"
        case c.Exclusion(player, until):
            end = "for good" if until is None else f"until {timestamp(until)}"
            return f"exclude {player} {end}"
        case c.LossLimit(player, currency, period, amount):
            limit = f"the {period} {currency} loss limit of {player}"
            return f"remove {limit}" if amount is None else f"set {limit} to {amount} minor units"
        case c.RevokedSession(player, session):
            return f"end the session {session} of {player}"


def _summary(lost: Lost, counts: Counter[c.Status], applied: bool) -> Iterator[str]:
    if lost.position:
        end = f"position {lost.position}, at {timestamp(lost.time)}"
        yield f"The files reach {end}. What was lost after that is not known."
        if lost.all_in_log:
            yield (
                "The log holds all their commits. Either they are not later than the loss, or this "
                "is not the restored casino: check --data-dir."
            )
    else:
        yield "The files hold no commits."
    if lost.gaps:
        shown = ", ".join(f"{first} to {last}" for first, last in lost.gaps[:MAX_GAPS_SHOWN])
        more = ", and more" if len(lost.gaps) > MAX_GAPS_SHOWN else ""
        yield f"No file holds these positions, so what they held is not known: {shown}{more}."
    if applied:
        yield f"Applied: {counts['applied']:,}. Refused: {counts['refused']:,}."
    elif counts["undone"]:
        yield f"To apply: {counts['undone']:,}. Nothing was changed: run it again with --apply."
    else:
        yield "Nothing to apply."
