"""The course of a match, from the close of betting to the payout.

One commit holds at most one showdown. While anybody is present, the next hand stops at their turn
on its first lot. When nobody is, it is left to an immediate deadline.
"""

from casino.red_carpet import auction, deck, showdown
from casino.red_carpet.absence import is_absent, note_timeout
from casino.red_carpet.events import HandScheduled
from casino.red_carpet.state import BIDDING, SELECTING, CarpetPlay


def start_hand(play: CarpetPlay) -> None:
    settings = play.round.settings
    first_turn_ms = settings.decision_ms + (settings.result_ms if play.round.play.hand else 0)
    deck.deal(play)
    play.start_phase(BIDDING, first_turn_ms)
    _play_hand(play, first_turn_ms)


def advance(play: CarpetPlay) -> None:
    """After a move, a return or a departure: go on until a player is needed."""
    if not play.round.play.between_hands:
        _play_hand(play, play.round.settings.decision_ms)
    elif _anybody_present(play):
        start_hand(play)


def expire(play: CarpetPlay) -> None:
    match = play.round.play
    if match.between_hands:
        start_hand(play)
        return
    if match.turn is not None:
        auction.pass_lot(play, match.turn, "timeout")
        note_timeout(play, match.turn)
    else:
        for seat in showdown.undecided(play.round):
            showdown.select_best(play, seat, "timeout")
            note_timeout(play, seat)
    advance(play)


def _play_hand(play: CarpetPlay, turn_ms: int) -> None:
    if play.round.phase == BIDDING:
        auction.run(play, turn_ms)
        if play.round.play.turn is not None:
            return
        deck.fill(play)
        play.start_phase(SELECTING, play.round.settings.decision_ms)
    for seat in showdown.undecided(play.round):
        if is_absent(play, seat):
            showdown.select_best(play, seat, "rule")
    if not showdown.undecided(play.round):
        _end_hand(play)


def _end_hand(play: CarpetPlay) -> None:
    showdown.show(play)
    round = play.round
    if (winner := showdown.winner(round)) is not None:
        showdown.pay(play, winner)
    elif _anybody_present(play):
        start_hand(play)
    else:
        play.record(HandScheduled(round.number, round.play.hand + 1, play.at.time))


def _anybody_present(play: CarpetPlay) -> bool:
    return not all(is_absent(play, seat) for seat in play.round.bets)
