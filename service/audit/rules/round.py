"""One round as the auditor follows it, and the checks that all games share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

from service.audit.rules import stored as e
from service.audit.rules.cards import committed_seed
from service.audit.rules.findings import (
    MAX_FINDINGS,
    Code,
    Fault,
    Finding,
    VoidedRound,
    WouldHavePaid,
)
from service.audit.rules.settings import Settings

S = TypeVar("S", bound=Settings)


class Seat(Struct):
    player: str
    idle_since: int | None  # None where the audit began after it
    stack: int = 0
    leaving: bool = False


class Bet(Struct):
    player: str
    amount: int
    client_seed: str | None
    raised: int = 0

    @property
    def staked(self) -> int:
        return self.amount + self.raised


class Now(Struct):
    """The commit being checked. `recovered_at` is None without the whole log."""

    position: int = 0
    version: int = 0
    time: int = 0
    role: str = ""
    actor: str = ""
    recovered_at: int | None = None  # the position of the latest recovery, or 0

    def is_player(self, player: str) -> bool:
        return self.role == "player" and self.actor == player

    @property
    def is_house(self) -> bool:
        return self.role in ("operator", "system")


class Round(ABC, Generic[S]):
    """The base of each game's auditor. `now` and `seats` belong to the table."""

    game: ClassVar[str]
    rules_versions: ClassVar[tuple[int, ...]]
    events: ClassVar[tuple[type[e.Event], ...]]
    settings_type: ClassVar[type[Settings]]
    least_players: ClassVar[int]
    voided_on_timeout: ClassVar[tuple[str, ...]] = ()  # phases whose deadline voids the round

    def __init__(
        self, table: str, opened: e.RoundOpened, settings: S, seats: dict[int, Seat], now: Now
    ) -> None:
        self.id = f"{table}/{opened.round}"
        self.opened, self.settings, self.seats, self.now = opened, settings, seats, now
        self.opened_at, self.first_version = now.time, now.version
        self.first_position = now.position
        self.phase = "betting"
        self.deadline: int | None = None
        self.waiting_until: int | None = None
        self.bets: dict[int, Bet] = {}
        self.client_seeds: list[str] = []
        self.paid: dict[int, tuple[str, int]] = {}
        self.findings: list[Finding] = []
        self.uncounted = 0  # findings past MAX_FINDINGS
        self.followed = True  # false once a fault has made the course of play meaningless
        self.ending: e.RoundSettled | e.RoundVoided | None = None
        self.last_version = 0

    @property
    @abstractmethod
    def bet_limits(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def is_shuffled(self) -> bool: ...

    @abstractmethod
    def play(self, event: e.Event) -> None:
        """Check an event that follows the close of betting."""

    @abstractmethod
    def check_cards(self, seed: bytes) -> None:
        """Compare the cards that were dealt with those that the revealed seed produces."""

    @abstractmethod
    def payouts(self, seed: bytes | None) -> dict[int, tuple[str, int]] | None:
        """Each seat's outcome and return; None while play is not over."""

    @abstractmethod
    def would_have_paid(self, seed: bytes | None) -> list[WouldHavePaid]:
        """What each seat of a voided round would have got back, as far as that is known."""

    @abstractmethod
    def shown(self) -> list[Any]:
        """The cards that belong in the round's record."""

    @staticmethod
    @abstractmethod
    def shown_in(play: dict[str, Any]) -> list[Any]:
        """The same as `shown`, read from the game's state as a read model stores it."""

    def note(self, code: Code, detail: str, seat: int | None = None, **amounts: Any) -> None:
        if len(self.findings) == MAX_FINDINGS:
            self.uncounted += 1
            return
        holder = None if seat is None else self.bets.get(seat) or self.seats.get(seat)
        player = holder.player if holder else None
        self.findings.append(
            Finding(code, detail, self.id, self.now.position, seat, player, **amounts)
        )

    def may_add_to_stake(self, seat: int) -> bool:
        """At the operator's wallet there is no stack, and only the wallet knows what is left."""
        has_money = self.opened.wallet == "operator" or self.seats[seat].stack != 0
        return has_money and not self.seats[seat].leaving

    def standing_seeds(self) -> list[str]:
        """The client seeds of the bets that were not withdrawn, in seat order."""
        return [bet.client_seed for _, bet in sorted(self.bets.items()) if bet.client_seed]

    def check_author(self, event: e.SeatEvent) -> None:
        if not self.now.is_player(event.player):
            name, now = e.name_of(type(event)), self.now
            detail = f"{name} for {event.player} was sent by {now.role} {now.actor}."
            self.note("wrong_author", detail, event.seat)

    def check_timing(self, event: e.Event, by: str, deadline: int | None) -> None:
        """Checks that a player acted before the deadline, or that a timeout came no sooner."""
        time = self.now.time
        if by != "timeout" and (deadline is None or time < deadline):
            return
        name, seat = e.name_of(type(event)), getattr(event, "seat", None)
        if by == "timeout":
            if deadline is None:
                self.note("early_default", f"{name} came by timeout with no clock running.", seat)
            elif time < deadline:
                self.note("early_default", f"{name} came {deadline - time} ms too soon.", seat)
            if self.now.role != "system":
                self.note("wrong_author", f"A timeout was sent by {self.now.role}.", seat)
        elif deadline is not None:
            self.note("late_action", f"{name} came {time - deadline} ms past its deadline.", seat)

    def check_decision(self, event: e.SeatEvent, by: str) -> None:
        if by == "player":
            self.check_author(event)
        self.check_timing(event, by, self.deadline)

    def start_clock(self, deadline: int, duration_ms: int) -> None:
        """Checks a new deadline. Play is judged by it even if wrong, as the players saw it."""
        if (given := deadline - self.now.time) != duration_ms:
            self.note("wrong_deadline", f"A deadline gave {given} ms instead of {duration_ms}.")
        self.deadline = deadline

    def settle(self, event: e.RoundSettled) -> None:
        seed = self._revealed(event.server_seed, may_keep=False)
        if not self.followed:
            return
        due = self.payouts(seed)
        if due is None:
            raise Fault("The round was settled before play was over.")
        self._compare(due)

    def void(self, event: e.RoundVoided) -> VoidedRound:
        if not self.now.is_house:
            self.note("wrong_author", f"The round was voided by {self.now.role} {self.now.actor}.")
        elif self.now.role == "system" and event.author == "timeout":
            deadline = self.deadline if self.phase in self.voided_on_timeout else None
            self.check_timing(event, "timeout", deadline)
        # Only a recovery keeps a seed, and only that of a round which it found open.
        recovered_at = self.now.recovered_at
        interrupted = recovered_at is None or recovered_at > self.first_position
        seed = self._revealed(event.server_seed, may_keep=interrupted and self.now.role == "system")
        if self.followed and self.payouts(seed) is not None:
            self.note("illegal_action", "The round was voided after its result was known.")
        self._compare({seat: ("void", bet.staked) for seat, bet in self.bets.items()})
        currency, would = self.opened.currency, self.would_have_paid(seed)
        return VoidedRound(self.id, currency, event.reason, event.author, would)

    def _revealed(self, server_seed: str | None, may_keep: bool) -> bytes | None:
        if not self.is_shuffled:
            return None
        if server_seed is None:
            if not may_keep:
                self.note("wrong_seed", "The round ended without showing its seed.")
            return None
        seed = committed_seed(server_seed, self.opened.commitment)
        if seed is None:
            self.note("wrong_seed", "The seed shown is not the one that the round committed to.")
            return None
        self.check_cards(seed)
        return seed

    def _compare(self, due: dict[int, tuple[str, int]]) -> None:
        for seat, (outcome, expected) in sorted(due.items()):
            called, paid = self.paid.get(seat, ("nothing", 0))
            if paid != expected:
                detail = f"Seat {seat} was paid {paid} where the rules give {expected}."
                amounts = {"currency": self.opened.currency, "expected": expected, "paid": paid}
                self.note("wrong_payout", detail, seat, **amounts)
            elif called != outcome:
                self.note("wrong_score", f"Seat {seat}'s {outcome} is recorded as {called}.", seat)
