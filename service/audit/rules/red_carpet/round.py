"""Checks a Red Carpet match.

The match is written as a generator, in the order of play. Each `yield` receives the next event,
and a `Fault` is raised if that is not the event which the rules call for.
"""

from collections.abc import Generator
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct, convert

from service.audit.rules import stored as e
from service.audit.rules.cards import below, shuffled, words
from service.audit.rules.findings import Fault, WouldHavePaid
from service.audit.rules.red_carpet import stored as carpet
from service.audit.rules.red_carpet.scoring import SHORT_DECK, best_four, score
from service.audit.rules.round import Round

T = TypeVar("T", bound=e.Event)
Script = Generator[None, e.Event, None]

_PACK = frozenset(SHORT_DECK)


class Hand(Struct):
    """One hand. `deck` holds places in the shuffle, and `seen` the card logged for each place."""

    order: list[int]  # clockwise from the dealer
    version: int
    points: dict[int, int]
    held: dict[int, e.Cards]
    deck: list[int]
    seen: dict[int, str] = {}
    shown: list[carpet.Shown] | None = None

    def buyers(self) -> list[int]:
        return [seat for seat in self.order if len(self.held[seat]) < 8 and self.points[seat] > 0]


class RedCarpetRound(Round[carpet.CarpetSettings]):
    game = "red_carpet"
    rules_versions = (1, 2)  # they differ in seating, and not in play
    events = carpet.EVENTS
    settings_type = carpet.CarpetSettings
    least_players = 2

    def __init__(self, *about: Any) -> None:
        super().__init__(*about)
        self.hands: list[Hand] = []
        self.timeouts: dict[int, int] = {}
        self.winner: int | None = None

    @property
    def bet_limits(self) -> tuple[int, int]:
        return self.settings.stake, self.settings.stake

    @property
    def is_shuffled(self) -> bool:
        return True

    def shown(self) -> list[Any]:
        hands = enumerate(self.hands, 1)
        return [(number, hand.order[0], hand.shown) for number, hand in hands if hand.shown]

    @staticmethod
    def shown_in(play: dict[str, Any]) -> list[Any]:
        return [
            (hand["number"], hand["dealer"], convert(hand["shown"], list[carpet.Shown]))
            for hand in play["showdowns"]
        ]

    def play(self, event: e.Event) -> None:
        if type(event) is carpet.SeatAway or type(event) is carpet.SeatResumed:
            if self.timeouts.get(event.seat, 0) < 2:
                self.note("illegal_action", f"Seat {event.seat} was not away.", event.seat)
            if isinstance(event, carpet.SeatResumed):
                self.check_author(event)
                self.timeouts[event.seat] = 0
        else:
            self._script.send(event)

    def check_cards(self, seed: bytes) -> None:
        client_seeds, seats = self.standing_seeds(), sorted(self.bets)
        if self.hands and self.settings.first_dealer not in seats:
            drawn = seats[below(words(seed, self.id, 0, client_seeds), len(seats))]
            if drawn != self.hands[0].order[0]:
                self.note("wrong_card", f"The lot made seat {drawn} the first dealer.")
        for number, hand in enumerate(self.hands, 1):
            deck = shuffled(words(seed, self.id, number, client_seeds), SHORT_DECK, 32)
            for place, card in hand.seen.items():
                if card != deck[place]:
                    which = f"Card {place + 1} of hand {number}"
                    self.note(
                        "wrong_card", f"{which} was {card}, and the seed gives {deck[place]}."
                    )

    def payouts(self, seed: bytes | None) -> dict[int, tuple[str, int]] | None:
        if self.winner is None:
            return None
        pot = sum(bet.staked for bet in self.bets.values())
        prize = pot - pot * self.settings.rake_bps // 10_000
        return {seat: ("win", prize) if seat == self.winner else ("loss", 0) for seat in self.bets}

    def would_have_paid(self, seed: bytes | None) -> list[WouldHavePaid]:
        return [
            WouldHavePaid(seat, bet.player, bet.staked, None, "match_unfinished")
            for seat, bet in sorted(self.bets.items())
        ]

    @cached_property
    def _script(self) -> Script:
        script = self._match()
        next(script)
        return script

    def _match(self) -> Script:
        totals = dict.fromkeys(self.bets, 0)
        while self.winner is None:
            hand = yield from self._deal()
            unsold = 0
            while hand.buyers() and 2 * unsold < len(hand.deck):
                unsold = 0 if (yield from self._lot(hand)) else unsold + 1
            while short := [seat for seat in hand.order if len(hand.held[seat]) < 8]:
                yield from self._give(hand, short, "fill")
            self._begin((yield), "selecting", self.settings.decision_ms)
            for seat, points in (yield from self._showdown(hand)).items():
                totals[seat] += points
            best = max(totals.values())
            leaders = [seat for seat in totals if totals[seat] == best]
            if best >= self.settings.target_score and len(leaders) == 1:
                self.winner = leaders[0]
        yield
        raise Fault("Play went on after the match was won.")

    def _deal(self) -> Generator[None, e.Event, Hand]:
        settings, seats, event = self.settings, sorted(self.bets), (yield)
        if self.hands and isinstance(event, carpet.HandScheduled):
            self.start_clock(event.deadline, 0)
            event = yield
        started = _expect(event, carpet.HandStarted)
        dealer = settings.first_dealer if settings.first_dealer in seats else started.dealer
        dealer = self.hands[-1].order[1] if self.hands else dealer
        due = (len(self.hands) + 1, dealer, seats, settings.bidding_points)
        if (started.hand, started.dealer, started.seats, started.points) != due:
            raise Fault("A hand began with the wrong number, dealer, seats or points.")
        if started.dealer not in seats:
            raise Fault("The dealer is not in the match.")
        points, held = dict.fromkeys(seats, started.points), dict.fromkeys(seats, ())
        order = _clockwise_from(started.dealer, seats)
        hand = Hand(order, self.now.version, points, dict(held), list(range(32)))
        self.hands.append(hand)
        yield from self._give(hand, order, "deal")
        self._begin((yield), "bidding", self._turn_ms(hand))
        return hand

    def _give(self, hand: Hand, seats: list[int], source: str) -> Script:
        for seat in seats:
            given = _expect((yield), carpet.CardsReceived)
            if (given.seat, given.source, given.count) != (seat, source, 2):
                raise Fault(f"Seat {seat} was due the next two cards.")
            self._take(hand, given.cards)
            hand.held[seat] += given.cards

    def _take(self, hand: Hand, cards: e.Cards) -> list[int]:
        if len(cards) != 2 or not _PACK.issuperset(cards):
            raise Fault("What was dealt is not two cards of the deck.", "wrong_card")
        places, hand.deck = hand.deck[:2], hand.deck[2:]
        for place, card in zip(places, cards, strict=True):
            if hand.seen.setdefault(place, card) != card:
                self.note("wrong_card", "A card changed while it lay under the deck.")
        return places

    def _lot(self, hand: Hand) -> Generator[None, e.Event, bool]:
        """Checks the auction of one lot, and returns whether it was sold."""
        cards = _expect((yield), carpet.LotShown).cards
        places, waiting = self._take(hand, cards), hand.buyers()
        if self.settings.bidding == "dealer_last":
            waiting.reverse()
        high, leader = 0, None
        while waiting:
            event = yield
            if type(event) is carpet.BidPassed and event.seat in waiting and event.by == "rule":
                if hand.points[event.seat] > high:
                    self._default_by_rule(event.seat)
                waiting.remove(event.seat)
                continue
            seat = waiting.pop(0)
            if bid := (yield from self._turn(hand, event, seat, high)):
                waiting += [] if leader is None else [leader]
                high, leader = bid, seat
        if leader is None:
            if _expect((yield), carpet.LotUnsold).cards != cards:
                raise Fault("Another lot than the one shown went unsold.", "wrong_card")
            hand.deck += places
            return False
        sold = _expect((yield), carpet.LotSold)
        if (sold.seat, sold.cards, sold.points) != (leader, cards, high):
            raise Fault(f"The lot was due to seat {leader} for {high}.")
        hand.held[leader] += cards
        hand.points[leader] -= high
        return True

    def _turn(
        self, hand: Hand, event: e.Event, seat: int, high: int
    ) -> Generator[None, e.Event, int]:
        """Checks one turn, and returns the seat's bid, or 0 for a pass."""
        asked, most = _expect(event, carpet.TurnStarted), hand.points[seat]
        least = high + 1 if high else min(self.settings.opening_bid, most)
        if (asked.seat, asked.min, asked.max) != (seat, least, most) or least > most:
            raise Fault(f"Seat {asked.seat} was asked out of turn, or for the wrong bids.")
        self.start_clock(asked.deadline, self._turn_ms(hand))
        move = yield
        if not isinstance(move, (carpet.BidPlaced, carpet.BidPassed)) or move.seat != seat:
            raise Fault(f"It was seat {seat}'s turn to bid or pass.")
        self._decide(move)
        if isinstance(move, carpet.BidPassed):
            return 0
        if not least <= move.points <= most:
            raise Fault(f"Seat {seat} bid {move.points}, outside {least} to {most}.")
        return move.points

    def _showdown(self, hand: Hand) -> Generator[None, e.Event, dict[int, int]]:
        any_red = self.settings.red_carpet == "any_red_two_pair"
        chosen: dict[int, e.Cards] = {}
        while len(chosen) < len(hand.order):
            event = _expect((yield), carpet.CardsSelected)
            seat, four, held = event.seat, set(event.cards), hand.held[event.seat]
            if seat in chosen or len(event.cards) != 4 or len(four.intersection(held)) != 4:
                raise Fault(f"Seat {seat} did not select four of its own cards, once.")
            self._decide(event)
            if event.by != "player" and four != set(best_four(held, any_red)):
                self.note("wrong_score", f"Seat {seat}'s default was not its best four.", seat)
            chosen[seat] = event.cards
        shown = _expect((yield), carpet.HandShown)
        hand.shown, number = shown.shown, len(self.hands)
        laid = [(each.seat, each.cards) for each in shown.shown]
        if shown.hand != number or laid != sorted(chosen.items()):
            raise Fault(f"Hand {number} did not show the cards selected.", "wrong_card")
        scores = {seat: score(four, any_red) for seat, four in chosen.items()}
        for each in shown.shown:
            if (each.combination, each.points) != (due := scores[each.seat]):
                detail = f"Hand {number} gave {each.points} for a {due[0]} worth {due[1]}."
                self.note("wrong_score", detail, each.seat)
        return {seat: points for seat, (_, points) in scores.items()}

    def _decide(self, event: carpet.BidPlaced | carpet.BidPassed | carpet.CardsSelected) -> None:
        if event.by == "rule":
            self._default_by_rule(event.seat)
            return
        self.check_decision(event, event.by)
        missed = self.timeouts.get(event.seat, 0)
        self.timeouts[event.seat] = missed + 1 if event.by == "timeout" else 0

    def _default_by_rule(self, seat: int) -> None:
        if self.timeouts.get(seat, 0) < 2 and not self.seats[seat].leaving:
            self.note("early_default", f"Seat {seat} was given a default without its turn.", seat)

    def _begin(self, event: e.Event, phase: str, duration_ms: int) -> None:
        started = _expect(event, e.PhaseStarted)
        if started.phase != phase:
            raise Fault(f"The {phase} phase was due.")
        self.phase = phase
        self.start_clock(started.deadline, duration_ms)

    def _turn_ms(self, hand: Hand) -> int:
        after_showdown = len(self.hands) > 1 and hand.version == self.now.version
        return self.settings.decision_ms + (self.settings.result_ms if after_showdown else 0)


def _expect(event: e.Event, event_type: type[T]) -> T:
    if not isinstance(event, event_type):
        raise Fault(f"{e.name_of(type(event))} came where {e.name_of(event_type)} was due.")
    return event


def _clockwise_from(seat: int, ring: list[int]) -> list[int]:
    return ring[ring.index(seat) :] + ring[: ring.index(seat)]
