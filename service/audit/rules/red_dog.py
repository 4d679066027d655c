"""Red Dog, from the close of betting to what each seat is owed."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from service.audit.rules import stored as e
from service.audit.rules.cards import DECK, RANK, shuffled, words
from service.audit.rules.findings import Basis, Fault, WouldHavePaid
from service.audit.rules.round import Round
from service.audit.rules.settings import Amount, Duration, Hundred, Settings


class PayTable(Struct):
    spread_1: Hundred
    spread_2: Hundred
    spread_3: Hundred
    spread_4_plus: Hundred
    three_of_a_kind: Hundred


class DogSettings(Settings):
    decks: Annotated[int, Meta(ge=1, le=8)]
    min_bet: Amount
    max_bet: Amount
    pay_table: PayTable
    dealing: Literal["shuffled", "croupier"]
    dealing_ms: Duration


class CardsDealt(e.Event, tag="cards.dealt/1"):
    position: int
    cards: e.Cards


class BetRaised(e.Raise, tag="bet.raised/1"):
    by: Literal["player"]


class BetStood(e.SeatEvent, tag="bet.stood/1"):
    by: e.By


def result(cards: e.Cards, staked: int, pays: PayTable) -> tuple[str, int]:
    low, high = sorted((RANK[cards[0]], RANK[cards[1]]))
    if high - low == 1:
        return "push", staked
    third = RANK[cards[2]]
    if low == high:
        return ("win", staked + staked * pays.three_of_a_kind) if third == low else ("push", staked)
    if not low < third < high:
        return "loss", 0
    narrow = {1: pays.spread_1, 2: pays.spread_2, 3: pays.spread_3}
    return "win", staked + staked * narrow.get(high - low - 1, pays.spread_4_plus)


class RedDogRound(Round[DogSettings]):
    game = "red_dog"
    rules_versions = (1, 2)  # they differ in seating, and not in play
    events = (CardsDealt, BetRaised, BetStood)
    settings_type = DogSettings
    least_players = 1
    voided_on_timeout = ("dealing",)

    cards: e.Cards = ()
    answered: frozenset[int] = frozenset()
    by_seed: e.Cards = ()  # the cards that the seed produces, once it is revealed

    @property
    def bet_limits(self) -> tuple[int, int]:
        return self.settings.min_bet, self.settings.max_bet

    @property
    def is_shuffled(self) -> bool:
        return self.settings.dealing == "shuffled"

    def shown(self) -> list[Any]:
        return list(self.cards)

    @staticmethod
    def shown_in(play: dict[str, Any]) -> list[Any]:
        return list(play["cards"])

    def play(self, event: e.Event) -> None:
        if type(event) is CardsDealt:
            self._deal(event)
        elif type(event) is BetRaised or type(event) is BetStood:
            self._raise_or_stand(event)
        elif type(event) is e.PhaseStarted:
            self._start(event)
        else:
            raise Fault(f"{e.name_of(type(event))} has no place in Red Dog.")

    def check_cards(self, seed: bytes) -> None:
        numbers = words(seed, self.id, 1, self.standing_seeds())
        self.by_seed = shuffled(numbers, DECK * self.settings.decks, 3)
        for number, (dealt, due) in enumerate(zip(self.cards, self.by_seed, strict=False), 1):
            if dealt != due:
                self.note("wrong_card", f"Card {number} was {dealt}, and the seed gives {due}.")

    def payouts(self, seed: bytes | None) -> dict[int, tuple[str, int]] | None:
        if self._awaited():
            return None
        # Where only the third card was swapped, the players chose as they would have anyway.
        cards = self.by_seed if self.by_seed[:2] == self.cards[:2] else self.cards
        pays = self.settings.pay_table
        return {seat: result(cards, bet.staked, pays) for seat, bet in self.bets.items()}

    def would_have_paid(self, seed: bytes | None) -> list[WouldHavePaid]:
        found, pays = [], self.settings.pay_table
        for seat, bet in sorted(self.bets.items()):
            returned = result(self.by_seed, bet.staked, pays)[1] if seed else None
            found.append(WouldHavePaid(seat, bet.player, bet.staked, returned, self._basis(seat)))
        return found

    def _basis(self, seat: int) -> Basis:
        if not self.by_seed:
            return "seed_kept" if self.is_shuffled else "cards_not_dealt"
        if self.phase == "betting":
            return "if_betting_closed"
        return "certain" if seat in self.answered else "if_stood"

    def _awaited(self) -> str | None:
        """What the round needs next: a "card", a "decision", or nothing."""
        cards = self.cards
        if len(cards) != 2:
            return "card" if len(cards) < 2 else None
        gap = abs(RANK[cards[0]] - RANK[cards[1]])
        if gap == 1:
            return None
        return "decision" if gap and len(self.answered) < len(self.bets) else "card"

    def _start(self, event: e.PhaseStarted) -> None:
        due = "raising" if self._awaited() == "decision" else "dealing"
        needless = due == "dealing" and (self.is_shuffled or not self._awaited())
        if event.phase != due or self.phase == due or needless:
            raise Fault("A phase began out of turn.")
        self.phase, settings = due, self.settings
        duration_ms = settings.decision_ms if due == "raising" else settings.dealing_ms
        self.start_clock(event.deadline, duration_ms)

    def _deal(self, event: CardsDealt) -> None:
        if event.position != len(self.cards) + 1 or not event.cards:
            raise Fault("Cards were dealt out of order.")
        if not self.is_shuffled:
            if self.now.role != "croupier":
                self.note("wrong_author", f"A card was entered by {self.now.role}.")
            self.check_timing(event, "croupier", self.deadline)
        for card in event.cards:
            if self._awaited() != "card":
                raise Fault("A card was dealt when none was due.")
            if card not in RANK:
                raise Fault("A card was dealt that no deck holds.", "wrong_card")
            if self.cards.count(card) >= self.settings.decks:
                self.note("wrong_card", "A card was dealt more often than the shoe holds it.")
            self.cards += (card,)
        self.phase, self.deadline = "playing", None

    def _raise_or_stand(self, event: BetRaised | BetStood) -> None:
        number = event.seat
        if self._awaited() != "decision" or number in self.answered:
            raise Fault(f"Seat {number} raised or stood when it had no such choice.")
        self.answered |= {number}
        if event.by == "rule":
            if self.may_add_to_stake(number):
                self.note("early_default", f"Seat {number} was not asked to raise.", number)
        elif self.phase != "raising":
            raise Fault(f"Seat {number} answered before raising began.")
        elif self.seats[number].leaving and isinstance(event, BetRaised):
            self.note("illegal_action", f"Seat {number} raised while it was leaving.", number)
        else:
            self.check_decision(event, event.by)
        if type(event) is BetRaised and not 1 <= event.amount <= self.bets[number].amount:
            self.note("illegal_action", f"A raise of {event.amount} is out of range.", number)
