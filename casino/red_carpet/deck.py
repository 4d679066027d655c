"""Dealing. The deck is worked out from the seed each time, so the log never holds its order."""

from casino.cards import Card
from casino.red_carpet.events import CardsReceived, HandStarted, Source
from casino.red_carpet.scoring import HAND_SIZE, PACK
from casino.red_carpet.state import LOT_SIZE, CarpetPlay


def top_cards(play: CarpetPlay) -> tuple[Card, ...]:
    match = play.round.play
    positions = match.deck[:LOT_SIZE]
    shuffled = play.draws(match.hand).shuffle(PACK, max(positions) + 1)
    return tuple(shuffled[position] for position in positions)


def deal(play: CarpetPlay) -> None:
    round = play.round
    hand, points = round.play.hand + 1, round.settings.bidding_points
    play.record(HandStarted(round.number, hand, _next_dealer(play), tuple(round.bets), points))
    for seat in play.round.play.clockwise:
        _give(play, seat, "deal")


def fill(play: CarpetPlay) -> None:
    """Round and round from the dealer, until every hand is full."""
    while short := _short_hands(play):
        for seat in short:
            _give(play, seat, "fill")


def _short_hands(play: CarpetPlay) -> list[int]:
    match = play.round.play
    return [seat for seat in match.clockwise if len(match.players[seat].cards) < HAND_SIZE]


def _give(play: CarpetPlay, seat: int, source: Source) -> None:
    round, cards = play.round, top_cards(play)
    player = round.bets[seat].player
    play.record(CardsReceived(round.number, seat, player, source, len(cards), cards))


def _next_dealer(play: CarpetPlay) -> int:
    round = play.round
    if round.play.hand:
        return round.play.clockwise[1]
    seats, chosen = list(round.bets), round.settings.first_dealer
    if chosen is not None and chosen in seats:
        return chosen
    return seats[play.draws(hand=0).below(len(seats))]
