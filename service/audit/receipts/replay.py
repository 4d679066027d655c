"""Plays a receipt's round again, with the auditor's own rules."""

import re
from itertools import zip_longest
from typing import Any

import msgspec

from service.audit.receipts.hidden_cards import HiddenCards
from service.audit.rules import betting
from service.audit.rules import stored as e
from service.audit.rules.cards import committed_seed
from service.audit.rules.findings import Fault, Finding, Findings
from service.audit.rules.red_carpet.round import RedCarpetRound
from service.audit.rules.round import Round, Seat
from service.audit.rules.table import Table
from service.audit.rules.walk import NONSENSE
from service.signing.claims import Receipt

MAX_FINDINGS = 20

# A receipt does not say when an event happened, who sent it, or what each seat had left.
_NOT_KNOWN = frozenset({"wrong_author", "late_action", "early_default", "wrong_deadline"})
_ROUND = re.compile("(.{1,255})/([1-9][0-9]{0,17})")
_CLIENT_SEED = re.compile("[A-Za-z0-9_-]{1,64}")


class Replay:
    """`findings` holds the first few. `round` is None if the receipt's terms cannot be read."""

    def __init__(self, receipt: Receipt) -> None:
        self._receipt = receipt
        self._seed = committed_seed(receipt.server_seed, receipt.commitment)
        self._players = {result.seat: result.player for result in receipt.results}
        self.findings: list[Finding] = []
        self.round: Round[Any] | None = None
        try:
            round = self.round = self._open()
            self._bet(round)
            self._play(round)
            self._end(round)
        except Fault as fault:
            self._stop(Finding(fault.code, str(fault), receipt.round))
        except NONSENSE:
            detail = "The receipt holds an event that Redfelt does not write."
            self._stop(Finding("unreadable_commit", detail, receipt.round))

    def _open(self) -> Round[Any]:
        receipt = self._receipt
        named = _ROUND.fullmatch(receipt.round)
        if not named or receipt.status not in ("settled", "voided"):
            raise Fault("The receipt does not name an ended round.", "receipt_mismatch")
        opened = e.RoundOpened(
            round=int(named[2]),
            game=receipt.game,
            rules_version=receipt.rules_version or 0,
            currency=receipt.currency,
            settings=receipt.settings or {},
            commitment=receipt.commitment,
            stacks=[],
        )
        round = Table(named[1], Findings()).new_round(opened)
        if round.is_shuffled != (receipt.commitment is not None):
            raise Fault("A shuffled round, and no other, opens with a commitment.", "wrong_seed")
        round.now.role = "system"  # a recovery, which alone may keep the seed of a void
        # Red Dog's cards are all face up, so its play can be followed without the seed.
        round.followed = self._seed is not None or not isinstance(round, RedCarpetRound)
        return round

    def _bet(self, round: Round[Any]) -> None:
        receipt, seeds = self._receipt, list(self._receipt.client_seeds)
        if len(seeds) > len(receipt.bets) or not all(map(_CLIENT_SEED.fullmatch, seeds)):
            raise Fault("The client seeds are not those of the standing bets.", "wrong_seed")
        # Whose seed is whose is private, and only their order counts.
        for bet, seed in zip_longest(receipt.bets, seeds):
            if not max(round.seats, default=0) < bet.seat <= round.settings.seats:
                raise Fault("The bets are not those of the table's seats, in order.")
            round.seats[bet.seat] = Seat("", None)
            betting.place(round, e.BetPlaced(None, bet.seat, "", (), bet.amount, "player", seed))
        if receipt.events or receipt.status == "settled":
            betting.close(round, e.BettingClosed(None, seeds, "timeout"))
        self._collect(round)

    def _play(self, round: Round[Any]) -> None:
        known: list[type[e.Event]] = [*round.events, e.PhaseStarted]
        types = {e.name_of(each): each for each in known}
        hidden = None
        if self._seed and isinstance(round, RedCarpetRound):
            hidden = HiddenCards(round, self._seed, self._receipt.events)
        for shown in self._receipt.events:
            event_type = types[shown["type"]]
            if not (round.followed or issubclass(event_type, e.Raise)):
                continue
            if "seat" in shown and shown["seat"] not in round.bets:
                raise Fault("An event names a seat that has no bet in the round.")
            event = _stored(hidden.fill(shown) if hidden else shown, event_type)
            if isinstance(event, e.Raise):
                round.bets[event.seat].raised += event.amount
            try:
                if round.followed:
                    round.play(event)
            except Fault as fault:  # the seed may yet show the wrong card that led to it
                round.note(fault.code, str(fault))
                round.followed = False
            self._collect(round)

    def _end(self, round: Round[Any]) -> None:
        receipt = self._receipt
        if receipt.bets and not receipt.results:
            raise Fault("The receipt has no result.", "receipt_mismatch")
        for result in receipt.results:
            bet = round.bets.get(result.seat)
            if bet is None or bet.staked != result.staked or result.seat in round.paid:
                raise Fault("A result is not for the stake of its seat.", "wrong_balance")
            round.paid[result.seat] = result.outcome, result.returned
        try:
            if receipt.status == "settled":
                round.settle(e.RoundSettled(None, receipt.server_seed))
            else:
                round.void(e.RoundVoided(None, "", "", receipt.server_seed))
        finally:
            # The other seats seem to be unpaid, since their results are left out.
            round.findings = [f for f in round.findings if f.seat in (None, *round.paid)]
        self._collect(round)

    def _collect(self, round: Round[Any]) -> None:
        for finding in round.findings:
            if finding.code not in _NOT_KNOWN and len(self.findings) < MAX_FINDINGS:
                finding.position, finding.player = None, self._players.get(finding.seat or 0)
                self.findings.append(finding)
        round.findings.clear()

    def _stop(self, finding: Finding) -> None:
        if self.round:
            self._collect(self.round)
        self.findings.append(finding)


def _stored(shown: dict[str, Any], event_type: type[e.Event]) -> e.Event:
    """Makes an event as the log stores it, with blanks for what a receipt leaves out."""
    blanks = {"round": None, "player": "", "postings": (), "deadline": 0}
    tag = event_type.__struct_config__.tag
    return msgspec.convert(shown | blanks | {"type": tag}, event_type)
