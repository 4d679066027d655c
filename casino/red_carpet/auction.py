"""One hand's auction, lot after lot."""

from casino.event import By
from casino.red_carpet import deck
from casino.red_carpet import events as e
from casino.red_carpet.absence import is_absent
from casino.red_carpet.state import LOT_SIZE, CarpetPlay, CarpetRound, Lot, Match, starting_with


def run(play: CarpetPlay, turn_ms: int) -> None:
    """Go on until a seat has the turn, or the auction is over."""
    while True:
        round, match = play.round, play.round.play
        if match.lot is None:
            if _is_over(match):
                return
            play.record(e.LotShown(round.number, deck.top_cards(play)))
        elif not (challengers := _challengers(round, match.lot)):
            _close(play, match.lot)
        elif is_absent(play, challengers[0]):
            pass_lot(play, challengers[0], "rule")
        else:
            if match.turn is None:
                _ask(play, challengers[0], turn_ms)
            return


def bid_limits(round: CarpetRound, seat: int) -> tuple[int, int]:
    lot, points = round.play.lot, round.play.players[seat].points
    if lot and lot.high_bid is not None:
        return lot.high_bid + 1, points
    return min(round.settings.opening_bid, points), points


def bid(play: CarpetPlay, seat: int, points: int) -> None:
    round = play.round
    play.record(e.BidPlaced(round.number, seat, round.bets[seat].player, points, "player"))
    match = play.round.play
    assert match.lot is not None
    for challenger in _challengers(play.round, match.lot):
        if match.players[challenger].points <= points:
            pass_lot(play, challenger, "rule")


def pass_lot(play: CarpetPlay, seat: int, by: By) -> None:
    play.record(e.BidPassed(play.round.number, seat, play.round.bets[seat].player, by))


def _is_over(match: Match) -> bool:
    nobody_can_buy = not any(player.can_buy for player in match.players.values())
    return nobody_can_buy or match.unsold * LOT_SIZE >= len(match.deck)


def _challengers(round: CarpetRound, lot: Lot) -> list[int]:
    """Who may still take the lot from the high bidder, in the order of their turns."""
    players, order = round.play.players, round.play.clockwise
    if round.settings.bidding == "dealer_last":
        order.reverse()
    if lot.high_bidder is not None:
        order = starting_with(lot.high_bidder, order)[1:]
    return [seat for seat in order if players[seat].can_buy and not players[seat].passed]


def _ask(play: CarpetPlay, seat: int, turn_ms: int) -> None:
    round, deadline = play.round, play.at.time + turn_ms
    least, most = bid_limits(round, seat)
    play.record(e.TurnStarted(round.number, seat, round.bets[seat].player, least, most, deadline))


def _close(play: CarpetPlay, lot: Lot) -> None:
    round, seat = play.round, lot.high_bidder
    if seat is None or lot.high_bid is None:
        play.record(e.LotUnsold(round.number, lot.cards))
    else:
        play.record(e.LotSold(round.number, seat, round.bets[seat].player, lot.cards, lot.high_bid))
