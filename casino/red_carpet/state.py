"""The state of a match. It holds no card that is still to be dealt."""

from msgspec import Struct

from casino.cards import Card
from casino.red_carpet.scoring import HAND_SIZE, Combination
from casino.red_carpet.settings import RedCarpetSettings
from casino.table.play import Play
from casino.table.state import Round, Table

BIDDING = "bidding"
SELECTING = "selecting"

LOT_SIZE = 2


class Contestant(Struct, frozen=True):
    score: int = 0
    timeouts: int = 0  # in a row
    away_since: int | None = None  # a version
    points: int = 0
    cards: tuple[Card, ...] = ()
    bought: tuple[Card, ...] = ()
    passed: bool = False
    selection: tuple[Card, ...] | None = None

    @property
    def away(self) -> bool:
        return self.away_since is not None

    @property
    def can_buy(self) -> bool:
        return len(self.cards) < HAND_SIZE and self.points > 0


class Lot(Struct, frozen=True):
    """The cards under the hammer. `high_bid` and `high_bidder` are null before the first bid."""

    cards: tuple[Card, ...]
    high_bid: int | None = None
    high_bidder: int | None = None


class ShownCards(Struct, frozen=True):
    seat: int
    cards: tuple[Card, ...]
    combination: Combination
    points: int


class Showdown(Struct, frozen=True):
    """How one hand ended."""

    number: int
    dealer: int
    shown: tuple[ShownCards, ...]


class Match(Struct, frozen=True):
    players: dict[int, Contestant] = {}  # by rising seat
    hand: int = 0
    dealer: int = 0
    deck: tuple[int, ...] = ()  # positions in the hand's shuffle; a lot stays on top until it ends
    unsold: int = 0  # lots since the last sale
    lot: Lot | None = None
    turn: int | None = None
    showdowns: tuple[Showdown, ...] = ()

    @property
    def between_hands(self) -> bool:
        return len(self.showdowns) == self.hand

    @property
    def clockwise(self) -> list[int]:
        """The seats, starting with the dealer."""
        return starting_with(self.dealer, list(self.players))


CarpetPlay = Play[RedCarpetSettings, Match]
CarpetRound = Round[RedCarpetSettings, Match]
CarpetTable = Table[RedCarpetSettings, Match]


def starting_with(seat: int, seats: list[int]) -> list[int]:
    index = seats.index(seat)
    return seats[index:] + seats[:index]


def pot(round: CarpetRound) -> int:
    return sum(bet.staked for bet in round.bets.values())
