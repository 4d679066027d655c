"""Bugs to plant in the product, which prove that the checker can fail. Each returns its patch."""

import secrets
from unittest.mock import patch

from msgspec.structs import replace

from casino import postings
from casino.player import operator_wallet, wallet
from casino.refusals import INSUFFICIENT_FUNDS, Refusal
from casino.table.events import PayoutMade
from casino.table.play import Play
from events.append import Appended
from events.log import Log
from service.commands import tables
from service.commands.request import Idempotency
from service.operator_wallet.client import WalletClient


def no_idempotency():
    return patch.object(Idempotency, "record", lambda self, result: None)


def early_acknowledgement():
    """A bet is answered at once, and written when the same process next has a bet."""
    append, waiting = Log.append, {}

    def write_behind(log, request):
        if not any(b'"intent":"bet"' in commit.body for commit in request.commits):
            return append(log, request)
        earlier, waiting[log] = waiting.get(log), request
        if earlier:
            append(log, earlier)
        return Appended(0)

    return patch.object(Log, "append", write_behind)


def double_payout():
    record = Play.record

    def pay_again(play, event):
        record(play, event)
        if isinstance(event, PayoutMade) and event.outcome == "win":
            id, currency = play.table.id, play.table.currency
            stack = postings.stack(id, event.player)
            moved = postings.move(postings.house(id), stack, event.returned, currency)
            record(play, replace(event, postings=moved))

    return patch.object(Play, "record", pay_again)


def short_deposit():
    deposit = wallet.deposit
    return patch.object(wallet, "deposit", lambda *asked: deposit(*asked[:-1], asked[-1] - 1))


def late_refusal():
    buy_in = tables.buy_in

    def refuse_afterwards(*asked):
        buy_in(*asked)
        raise Refusal(INSUFFICIENT_FUNDS)

    return patch.object(tables, "buy_in", refuse_afterwards)


def no_rollback():
    """A debit whose outcome is unknown is taken for one that the wallet refused."""
    end_debit = operator_wallet.end_debit

    def trusting(player, debit, response, now):
        if response.result == "unknown":
            response = replace(response, result="refused")
        return end_debit(player, debit, response, now)

    return patch.object(operator_wallet, "end_debit", trusting)


def fresh_ids():
    """Each attempt at a win has an id of its own."""
    send = WalletClient.send

    def send_afresh(client, player, pending):
        if pending.transfer.type == "credit":
            pending = replace(pending, transfer=replace(pending.transfer, id=secrets.token_hex()))
        return send(client, player, pending)

    return patch.object(WalletClient, "send", send_afresh)


_CAUGHT = {
    no_idempotency: "applied_twice",
    early_acknowledgement: "lost",
    double_payout: "paid_twice",
    short_deposit: "not_as_asked",
    late_refusal: "refused_but_applied",
}
BUGS = {bug.__name__: bug for bug in _CAUGHT}
CAUGHT_AS = {bug.__name__: code for bug, code in _CAUGHT.items()}
# These show only at tables that play from the operator's wallet.
WALLET_BUGS_CAUGHT_AS = {"no_rollback": "debit_stranded", "fresh_ids": "paid_twice"}
ALL_BUGS = BUGS | {bug.__name__: bug for bug in (no_rollback, fresh_ids)}
