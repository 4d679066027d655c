"""Follows one table's stream: its terms, its seats, its chips and its rounds."""

from typing import Any

import msgspec

from service.audit.rules import betting
from service.audit.rules import stored as e
from service.audit.rules.findings import Code, Fault, Finding, Findings
from service.audit.rules.money import moves, net
from service.audit.rules.red_carpet import RedCarpetRound
from service.audit.rules.red_dog import RedDogRound
from service.audit.rules.round import Now, Round, Seat

# By game and rules version.
GAMES: dict[tuple[str, int], type[Round[Any]]] = {
    ("red_dog", 1): RedDogRound,
    ("red_carpet", 1): RedCarpetRound,
}


class Table:
    """Unless `known`, it waits for a `round.opened`, which holds all that it needs to go on."""

    def __init__(self, id: str, findings: Findings) -> None:
        self.id, self.findings, self.now = id, findings, Now()
        self.known = False
        self.game = self.currency = ""
        self.status = "open"
        self.terms: dict[str, Any] = {}
        self.pending: tuple[str, dict[str, Any]] | None = None
        self.seats: dict[int, Seat] = {}
        self.round: Round[Any] | None = None
        self.last_round: Round[Any] | None = None
        self.rounds_opened = 0

    def check(self, position: int, commit: e.Commit[e.Event]) -> None:
        now = self.now
        now.position, now.version, now.time = position, commit.version, commit.time
        now.role, now.actor = commit.actor.role, commit.actor.id
        for event in commit.events:
            try:
                self._event(event)
            except Fault as fault:
                self._note(fault.code, str(fault), getattr(event, "seat", None))
                if self.round:
                    self.round.followed = False
        if self.round and self.round.phase == "betting":
            betting.review(self.round)

    def lose_track(self) -> None:
        """Also at the end of the audit: a round still open hands in what was found so far."""
        if self.round:
            self._report(self.round)
        self.known, self.round = False, None

    def _note(self, code: Code, detail: str, seat: int | None = None) -> None:
        if self.round:
            self.round.note(code, detail, seat)
        else:
            where = self.now.position
            self.findings.add(Finding(code, f"Table {self.id}: {detail}", None, where, seat))

    def _event(self, event: e.Event) -> None:
        if isinstance(event, e.RoundOpened):
            self._open(event)
        elif isinstance(event, e.TableCreated):
            if self.known or self.now.version != 1 or event.id != self.id:
                raise Fault("The table was created twice, or under another id.")
            self.game, self.currency, self.terms = event.game, event.currency, event.settings
            self.known = True
        elif not self.known:
            return
        elif isinstance(event, e.ChangeScheduled | e.TableChanged):
            self._change(event)
        elif isinstance(event, e.SeatTaken):
            self._sit(event)
        elif isinstance(event, e.BoughtIn | e.SeatLeaving | e.CashedOut):
            self._come_or_go(event, self._seat(event))
        elif self.round is None or event.round != self.round.opened.round:
            raise Fault(f"{e.NAMES[type(event)]} names a round that is not open.")
        else:
            self._play(self.round, event)

    def _open(self, event: e.RoundOpened) -> None:
        known, unfinished = self.known, self.round
        if unfinished:
            unfinished.note("illegal_action", "The next round opened before this one ended.")
        self.lose_track()
        try:
            game = GAMES[event.game, event.rules_version]
            settings = msgspec.convert(event.settings, game.settings_type)
        except (KeyError, msgspec.ValidationError):
            raise Fault("A round has unknown rules or settings.", "wrong_settings") from None
        round = self.round = game(self.id, event, settings, self.seats, self.now)
        if known:
            self._check_opening(round, event)
        if round.is_shuffled != (event.commitment is not None):
            round.note("wrong_seed", "A shuffled round, and no other, opens with a commitment.")
        stacks = [(each.seat, each.player, each.stack) for each in event.stacks]
        if not known or stacks != self.stacks():
            if known:
                round.note("wrong_balance", "The opening stacks are not those that play left.")
            self.seats.clear()
            self.seats.update({seat: Seat(player, None, stack) for seat, player, stack in stacks})
        self.game, self.currency, self.terms = event.game, event.currency, event.settings
        self.known, self.status, self.pending = True, "open", None
        self.rounds_opened = event.round or 0

    def stacks(self) -> list[tuple[int, str, int]]:
        return [(number, seat.player, seat.stack) for number, seat in sorted(self.seats.items())]

    def _check_opening(self, round: Round[Any], event: e.RoundOpened) -> None:
        if event.round != self.rounds_opened + 1 or self.status != "open":
            round.note("illegal_action", "The round opened out of turn.")
        terms = (self.game, self.currency, self.terms)
        if (event.game, event.currency, event.settings) != terms or self.pending:
            round.note("wrong_settings", "The round's settings are not the table's.")
        before = self.last_round
        if before and event.commitment and event.commitment == before.opened.commitment:
            round.note("wrong_seed", "The round uses the seed of the round before it.")

    def _change(self, event: e.ChangeScheduled | e.TableChanged) -> None:
        terms = event.status, event.settings
        if terms != self.pending and not self.now.is_house:
            self._note("wrong_author", f"The terms were changed by {self.now.role}.")
        if isinstance(event, e.ChangeScheduled):
            self.pending = None if terms == (self.status, self.terms) else terms
            return
        if self.round:
            self._note("wrong_settings", "The terms changed during the round.")
        (self.status, self.terms), self.pending = terms, None

    def _sit(self, event: e.SeatTaken) -> None:
        seated = any(seat.player == event.player for seat in self.seats.values())
        if seated or event.seat in self.seats or not 1 <= event.seat <= self.terms["seats"]:
            raise Fault(f"{event.player} could not take seat {event.seat}.")
        self.seats[event.seat] = Seat(event.player, self.now.time)

    def _seat(self, event: e.SeatEvent) -> Seat:
        seat = self.seats.get(event.seat)
        if seat is None or seat.player != event.player:
            raise Fault(f"{event.player} does not hold seat {event.seat}.")
        return seat

    def _come_or_go(self, event: e.BoughtIn | e.SeatLeaving | e.CashedOut, seat: Seat) -> None:
        wallet, now = f"wallet:{event.player}", self.now
        if isinstance(event, e.BoughtIn):
            if not now.is_player(event.player):
                self._note("wrong_author", f"A buy-in was sent by {now.role}.", event.seat)
            least, most = self.terms["min_buy_in"], self.terms["max_buy_in"]
            if not least <= event.amount <= most or self.status == "closed":
                self._note("illegal_action", f"A buy-in of {event.amount} was not allowed.")
            self._post(event, event.amount, {wallet: -event.amount})
            return
        if event.by == "timeout":
            if seat.idle_since and now.time < seat.idle_since + self.terms["idle_ms"]:
                self._note("early_default", "A seat was cashed out as idle too soon.", event.seat)
        elif not (seat.leaving or now.is_player(event.player) or self.status == "closed") and (
            event.by == "player" or not now.is_house
        ):
            self._note("wrong_author", f"A cash-out was sent by {now.role}.", event.seat)
        if isinstance(event, e.SeatLeaving):
            seat.leaving = True
            return
        if event.amount != seat.stack:
            detail = f"A stack of {seat.stack} was cashed out as {event.amount}."
            self._note("wrong_balance", detail, event.seat)
        self._post(event, -event.amount, {wallet: event.amount})
        del self.seats[event.seat]
        if self.round and event.seat in self.round.bets:
            raise Fault("A seat was cashed out with a stake in play.")

    def _play(self, round: Round[Any], event: e.Event) -> None:
        if isinstance(event, e.SeatEvent):
            self._seat(event)
            if event.seat not in round.bets and not isinstance(event, e.BetPlaced):
                raise Fault(f"Seat {event.seat} has no bet in the round.")
        if isinstance(event, e.Movement):
            self._stake(round, event)
            if not isinstance(event, e.BetRaised):
                return
        if isinstance(event, e.BettingTimed):
            betting.set_clocks(round, event)
        elif isinstance(event, e.BettingClosed):
            betting.close(round, event)
        elif isinstance(event, e.RoundSettled | e.RoundVoided):
            self._end(round, event)
        elif round.followed:
            if round.phase == "betting":
                raise Fault(f"{e.NAMES[type(event)]} came while betting was open.")
            round.play(event)

    def _stake(self, round: Round[Any], event: e.Movement) -> None:
        """`staked` is what the seat's stake gains, and `won` what the house gives up."""
        won = 0
        if isinstance(event, e.BetPlaced):
            staked = betting.place(round, event)
        elif isinstance(event, e.BetWithdrawn):
            staked = -betting.withdraw(round, event)
        elif isinstance(event, e.BetRaised):
            staked = event.amount
            round.bets[event.seat].raised += staked
        else:
            assert isinstance(event, e.PayoutMade | e.BetRefunded)
            earlier = round.paid.get(event.seat)
            staked = 0 if earlier else -round.bets[event.seat].staked
            refund = isinstance(event, e.BetRefunded)
            returned = event.amount if isinstance(event, e.BetRefunded) else event.returned
            if getattr(event, "staked", -staked) != -staked or (earlier and refund):
                round.note("wrong_balance", "A payout is for another stake.", event.seat)
            total = returned + (earlier[1] if earlier else 0)
            round.paid[event.seat] = getattr(event, "outcome", "void"), total
            won = returned + staked
        others = {f"stake:{self.id}:{event.player}": staked, f"house:{self.id}": -won}
        self._post(event, won - staked, others)
        self.seats[event.seat].idle_since = self.now.time

    def _post(self, event: e.Movement, gain: int, others: dict[str, int]) -> None:
        seat, stack = self.seats[event.seat], f"stack:{self.id}:{event.player}"
        if not moves(event.postings, self.currency, {stack: gain, **others}):
            detail = f"The postings of {e.NAMES[type(event)]} do not match its amounts."
            self._note("wrong_postings", detail, event.seat)
            gain = net(event.postings).get(stack, 0)
        seat.stack += gain
        if seat.stack < 0 and gain < 0:
            self._note("negative_balance", f"A stack fell to {seat.stack}.", event.seat)

    def _end(self, round: Round[Any], event: e.RoundSettled | e.RoundVoided) -> None:
        round.ending, round.last_version, void = event, self.now.version, None
        try:
            if isinstance(event, e.RoundVoided):
                void = round.void(event)
            else:
                round.settle(event)
        except Fault as fault:
            round.note(fault.code, str(fault))
        self.round, self.last_round = None, round
        if self._report(round):
            self.findings.rounds += 1
            if void:
                self.findings.add_void(void)

    def _report(self, round: Round[Any]) -> bool:
        """Only now is it known whether the round lies within the audit's scope."""
        scope = self.findings.scope
        players = (None, *(bet.player for bet in round.bets.values()))
        within = scope.table in (None, self.id) and scope.player in players
        if not (within and scope.holds(self.now.position, self.now.time)):
            return False
        for finding in round.findings:
            self.findings.add(finding)
        self.findings.count += round.uncounted
        return True
