"""What can happen in a match."""

from typing import Literal

from casino.cards import Card
from casino.event import By, Moment, Own, Public
from casino.red_carpet.state import ShownCards
from casino.table.events import SeatEvent, TableEvent

Source = Literal["deal", "fill"]


class HandStarted(TableEvent, frozen=True, tag="hand.started/1"):
    """The deck is shuffled, and each of `seats` has `points` to bid with."""

    hand: Public[int]
    dealer: Public[int]
    seats: Public[tuple[int, ...]]
    points: Public[int]


class CardsReceived(SeatEvent, frozen=True, tag="cards.received/1"):
    """Face down from the top of the deck: a hand's first cards, or a fill after the auction."""

    source: Public[Source]
    count: Public[int]
    cards: Own[tuple[Card, ...]]


class LotShown(TableEvent, frozen=True, tag="lot.shown/1"):
    cards: Public[tuple[Card, ...]]


class TurnStarted(SeatEvent, frozen=True, tag="turn.started/1"):
    """The seat is asked to bid from `min` to `max`, or pass."""

    min: Public[int]
    max: Public[int]
    deadline: Public[Moment[int]]


class BidPlaced(SeatEvent, frozen=True, tag="bid.placed/1"):
    points: Public[int]
    by: Public[By]


class BidPassed(SeatEvent, frozen=True, tag="bid.passed/1"):
    """By `rule` for a seat that cannot outbid, is away or is leaving."""

    by: Public[By]


class LotSold(SeatEvent, frozen=True, tag="lot.sold/1"):
    cards: Public[tuple[Card, ...]]
    points: Public[int]


class LotUnsold(TableEvent, frozen=True, tag="lot.unsold/1"):
    """The cards go under the deck, in the same order."""

    cards: Public[tuple[Card, ...]]


class CardsSelected(SeatEvent, frozen=True, tag="cards.selected/1"):
    cards: Own[tuple[Card, ...]]
    by: Public[By]


class HandShown(TableEvent, frozen=True, tag="hand.shown/1"):
    """The showdown. Each seat's `points` are added to its score."""

    hand: Public[int]
    shown: Public[tuple[ShownCards, ...]]


class HandScheduled(TableEvent, frozen=True, tag="hand.scheduled/1"):
    """Nobody is left to ask, so the next hand is due at once, in a commit of its own."""

    hand: Public[int]
    deadline: Public[Moment[int]]


class SeatAway(SeatEvent, frozen=True, tag="seat.away/1"):
    """After two timeouts in a row, the seat takes its defaults without being asked."""


class SeatResumed(SeatEvent, frozen=True, tag="seat.resumed/1"):
    by: Public[By]


MATCH_EVENTS: tuple[type[TableEvent], ...] = (
    HandStarted,
    CardsReceived,
    LotShown,
    TurnStarted,
    BidPlaced,
    BidPassed,
    LotSold,
    LotUnsold,
    CardsSelected,
    HandShown,
    HandScheduled,
    SeatAway,
    SeatResumed,
)
