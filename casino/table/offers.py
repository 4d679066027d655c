"""The one place that says which actions are legal, for the view and for `decide` alike."""

from casino.refusals import Reason
from casino.table import betting
from casino.table.actions import Action, Offer, PlaceBet, Withdraw
from casino.table.game import Game
from casino.table.reasons import WRONG_GAME
from casino.table.settings import S
from casino.table.state import P, Seat, Table

TABLE_ACTIONS: tuple[type[Action], ...] = (PlaceBet, Withdraw)


def offer(game: Game[S, P], table: Table[S, P], seat: Seat, action: type[Action]) -> Offer | Reason:
    if action is PlaceBet:
        return betting.offer_bet(game, table, seat)
    if action is Withdraw:
        return betting.offer_withdraw(table, seat)
    return game.offer(table, seat, action) if action in game.actions else WRONG_GAME


def offers(game: Game[S, P], table: Table[S, P], seat: Seat) -> list[Offer]:
    if table.round is None:
        return []
    answers = [betting.offer_bet(game, table, seat), betting.offer_withdraw(table, seat)]
    answers += [game.offer(table, seat, action) for action in game.actions]
    return [answer for answer in answers if isinstance(answer, Offer)]
