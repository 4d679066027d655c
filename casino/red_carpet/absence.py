"""Seats that are not asked: those that are away, and those that are leaving."""

from casino.red_carpet.events import SeatAway
from casino.red_carpet.state import CarpetPlay

TIMEOUTS_UNTIL_AWAY = 2


def is_absent(play: CarpetPlay, seat: int) -> bool:
    return play.round.play.players[seat].away or play.table.seats[seat].leaving


def note_timeout(play: CarpetPlay, seat: int) -> None:
    round = play.round
    if round.play.players[seat].timeouts >= TIMEOUTS_UNTIL_AWAY:
        play.record(SeatAway(round.number, seat, round.bets[seat].player))
