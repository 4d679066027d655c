"""Wallets and sessions."""

from uuid import NAMESPACE_URL, uuid5

from eventsourcing.domain import Aggregate, event

from tests.benchmarks.peer.table import Refused


class Wallet(Aggregate):
    def __init__(self, player):
        self.player, self.available = player, {}

    @staticmethod
    def create_id(player):
        return uuid5(NAMESPACE_URL, f"/wallets/{player}")

    @event("Deposited")
    def deposit(self, reference, currency, amount, time):
        self.available[currency] = self.available.get(currency, 0) + amount

    def require(self, currency, amount):
        if self.available.get(currency, 0) < amount:
            raise Refused("insufficient_funds")

    @event("BoughtIn")
    def buy_in(self, table, currency, amount):
        self.available[currency] -= amount


class Session(Aggregate):
    def __init__(self, digest, player, name):
        self.digest, self.player, self.name = digest, player, name

    @staticmethod
    def create_id(digest):
        return uuid5(NAMESPACE_URL, f"/sessions/{digest}")
