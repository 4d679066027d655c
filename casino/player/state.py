"""A player's state, and how events change it."""

from msgspec import Struct
from msgspec.structs import replace

from casino import postings
from casino.player import events as e
from casino.times import Stamp


class Session(Struct, frozen=True):
    digest: str
    expires_at: int


class Player(Struct, frozen=True):
    id: str
    name: str | None = None
    wallets: dict[str, int] = {}  # by currency
    tables: dict[str, int] = {}  # the sum of the buy-ins at each table where they sit
    sessions: dict[str, Session] = {}  # oldest first

    def available(self, currency: str) -> int:
        return self.wallets.get(currency, 0)


def evolve(player: Player | None, event: e.PlayerEvent, at: Stamp) -> Player:
    player = player or Player(event.player)
    match event:
        case e.Transaction():
            gain = postings.change(event.postings, postings.wallet(player.id))
            return _credit(player, event.currency, gain)
        case e.WalletBoughtIn():
            bought = player.tables.get(event.table, 0) + event.amount
            player = replace(player, tables={**player.tables, event.table: bought})
            return _credit(player, event.currency, -event.amount)
        case e.WalletCashedOut():
            tables = {table: sum for table, sum in player.tables.items() if table != event.table}
            return _credit(replace(player, tables=tables), event.currency, event.amount)
        case e.SessionOpened():
            sessions = {
                id: session
                for id, session in player.sessions.items()
                if session.expires_at > at.time and id not in event.displaced
            }
            sessions[event.session] = Session(event.digest, event.expires_at)
            return replace(player, name=event.name or player.name, sessions=sessions)
        case e.SessionsRevoked():
            return replace(player, sessions={})
    return player


def _credit(player: Player, currency: str, amount: int) -> Player:
    wallets = {**player.wallets, currency: player.available(currency) + amount}
    return replace(player, wallets=wallets)
