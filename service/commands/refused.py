"""Refused actions, kept for support. They are outside the log: a refusal changes nothing."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from casino.player.transfer import WalletResponse
from casino.times import DAY_MS
from events.store import Store

KEPT_MS = 30 * DAY_MS
PER_PLAYER_AND_ROUND = 20
ROUNDS_PER_PLAYER = 1000  # that can be found by the player's id alone


class RefusedAction(Struct, frozen=True, omit_defaults=True):
    """`version` is the table's when the action was refused."""

    player: str
    session: str | None
    request_id: str
    time: int
    version: int
    action: dict[str, Any]
    code: str
    detail: str
    wallet: WalletResponse | None = None  # if the operator's wallet was called


class RefusedActions:
    """A hash for each round holds `#PLAYER`, a count, and a ring of slots named `PLAYER:N`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def keep(self, table: str, round: int, refused: RefusedAction) -> None:
        """Stores a refused action. The newest stay, so early mistakes hide no late raise."""
        key = self._key(table, round)
        counting = self._store.redis.pipeline()  # a transaction, so the key never lacks its expiry
        counting.hincrby(key, f"#{refused.player}")
        counting.pexpire(key, KEPT_MS)
        index = self._index(refused.player)
        counting.zadd(index, {f"{table}/{round}": refused.time})
        counting.zremrangebyrank(index, 0, -ROUNDS_PER_PLAYER - 1)
        counting.pexpire(index, KEPT_MS)
        count, *_ = counting.execute()
        slot = f"{refused.player}:{count % PER_PLAYER_AND_ROUND}"
        self._store.call("HSET", key, slot, msgspec.json.encode((count, refused)))

    def of_round(self, table: str, round: int, player: str | None = None) -> list[RefusedAction]:
        """Oldest first."""
        found = [
            msgspec.json.decode(stored, type=tuple[int, RefusedAction])
            for slot, stored in self._store.call("HGETALL", self._key(table, round)).items()
            if not slot.startswith(b"#")
        ]
        found.sort(key=lambda pair: (pair[1].time, pair[1].player, pair[0]))
        return [refused for _, refused in found if player in (None, refused.player)]

    def counts(self, rounds: Sequence[tuple[str, int]]) -> list[dict[str, int]]:
        """For each table and round number, how many actions of each player were refused."""
        reading = self._store.redis.pipeline(transaction=False)
        for table, round in rounds:
            reading.hgetall(self._key(table, round))
        return [
            {slot[1:].decode(): int(n) for slot, n in slots.items() if slot.startswith(b"#")}
            for slots in reading.execute()
        ]

    def rounds_of(self, player: str) -> list[tuple[str, int, int]]:
        """The table, number and time of a player's last refusal in each round, newest first."""
        found: Any = self._store.redis.zrevrange(self._index(player), 0, -1, withscores=True)
        rounds = []
        for id, time in found:
            table, number = id.decode().split("/")
            rounds.append((table, int(number), int(time)))
        return rounds

    def _index(self, player: str) -> str:
        return self._store.key(f"refused-by:{player}")

    def _key(self, table: str, round: int) -> str:
        return self._store.key(f"refused:{table}/{round}")
