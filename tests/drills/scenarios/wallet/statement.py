"""Holds the wallet's own statement against the log and the journal.

What the wallet should hold is worked out from the tables' events. Redfelt's record of its transfers
is believed only for which are parked, and for which request made each debit.
"""

import json
from collections import Counter, defaultdict

from tests.drills.journal import ACKNOWLEDGED, REFUSED, Finding

# What a player may be told, for each code that the wallet refuses a bet with.
TOLD_FOR = {"100": "insufficient_funds", "110": "wallet_declined"}


class Transfers:
    """What the log says. A part is one player's in one round: the table, the round and the id."""

    def __init__(self, log, tables):
        self._streams = {f"table/{id}" for id in tables}  # those on the operator's wallet
        self.payouts = {}  # by part: what was staked and returned
        self.pending, self.parked = {}, {}  # by id: the player and the transfer
        self.times_parked = Counter()
        self.debits = defaultdict(list)  # their ids, by request
        self.staked = set()  # the requests that changed a stake
        for entry in log.scan(0, log.position()):
            if entry.stream in self._streams or entry.stream.startswith("player/"):
                commit = json.loads(entry.body)
                for event in commit["events"]:
                    self._enter(commit, event)

    def commands_in(self, journal):
        """Those that were sent to a table on the operator's wallet."""
        return [command for command in journal.commands if command.effect.stream in self._streams]

    def _enter(self, commit, event):
        type = event["type"].partition("/")[0]
        if type == "payout.made":
            part = commit["stream"].partition("/")[2], event["round"], event["player"]
            self.payouts[part] = event["staked"], event["returned"]
        elif type in ("bet.placed", "bet.raised") and event["postings"]:
            self.staked.add(commit["command"])
        elif type.startswith("transfer."):
            transfer, id = event["transfer"], event["transfer"]["id"]
            self.pending.pop(id, None)
            self.parked.pop(id, None)
            if type in ("transfer.requested", "transfer.retried"):
                self.pending[id] = event["player"], transfer
            elif type == "transfer.parked":
                self.parked[id] = event["player"], transfer
                self.times_parked[id] += 1
            if type == "transfer.requested" and transfer["type"] == "debit":
                self.debits[commit["command"]].append(id)


def check_statement(wallet, transfers, journal, shown):
    """Gives the findings and some totals. `shown` is each player's last balance from the API."""
    ledger = wallet.ledger
    bets = {each.id: each for each in ledger.statement if each.type == "bet"}
    rollbacks = Counter(each.original for each in ledger.statement if each.type == "rollback")
    findings = [
        *(Finding("transfer_unfinished", str(each)) for each in transfers.pending.values()),
        *(Finding("rolled_back_twice", id) for id, times in rollbacks.items() if times > 1),
        *_wrong_amounts(ledger.statement, rollbacks, transfers),
        *_wrong_closings(ledger, transfers),
        *_wrong_answers(journal, transfers, wallet.refusals, bets, rollbacks),
    ]
    for player, balance in shown.items():
        if balance != ledger.cents(player):
            detail = f"{player} was shown {balance}, and has {ledger.cents(player)}."
            findings.append(Finding("told_wrongly", detail))
    totals = Counter({f"wallet calls: {type}": count for type, count in wallet.counts.items()})
    totals["wallet calls"] = wallet.counts.total()
    totals["debits staked"] = len(bets.keys() - rollbacks.keys())
    totals["debits rolled back"] = len(bets.keys() & rollbacks.keys())
    totals["debits cancelled unseen"] = len(rollbacks.keys() - bets.keys())
    totals["late bets refused"] = sum(code == "409" for code in wallet.refusals.values())
    wins = [each.id for each in ledger.statement if each.type == "win"]
    totals["wins paid"], totals["wins left parked"] = len(wins), len(transfers.parked)
    totals["wins paid after a refusal"] = len(wallet.refusals.keys() & wins)
    totals["wallet rounds closed"] = len(ledger.closed_rounds)
    return findings, totals


def _wrong_amounts(statement, rollbacks, transfers):
    """In each part, the bets that stand are its stake, and its one win is what was returned."""
    kept, wins = Counter(), defaultdict(list)
    for booking in statement:
        table, round, _ = booking.round_id.split("/")
        part = table, int(round), booking.player
        if booking.type == "bet" and booking.id not in rollbacks:
            kept[part] -= booking.gain
        elif booking.type == "win":
            wins[part].append(booking.gain)
    for player, transfer in transfers.parked.values():
        wins[transfer["table"], transfer["round"], player].append(transfer["amount"])
    for part in kept.keys() | wins.keys() | transfers.payouts.keys():
        staked, returned = transfers.payouts.get(part, (0, 0))
        if kept[part] != staked:
            code = "debit_stranded" if kept[part] > staked else "stake_unfunded"
            yield Finding(code, f"{part} staked {staked}, and the wallet kept {kept[part]}.")
        if wins[part] != ([returned] if returned else []):
            code = "paid_twice" if len(wins[part]) > 1 else "win_differs"
            yield Finding(code, f"{part} won {returned}, and was paid or parked {wins[part]}.")


def _wrong_closings(ledger, transfers):
    """A second close is a call after the first, which the ledger notes."""
    yield from (Finding("call_after_close", fault) for fault in ledger.faults)
    waiting = {transfer["round_id"] for _, transfer in transfers.parked.values()}
    yield from (Finding("wallet_round_open", id) for id in ledger.open_rounds - waiting)


def _wrong_answers(journal, transfers, refusals, bets, rollbacks):
    """A stake that was acknowledged has its debit, and a refused one cost nothing, as it said."""
    for command in transfers.commands_in(journal):
        debits = [id for sending in command.sendings for id in transfers.debits.get(sending, ())]
        booked = [id for id in debits if id in bets]
        reasons = {TOLD_FOR.get(refusals.get(id)) for id in debits}
        stakes = any(sending in transfers.staked for sending in command.sendings)
        is_unfunded = command.outcome == ACKNOWLEDGED and stakes and not booked
        is_charged = command.outcome == REFUSED and any(id not in rollbacks for id in booked)
        has_false_reason = command.code in TOLD_FOR.values() and command.code not in reasons
        if is_unfunded or is_charged or has_false_reason:
            yield Finding("told_wrongly", f"{command}, with {command.code}; booked: {booked}")
