"""Selecting, showing and, when a match is won, paying."""

from casino.cards import Card
from casino.event import By
from casino.red_carpet.events import CardsSelected, HandShown
from casino.red_carpet.moves import CARD_NOT_HELD
from casino.red_carpet.scoring import SHOWN_SIZE, best_four, require_distinct, score
from casino.red_carpet.state import CarpetPlay, CarpetRound, ShownCards, pot
from casino.refusals import INVALID_VALUE, Refusal
from casino.table import rounds
from casino.table.state import Payout


def undecided(round: CarpetRound) -> list[int]:
    return [seat for seat, player in round.play.players.items() if player.selection is None]


def select(play: CarpetPlay, seat: int, cards: tuple[Card, ...]) -> None:
    """A refusal never names a card, since others may read it."""
    round = play.round
    if len(cards) != SHOWN_SIZE:
        raise Refusal(INVALID_VALUE, f"Must be {SHOWN_SIZE} cards.", "/cards")
    require_distinct(cards)
    if not set(cards) <= set(round.play.players[seat].cards):
        raise Refusal(CARD_NOT_HELD)
    play.record(CardsSelected(round.number, seat, round.bets[seat].player, cards, "player"))


def select_best(play: CarpetPlay, seat: int, by: By) -> None:
    round = play.round
    best = best_four(round.play.players[seat].cards, round.settings.red_carpet)
    play.record(CardsSelected(round.number, seat, round.bets[seat].player, best.cards, by))


def show(play: CarpetPlay) -> None:
    round, shown = play.round, []
    for seat, player in round.play.players.items():
        assert player.selection is not None
        scored = score(player.selection, round.settings.red_carpet)
        shown.append(ShownCards(seat, scored.cards, scored.combination, scored.points))
    play.record(HandShown(round.number, round.play.hand, tuple(shown)))


def winner(round: CarpetRound) -> int | None:
    """The sole leader, once at or past the target."""
    players = round.play.players
    best = max(player.score for player in players.values())
    leaders = [seat for seat, player in players.items() if player.score == best]
    return leaders[0] if best >= round.settings.target_score and len(leaders) == 1 else None


def pay(play: CarpetPlay, winner: int) -> None:
    round = play.round
    prize = pot(round) - round.settings.rake(pot(round))
    losses = dict.fromkeys(round.bets, Payout("loss", 0))
    rounds.settle(play, losses | {winner: Payout("win", prize)})
