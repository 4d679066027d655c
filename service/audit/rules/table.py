"""Checks one table's stream: its terms and its rounds."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from service.audit.rules import betting
from service.audit.rules import stored as e
from service.audit.rules.findings import Fault, Findings
from service.audit.rules.games import AUDITORS
from service.audit.rules.round import Round, Seat
from service.audit.rules.seating import Seating

_ENDING = {e.PayoutMade, e.BetRefunded, e.RoundSettled, e.RoundVoided}
_SELF_CONTAINED = {e.TableCreated, e.RoundOpened}  # these can be checked with no earlier state


class Table(Seating):
    """Checks a table's events. While not `known`, it skips to the next `round.opened`."""

    def __init__(self, id: str, findings: Findings) -> None:
        super().__init__(id, findings)
        # While a round is played: the saved table from before betting closed, and each commit
        # since, with its position and that of the latest recovery.
        self.before_play: bytes | None = None
        self.play: list[tuple[int, int | None, e.Commit[e.Event]]] = []
        self.last_start: int | UnsetType = UNSET  # when betting last closed, under a `min_round_ms`

    def forget_play(self) -> None:
        self.before_play, self.play = None, []

    def check(self, position: int, commit: e.Commit[e.Event]) -> None:
        now = self.now
        now.position, now.version, now.time = position, commit.version, commit.time
        now.role, now.actor = commit.actor.role, commit.actor.id
        self.calls_due.clear()
        for event in commit.events:
            try:
                self._event(event)
            except Fault as fault:
                self._note(fault.code, str(fault), getattr(event, "seat", None))
                if self.round:
                    self.round.followed = False
        if round := self.round:
            if round.paid and round.followed:
                round.followed = False
                self._note("illegal_action", "A seat was paid, and the round did not end.")
            if round.phase == "betting":
                betting.review(round)

    def lose_track(self) -> None:
        """Forgets the state, after damage or at the end. Reports an open round's findings."""
        if self.round:
            self._report(self.round)
        self.known, self.round = False, None

    def _event(self, event: e.Event) -> None:
        kind = type(event)
        if not self.known and kind not in _SELF_CONTAINED:
            return
        if kind in _TABLE_CHECKS:
            _TABLE_CHECKS[kind](self, event)
        elif (round := self.round) and event.round == round.opened.round:
            self._play(round, event)
        else:
            raise Fault(f"{e.name_of(type(event))} names a round that is not open.")

    def _create(self, event: e.TableCreated) -> None:
        if self.known or self.now.version != 1 or event.id != self.id:
            raise Fault("The table was created twice, or under another id.")
        self.game, self.currency, self.terms = event.game, event.currency, event.settings
        self.decimals, self.name, self.wallet = event.decimals, event.name, event.wallet
        self.copy_of, self.owner, self.known = event.copy_of, event.owner, True

    def _open(self, event: e.RoundOpened) -> None:
        known, unfinished = self.known, self.round
        if unfinished:
            unfinished.note("illegal_action", "The next round opened before this one ended.")
        self.lose_track()
        round = self.round = self.new_round(event)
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
        self.rounds_opened, self.wallet = event.round or 0, event.wallet

    def new_round(self, event: e.RoundOpened) -> Round[Any]:
        auditor = AUDITORS.get(event.game)
        if auditor and event.rules_version in auditor.rules_versions:
            with suppress(msgspec.ValidationError):
                settings = msgspec.convert(event.settings, auditor.settings_type)
                return auditor(self.id, event, settings, self.seats, self.now)
        raise Fault("A round has unknown rules or settings.", "wrong_settings")

    def _check_opening(self, round: Round[Any], event: e.RoundOpened) -> None:
        if event.round != self.rounds_opened + 1 or self.status != "open":
            round.note("illegal_action", "The round opened out of turn.")
        terms = (self.game, self.currency, self.wallet, self.terms)
        if (event.game, event.currency, event.wallet, event.settings) != terms or self.pending:
            round.note("wrong_settings", "The round's settings are not the table's.")
        for number, seat in self.seats.items():
            if seat.leaving:
                round.note("illegal_action", "A seat that was leaving was not cashed out.", number)
        if event.commitment and event.commitment == self.last_commitment:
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

    def _play(self, round: Round[Any], event: e.Event) -> None:
        if isinstance(event, e.SeatEvent):
            self._seat(event)
            if event.seat not in round.bets and type(event) is not e.BetPlaced:
                raise Fault(f"Seat {event.seat} has no bet in the round.")
        if round.paid and round.followed and type(event) not in _ENDING:
            round.followed = False
            self._note("illegal_action", "Play went on after a seat was paid.")
        if type(event) in _ROUND_CHECKS:
            _ROUND_CHECKS[type(event)](self, round, event)
        else:
            self._game_event(round, event)

    def _bet(self, round: Round[Any], event: e.BetPlaced) -> None:
        if self.last_start is not UNSET:
            betting.check_pace(round, event, self.last_start)
        self._stake(round, event, betting.place(round, event))

    def _withdraw(self, round: Round[Any], event: e.BetWithdrawn) -> None:
        self._stake(round, event, -betting.withdraw(round, event))

    def _time_betting(self, round: Round[Any], event: e.BettingTimed) -> None:
        betting.set_clocks(round, event)

    def _close_betting(self, round: Round[Any], event: e.BettingClosed) -> None:
        self.last_start = self.now.time if round.settings.min_round_ms else UNSET
        betting.close(round, event)

    def _game_event(self, round: Round[Any], event: e.Event) -> None:
        if hasattr(event, "postings"):
            assert isinstance(event, e.Raise)
            round.bets[event.seat].raised += event.amount
            self._stake(round, event, event.amount)
        if round.followed:
            if round.phase == "betting":
                raise Fault(f"{e.name_of(type(event))} came while betting was open.")
            round.play(event)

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
        self.last_commitment = round.opened.commitment
        if self._report(round):
            self.findings.rounds += 1
            if void:
                self.findings.add_void(void)

    def _report(self, round: Round[Any]) -> bool:
        """Reports a round's findings if it ended within the scope, and returns whether it did."""
        scope = self.findings.scope
        players = (bet.player for bet in round.bets.values())
        has_player = scope.player is None or scope.player in players
        within = has_player and scope.table in (None, self.id, self.copy_of)
        if not (within and scope.holds(self.now.position, self.now.time)):
            return False
        self.findings.add_of_round(round.findings, round.uncounted)
        return True


_TABLE_CHECKS: dict[type[e.Event], Callable[[Table, Any], None]] = {
    e.TableCreated: Table._create,
    e.RoundOpened: Table._open,
    e.ChangeScheduled: Table._change,
    e.TableChanged: Table._change,
    e.SeatTaken: Table._sit,
    e.SatDown: Table._sit_down,
    e.BoughtIn: Table._buy_in,
    e.SeatLeaving: Table._leave,
    e.CashedOut: Table._leave,
}
# Any other event is for the game's own auditor.
_ROUND_CHECKS: dict[type[e.Event], Callable[[Table, Round[Any], Any], None]] = {
    e.BetPlaced: Table._bet,
    e.BetWithdrawn: Table._withdraw,
    e.BettingTimed: Table._time_betting,
    e.BettingClosed: Table._close_betting,
    e.PayoutMade: Table._pay,
    e.BetRefunded: Table._pay,
    e.RoundSettled: Table._end,
    e.RoundVoided: Table._end,
}
