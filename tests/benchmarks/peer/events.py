"""A table's events, and how each changes it. They match Redfelt's one for one."""

from typing import ClassVar

from eventsourcing.domain import AggregateEvent


class TableEvent(AggregateEvent):
    """`step` counts commands, as the API's `version` does; the library counts events."""

    type: ClassVar[str]
    public: ClassVar[tuple[str, ...]]

    step: int
    time: int
    round: int | None


class SeatEvent(TableEvent):
    seat: int
    player: str


class Movement(SeatEvent):
    postings: list[tuple[str, str, int]]


class SeatTaken(SeatEvent):
    type, public = "seat.taken", ("seat", "name")
    name: str

    def apply(self, table):
        table.seats[self.seat] = {"player": self.player, "name": self.name, "stack": 0}


class BoughtIn(Movement):
    type, public = "seat.bought_in", ("seat", "amount")
    amount: int

    def apply(self, table):
        table.seats[self.seat]["stack"] += self.amount
        table.step = self.step


class RoundOpened(TableEvent):
    type, public = "round.opened", ("game", "rules_version", "currency", "settings", "commitment")
    game: str
    rules_version: int
    currency: str
    settings: dict
    commitment: str
    sealed_seed: str
    stacks: list[tuple[int, str, int]]

    def apply(self, table):
        table.step = self.step
        table.round = {
            "number": self.round,
            "phase": "betting",
            "decision": self.step,
            "opened_at": self.time,
            "deadline": None,
            "commitment": self.commitment,
            "sealed_seed": self.sealed_seed,
            "bets": {},
            "cards": [],
        }


class BetPlaced(Movement):
    type, public = "bet.placed", ("seat", "amount", "by", "client_seed")
    amount: int
    by: str
    client_seed: str | None

    def apply(self, table):
        table.seats[self.seat]["stack"] += table.staked(self.seat) - self.amount
        table.step = self.step
        table.round["bets"][self.seat] = {
            "player": self.player,
            "amount": self.amount,
            "client_seed": self.client_seed,
            "raised": 0,
            "answered": False,
        }


class BetWithdrawn(Movement):
    type, public = "bet.withdrawn", ("seat", "amount", "by")
    amount: int
    by: str

    def apply(self, table):
        table.seats[self.seat]["stack"] += self.amount
        table.step = self.step
        del table.round["bets"][self.seat]


class BettingTimed(TableEvent):
    type, public = "betting.timed", ("deadline", "waiting_until")
    deadline: int | None
    waiting_until: int | None

    def apply(self, table):
        table.round["deadline"] = self.deadline


class BettingClosed(TableEvent):
    type, public = "betting.closed", ("client_seeds", "by")
    client_seeds: list[str]
    by: str

    def apply(self, table):
        table.round.update(client_seeds=self.client_seeds, deadline=None)


class CardsDealt(TableEvent):
    type, public = "cards.dealt", ("position", "cards")
    position: int
    cards: list[str]

    def apply(self, table):
        table.round["cards"] = table.round["cards"] + self.cards


class PhaseStarted(TableEvent):
    type, public = "phase.started", ("phase", "deadline")
    phase: str
    deadline: int

    def apply(self, table):
        table.round.update(phase=self.phase, deadline=self.deadline, decision=self.step)


class BetRaised(Movement):
    type, public = "bet.raised", ("seat", "amount", "by")
    amount: int
    by: str

    def apply(self, table):
        table.seats[self.seat]["stack"] -= self.amount
        table.round["bets"][self.seat].update(raised=self.amount, answered=True)
        table.step = self.step


class BetStood(SeatEvent):
    type, public = "bet.stood", ("seat", "by")
    by: str

    def apply(self, table):
        table.round["bets"][self.seat]["answered"] = True
        table.step = self.step


class PayoutMade(Movement):
    type, public = "payout.made", ("seat", "outcome", "staked", "returned")
    outcome: str
    staked: int
    returned: int

    def apply(self, table):
        table.seats[self.seat]["stack"] += self.returned
        table.round["bets"][self.seat].update(outcome=self.outcome, returned=self.returned)


class RoundSettled(TableEvent):
    type, public = "round.settled", ("server_seed",)
    server_seed: str

    def apply(self, table):
        table.last_round = table.round | {"ended_at": self.time, "server_seed": self.server_seed}
