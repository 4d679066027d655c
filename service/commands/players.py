"""Loading a player, for a command or a route."""

from casino.player.state import Player
from casino.player.wallet import PLAYER_NOT_FOUND
from casino.refusals import Refusal
from service.commands.aggregate_types import PLAYERS
from service.commands.handler import CommandHandler
from service.commands.unit_of_work import UnitOfWork


def existing_player(work: UnitOfWork, id: str) -> Player:
    player = work.state(PLAYERS, id)
    if player is None:
        raise Refusal(PLAYER_NOT_FOUND)
    return player


def read_player(handler: CommandHandler, id: str) -> Player:
    """Loads a player outside any command, or refuses an unknown id."""
    return handler.read(lambda work: existing_player(work, id))


def player_time(work: UnitOfWork, id: str) -> int:
    """The time that the player's next commit will have."""
    return work.next_stamp(PLAYERS, id)[1]
