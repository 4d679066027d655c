"""Who a caller is."""

from msgspec import Struct

from casino.event import Viewer
from events.commit import Actor

OPERATOR = frozenset({"operator"})
AUDITOR = frozenset({"auditor"})
SUPPORT = frozenset({"support"})
CROUPIER = frozenset({"croupier"})
PLAYER = frozenset({"player"})

STAFF = OPERATOR | AUDITOR | SUPPORT
KEY_ROLES = STAFF | CROUPIER
ALL_ROLES = KEY_ROLES | PLAYER


class Caller(Struct, frozen=True):
    """`id` is a player's id or a key's name. `credential` is the session's or the key's id."""

    role: str
    id: str
    credential: str

    @property
    def player(self) -> str | None:
        return self.id if self.role == "player" else None

    @property
    def actor(self) -> Actor:
        return Actor(self.role, self.id, self.credential)

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.player, self.role in STAFF)
