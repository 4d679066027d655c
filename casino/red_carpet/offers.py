"""When Red Carpet's own actions are legal, for a seat with a bet."""

from casino.red_carpet.auction import bid_limits
from casino.red_carpet.moves import ALREADY_SELECTED, NOT_AWAY
from casino.red_carpet.scoring import SHOWN_SIZE
from casino.red_carpet.state import SELECTING, CarpetRound
from casino.refusals import Reason
from casino.table.actions import Offer
from casino.table.reasons import NOT_YOUR_TURN, SEAT_LEAVING
from casino.table.state import Seat


def offer_bid(round: CarpetRound, seat: Seat) -> Offer | Reason:
    if round.play.turn != seat.number:
        return NOT_YOUR_TURN
    return Offer("bid", round.decision, *bid_limits(round, seat.number))


def offer_pass(round: CarpetRound, seat: Seat) -> Offer | Reason:
    return Offer("pass", round.decision) if round.play.turn == seat.number else NOT_YOUR_TURN


def offer_select(round: CarpetRound, seat: Seat) -> Offer | Reason:
    if round.phase != SELECTING:
        return NOT_YOUR_TURN
    if round.play.players[seat.number].selection is not None:
        return ALREADY_SELECTED
    return Offer("select", round.decision, count=SHOWN_SIZE)


def offer_resume(round: CarpetRound, seat: Seat) -> Offer | Reason:
    if seat.leaving:
        return SEAT_LEAVING
    player = round.play.players.get(seat.number)
    if player is None or player.away_since is None:
        return NOT_AWAY
    # Not the round's decision: the others play on, and a return must not go stale with each move.
    return Offer("resume", player.away_since)
