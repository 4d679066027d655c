"""A table's seats, and the chips that move to and from their stacks."""

from typing import Any

from service.audit.rules import stored as e
from service.audit.rules.findings import Code, Fault, Finding, Findings
from service.audit.rules.money import moves, net
from service.audit.rules.round import Now, Round, Seat
from service.audit.rules.wallet_calls import Call

MAX_CHIPS = 10**14  # stack and stake, after a top-up


class Seating:
    def __init__(self, id: str, findings: Findings) -> None:
        self.id, self.findings, self.now = id, findings, Now()
        self._house = f"house:{id}"
        self.known = False  # whether the rest is known; a `round.opened` restates all of it
        self.game = self.currency = ""
        self.wallet: e.Wallet = "internal"
        # Only the table's creation states these.
        self.decimals = 0
        self.name: str | None = None
        self.copy_of: str | None = None
        self.owner: str | None = None
        self.calls_due: list[tuple[Call, int]] = []  # to the operator's wallet, for this commit
        self.status = "open"
        self.terms: dict[str, Any] = {}
        self.pending: tuple[str, dict[str, Any]] | None = None
        self.seats: dict[int, Seat] = {}
        self.round: Round[Any] | None = None
        self.last_round: Round[Any] | None = None
        self.last_commitment: str | None = None  # of the last round that ended
        self.rounds_opened = 0

    def stacks(self) -> list[tuple[int, str, int]]:
        return [(number, seat.player, seat.stack) for number, seat in sorted(self.seats.items())]

    def call(self, type: str, player: str, round: int | None) -> Call:
        return Call(type, player, self.id, round, self.game, self.currency, self.decimals)

    def _note(self, code: Code, detail: str, seat: int | None = None) -> None:
        if self.round:
            self.round.note(code, detail, seat)
        else:
            where = self.now.position
            self.findings.add(Finding(code, f"Table {self.id}: {detail}", None, where, seat))

    def _sit(self, event: e.SeatTaken) -> None:
        seated = any(seat.player == event.player for seat in self.seats.values())
        if seated or event.seat in self.seats or not 1 <= event.seat <= self.terms["seats"]:
            raise Fault(f"{event.player} could not take seat {event.seat}.")
        self.seats[event.seat] = Seat(event.player, self.now.time)
        if self.owner not in (None, event.player):
            detail = f"{event.player} took a seat at the private table of {self.owner}."
            self._note("wrong_copy", detail, event.seat)

    def _sit_down(self, event: e.SatDown) -> None:
        """A player sits down with no chips, or the operator's launch seats them."""
        self._seat(event)
        if not (self.now.is_house or self.now.is_player(event.player)):
            self._note("wrong_author", f"A seat was taken by {self.now.role}.", event.seat)
        if self.status == "closed":
            self._note("illegal_action", "A seat was taken at a closed table.", event.seat)

    def _seat(self, event: e.SeatEvent) -> Seat:
        seat = self.seats.get(event.seat)
        if seat is None or seat.player != event.player:
            raise Fault(f"{event.player} does not hold seat {event.seat}.")
        return seat

    def _buy_in(self, event: e.BoughtIn) -> None:
        seat, now = self._seat(event), self.now
        if not now.is_player(event.player):
            self._note("wrong_author", f"A buy-in was sent by {now.role}.", event.seat)
        least, most = self.terms["min_buy_in"], self.terms["max_buy_in"]
        bet = self.round.bets.get(event.seat) if self.round else None
        too_full = seat.stack + (bet.staked if bet else 0) + event.amount > MAX_CHIPS
        is_open = self.status != "closed" and not seat.leaving and self.wallet == "internal"
        if not least <= event.amount <= most or too_full or not is_open:
            self._note("illegal_action", f"A buy-in of {event.amount} was not allowed.")
        self._post(event, event.amount, {f"wallet:{event.player}": -event.amount})

    def _leave(self, event: e.SeatLeaving | e.CashedOut) -> None:
        seat, now = self._seat(event), self.now
        if event.by == "timeout":
            if seat.idle_since and now.time < seat.idle_since + self.terms["idle_ms"]:
                self._note("early_default", "A seat was cashed out as idle too soon.", event.seat)
        else:
            by_rule = seat.leaving or self.status == "closed"
            by_house = now.is_house and event.by != "player"
            if not (by_rule or by_house or now.is_player(event.player)):
                self._note("wrong_author", f"A cash-out was sent by {now.role}.", event.seat)
        if isinstance(event, e.SeatLeaving):
            seat.leaving = True
            return
        if event.amount != seat.stack:
            detail = f"A stack of {seat.stack} was cashed out as {event.amount}."
            self._note("wrong_balance", detail, event.seat)
        self._post(event, -event.amount, {f"wallet:{event.player}": event.amount})
        del self.seats[event.seat]
        if self.round and event.seat in self.round.bets:
            raise Fault("A seat was cashed out with a stake in play.")

    def _pay(self, round: Round[Any], event: e.PayoutMade | e.BetRefunded) -> None:
        earlier = round.paid.get(event.seat)
        staked = 0 if earlier else round.bets[event.seat].staked
        if isinstance(event, e.PayoutMade):
            outcome, returned, is_for_stake = event.outcome, event.returned, event.staked == staked
        else:
            outcome, returned, is_for_stake = "void", event.amount, not earlier
        if not is_for_stake:
            round.note("wrong_balance", "A payout is for another stake.", event.seat)
        round.paid[event.seat] = outcome, returned + (earlier[1] if earlier else 0)
        self._stake(round, event, -staked, returned - staked)
        self.seats[event.seat].idle_since = self.now.time

    def _stake(self, round: Round[Any], event: e.Movement, added: int, won: int = 0) -> None:
        """Checks a movement in a round. The stake gains `added`, and the house pays `won`."""
        gains = {f"stake:{self.id}:{event.player}": added, self._house: -won}
        if self.wallet == "operator":
            gains[f"operator:{event.player}"] = won - added
            self._post(event, 0, gains)
            for type, amount in _transfers_for(event, added):
                self.calls_due.append((self.call(type, event.player, event.round), amount))
        else:
            self._post(event, won - added, gains)
        if round.opened.rules_version == 1:
            self.seats[event.seat].idle_since = self.now.time

    def _post(self, event: e.Movement, gain: int, gains: dict[str, int]) -> None:
        """Checks that the stack gains `gain`, which it adds to the other accounts' `gains`."""
        seat, stack = self.seats[event.seat], f"stack:{self.id}:{event.player}"
        gains[stack] = gain
        if not moves(event.postings, self.currency, gains):
            detail = f"The postings of {e.name_of(type(event))} do not match its amounts."
            self._note("wrong_postings", detail, event.seat)
            gain = net(event.postings).get(stack, 0)
        seat.stack += gain
        if seat.stack < 0 and gain < 0:
            self._note("negative_balance", f"A stack fell to {seat.stack}.", event.seat)


def _transfers_for(event: e.Movement, added: int) -> list[tuple[str, int]]:
    """The types and amounts that the operator's wallet must be sent, as a stake gains `added`."""
    if isinstance(event, e.PayoutMade):
        return [("credit" if event.returned else "finish", event.returned)]
    if added >= 0:
        return [("debit", added)] if added else []
    if isinstance(event, e.BetPlaced):  # a debit cannot be undone in part
        return [("debit", event.amount), ("rollback", event.amount - added)]
    return [("rollback", -added)]
