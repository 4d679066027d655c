"""Red Dog tables for tests."""

from casino.red_dog.moves import LetStand, Raise, Stand
from casino.table.actions import PlaceBet as Bet
from casino.table.actions import Withdraw
from casino.table.commands import EnterCard
from tests.casino.kit import PureTable

__all__ = ["Bet", "LetStand", "Raise", "RedDogTable", "Stand", "Withdraw", "raising", "red_dog"]


class RedDogTable(PureTable):
    def __init__(self, **settings):
        super().__init__("red_dog", **settings)

    def enter(self, cards, position=None):
        """The croupier enters cards, by default each in the next position."""
        events = []
        for card in cards.split():
            next_position = len(self.round.play.cards) + 1 if self.round else 1
            events += self.send(EnterCard(self.number, position or next_position, card))
        return events


class PromptCroupier(RedDogTable):
    """Enters each rigged card as soon as it is due, so one test serves both ways of dealing."""

    def rig(self, cards):
        self._cards = cards.split()

    def _decide(self, command):
        events = super()._decide(command)
        if self.round and self.round.phase == "dealing":
            return events + self.enter(self._cards[len(self.round.play.cards)])
        return events


def red_dog(cards=None, stacks=None, **settings):
    """`cards` are those of the first round. Without them a croupier's are left to the test."""
    kind = PromptCroupier if cards and settings.get("dealing") == "croupier" else RedDogTable
    table = kind(stacks={"ann": 1000} if stacks is None else stacks, **settings)
    if cards:
        table.rig(cards)
    return table


def raising(cards="4h Qs 9c", **settings):
    """Ann and Bob have each bet 100 of 1000, and must raise or stand."""
    table = red_dog(cards, {"ann": 1000, "bob": 1000}, **settings)
    table.play("ann", Bet(100))
    table.play("bob", Bet(100))
    return table
