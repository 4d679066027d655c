"""The games that a table can run. A new game is its own folder and one line here."""

from typing import Any

from casino.red_carpet.game import RedCarpet
from casino.red_dog.game import RedDog
from casino.table.game import Game

_ALL: list[Game[Any, Any]] = [
    RedDog(),
    RedCarpet(),
]
GAMES = {game.name: game for game in _ALL}
