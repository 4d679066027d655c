"""`redfelt replay`: a round, step by step."""

import re
from collections.abc import Iterator

import click

from casino.event import STAFF
from casino.games import GAMES
from casino.player.transfer import WalletResponse
from casino.refusals import Refusal
from service.cli.output import print_result
from service.process import flags
from service.queries.history import FoundRound
from service.queries.refusals import ShownRefusal, shown_refusals
from service.queries.replay import replay, seat_viewer
from service.queries.round_transfers import round_transfers
from service.queries.transfers import TransferView
from service.queries.updates import Cause, Update
from service.settings import ID_PATTERN
from service.startup import visit
from service.text.printing import printable
from service.text.story import Story

_ROUND = re.compile(f"({ID_PATTERN.strip('^$')})/([0-9]{{1,16}})")


@click.command("replay")
@flags.data_dir
@click.argument("round_id", metavar="TABLE/N")
@click.option(
    "--seat",
    type=click.IntRange(1, 100),
    metavar="SEAT",
    help="Show what this seat saw, once the round has ended.",
)
@click.option("--json", "as_json", is_flag=True, help="Print {round, updates, refusals} as JSON.")
def command(data_dir: str | None, round_id: str, seat: int | None, as_json: bool) -> None:
    """Print a round, such as main/3, step by step.

    It gives the request behind each step, the refused actions, and any calls to the operator's
    wallet. It shows what staff may see: no hidden card, and no seed until the round has ended.
    """
    parts = _ROUND.fullmatch(round_id)
    if not parts:
        raise click.BadParameter("Name a table and a round, like main/3.", param_hint="TABLE/N")
    with visit(flags.config(data_dir=data_dir)) as house:
        try:
            found = house.history.round(parts[1], int(parts[2]))
            viewer = STAFF if seat is None else seat_viewer(found, seat)
        except Refusal as refusal:
            raise Refusal(refusal.reason, f"{round_id}: {refusal.detail}") from None
        refused = house.refused.of_round(found.table.id, found.round.number, viewer.player)
        refusals = shown_refusals(house.history, found, refused, STAFF)
        updates = list(replay(house.history, found, viewer))
        transfers = round_transfers(house.log, house.history, found)
    transfers = [each for each in transfers if viewer.player in (None, each.player)]
    result = {"round": found.record(viewer), "updates": updates, "refusals": refusals}
    if found.table.wallet == "operator":
        result["transfers"] = transfers
    print_result(result, _lines(found, updates, refusals, transfers), as_json)


def _lines(
    found: FoundRound,
    updates: list[Update],
    refusals: list[ShownRefusal],
    transfers: list[TransferView],
) -> Iterator[str]:
    table, round = found.table, found.round
    story, unprinted = Story(table.game, table.currency, table.decimals), list(refusals)
    yield f"{table.id}/{round.number}: {GAMES[table.game].title}, {table.currency}, {round.status}"
    for update in updates:
        while unprinted and unprinted[0].version < update.version:
            yield from _refused(story, unprinted.pop(0))
        story.names |= {seat.seat: seat.name for seat in update.table.seats}
        assert update.cause is not None
        yield ""
        yield f"{update.server_time}  version {update.version}  {_cause(update.cause)}"
        yield from (f"  {story.sentence(event)}" for event in update.events)
    for refusal in unprinted:
        yield from _refused(story, refusal)
    if transfers:
        yield from ("", "Transfers to the operator's wallet")
    for transfer in transfers:
        yield from _transfer(story, transfer)


def _cause(cause: Cause) -> str:
    if cause.intent == "timer":
        return f"a deadline passed, request {cause.request_id}"
    sender = f"{cause.role} {cause.actor}" if cause.actor else cause.role
    credential = f", credential {cause.session}" if cause.session else ""
    return f"{cause.intent} from {sender}{credential}, request {cause.request_id}"


def _refused(story: Story, refusal: ShownRefusal) -> Iterator[str]:
    action = refusal.action
    words = [action["type"], *action.get("cards", ())]
    words += [story.money(action["amount"])] if "amount" in action else []
    words += [str(action["points"])] if "points" in action else []
    who = story.seat(refusal.seat) if refusal.seat else "Someone with no seat"
    sender = f" from player {refusal.player}" if refusal.player else ""
    yield ""
    yield f"{refusal.time}  refused  {action['type']}{sender}, request {refusal.request_id}"
    yield f"  {who} tried to {' '.join(words)}: {refusal.code}. {refusal.detail or ''}".rstrip()
    if refusal.deadline:
        yield f"  The deadline for it was {refusal.deadline}."
    if refusal.wallet:
        yield f"  {_wallet_response(refusal.wallet)}"


def _transfer(story: Story, transfer: TransferView) -> Iterator[str]:
    amount = f" of {story.money(transfer.amount)}" if transfer.amount else ""
    what = f"{transfer.type}{amount} for {transfer.player}, id {transfer.id}"
    yield f"{transfer.time}  {what}: {transfer.status}"
    if transfer.response:
        yield f"  {_wallet_response(transfer.response)}"
    if transfer.reason:
        yield printable(f'  It was marked as settled: "{transfer.reason}"')


def _wallet_response(response: WalletResponse) -> str:
    after = "" if response.duration_ms is None else f" after {response.duration_ms} ms"
    if response.result == "accepted":
        return f"The wallet accepted it{after}."
    if response.result == "refused":
        return f"The wallet refused it{after}: {response.detail} ({response.code})."
    return f"The outcome was unknown{after}. {response.detail}"
