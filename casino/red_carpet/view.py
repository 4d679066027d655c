"""How a match is shown. Only `you` holds cards that have not been face up."""

from typing import Any

from msgspec import Struct

from casino.cards import Card
from casino.red_carpet.state import CarpetRound, Contestant, Lot, Showdown, pot
from casino.table.shapes import BetView, RoundRecord, RoundView, You


class RedCarpetPlayer(Struct, frozen=True):
    """`points` are the bidding points left. `bought` is the cards won at this hand's auction."""

    seat: int
    score: int
    points: int
    card_count: int
    bought: tuple[Card, ...]
    passed: bool
    selected: bool
    away: bool


class RedCarpetRound(RoundView, frozen=True):
    """`dealer` and `turn` are seats. During betting there is no hand, dealer or player yet."""

    bets: list[BetView]
    pot: int
    hand: int | None
    dealer: int | None
    turn: int | None
    lot: Lot | None
    last_hand: Showdown | None
    players: list[RedCarpetPlayer]


class SeatScore(Struct, frozen=True):
    seat: int
    score: int


class RedCarpetRecord(RoundRecord, frozen=True):
    """`hands` are those that reached a showdown. `rake` is 0 unless the match is settled."""

    hands: tuple[Showdown, ...]
    scores: list[SeatScore]
    pot: int
    rake: int


class RedCarpetYou(You, frozen=True):
    cards: tuple[Card, ...]
    selection: tuple[Card, ...] | None


def round_view(round: CarpetRound) -> dict[str, Any]:
    match = round.play
    return {
        "bets": [BetView(seat, bet.amount) for seat, bet in round.bets.items()],
        "pot": pot(round),
        "hand": match.hand or None,
        "dealer": match.dealer or None,
        "turn": match.turn,
        "lot": match.lot,
        "last_hand": match.showdowns[-1] if match.showdowns else None,
        "players": [_player(seat, player) for seat, player in match.players.items()],
    }


def record(round: CarpetRound) -> dict[str, Any]:
    returned = sum(payout.returned for payout in round.payouts.values())
    return {
        "hands": round.play.showdowns,
        "scores": [SeatScore(seat, player.score) for seat, player in round.play.players.items()],
        "pot": pot(round),
        "rake": pot(round) - returned if round.status == "settled" else 0,
    }


def you(round: CarpetRound | None, seat: int) -> dict[str, Any]:
    players = round.play.players if round else {}
    player = players.get(seat, Contestant())
    return {"cards": player.cards, "selection": player.selection}


def _player(seat: int, player: Contestant) -> RedCarpetPlayer:
    return RedCarpetPlayer(
        seat=seat,
        score=player.score,
        points=player.points,
        card_count=len(player.cards),
        bought=player.bought,
        passed=player.passed,
        selected=player.selection is not None,
        away=player.away,
    )
