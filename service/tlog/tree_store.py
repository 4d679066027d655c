"""What Redis holds of the tree besides its tiles: its size, checkpoints and cosignatures."""

from typing import Literal

import msgspec
from msgspec import Struct

from events.log import Log
from service.tlog.checkpoint import Checkpoint, checkpoint_in
from service.tlog.note import Note, VerifierKey, parse_note
from service.tlog.policy import MAX_WITNESSES
from service.tlog.tile_store import TileStore, field_of
from service.tlog.tiles import Tree

# A checkpoint is signed this often at most, and waits this long at most for its witnesses.
# Twice this is how long a commit can go without a checkpoint that covers it being served.
INTERVAL_MS = 750
# Slow witnesses each skip different checkpoints, and might never make a quorum on one. So one
# checkpoint in this long is the common one, which none of them skips.
COMMON_MS = 15_000
KEPT_COSIGNATURES = 2 * COMMON_MS // INTERVAL_MS  # for each witness

WitnessState = Literal["waiting", "ok", "unreachable", "refused", "fork"]


class SavedTree(Struct, frozen=True):
    """The tree's state in Redis. `checkpoint`, `witnessed` and `common` are signed notes.

    `checkpoint` is the newest, `witnessed` the newest with a quorum, and `common` the one that
    every witness is sent. `recovery` is the epoch of the newest recovery that the builder knew of.

    `pause_ms` is what is left of the interval since `checkpoint` was signed. If `held`, the one
    before had its quorum and is served for that time, in which this one is likely to get its own.
    """

    size: int
    recovery: int
    checkpoint: str | None
    witnessed: str | None
    error: str | None
    common: str | None
    pause_ms: int
    held: bool


class WitnessRecord(Struct, frozen=True):
    """The size and time of a witness's newest cosignature, and how the last request to it went."""

    size: int = 0
    time: int | None = None
    state: WitnessState = "waiting"
    error: str | None = None


class TreeStore:
    def __init__(self, log: Log) -> None:
        store = log.store
        self._log, self._store = log, store
        self.tiles = TileStore(store)
        self._tree = store.key("tlog")
        self._recent = store.key("tlog:recent")
        self._common = store.key("tlog:common")
        self._cosignatures = store.key("tlog:cosignatures")
        self._witnesses = store.key("tlog:witnesses")

    def load(self) -> SavedTree:
        transaction = self._store.redis.pipeline()
        transaction.hmget(self._tree, ["size", "recovery", "checkpoint", "witnessed", "error"])
        transaction.get(self._common)
        transaction.get(self._recent)
        transaction.pttl(self._recent)
        (size, recovery, *texts), common, recent, left_ms = transaction.execute()
        checkpoint, witnessed, error, common = (each and each.decode() for each in (*texts, common))
        pause_ms = left_ms if 0 < left_ms <= INTERVAL_MS else 0  # more, if Redis's clock went back
        held = bool(pause_ms) and recent == b"hold"
        size, recovery = int(size or 0), int(recovery or 0)
        return SavedTree(size, recovery, checkpoint, witnessed, error, common, pause_ms, held)

    def tree(self, size: int) -> Tree:
        return Tree(size, self.tiles.read)

    def save(
        self,
        before: SavedTree,
        tree: Tree,
        epoch: int,
        recovery: int,
        origin: str,
        note: str | None,
    ) -> bool:
        """Saves a grown tree and its checkpoint, unless another worker or a loss came between."""
        keys = [*self._log.guard_keys, self._tree, self.tiles.key]
        keys += [self._recent, self._common, self._cosignatures, self._witnesses]
        last_hash = tree.entry(tree.size - 1).hex()
        position = [epoch, before.size, tree.size, last_hash, recovery]
        signed = [origin, note or "", INTERVAL_MS, COMMON_MS]
        tiles = [part for tile, stored in tree.changed.items() for part in (field_of(tile), stored)]
        return bool(self._store.run("save_tree", keys, [*position, *signed, *tiles]))

    def clear(self, before: SavedTree, recovery: int) -> None:
        self._store.run("clear_tree", [self._tree, self.tiles.key], [before.recovery, recovery])

    def set_error(self, error: str | None) -> None:
        if error is None:
            self._store.call("HDEL", self._tree, "error")
        else:
            self._store.call("HSET", self._tree, "error", error)

    def with_cosignatures(self, note: str) -> Note:
        """Adds the cosignatures that are still kept, one of each witness."""
        signed = parse_note(note)
        checkpoint = checkpoint_in(signed)
        transaction = self._store.redis.pipeline()
        transaction.hget(self._tree, "origin")
        transaction.zrangebyscore(self._cosignatures, checkpoint.size, checkpoint.size)
        origin, lines = transaction.execute()
        if origin != checkpoint.origin.encode():
            return signed
        found = (parse_note(f"{signed.text}\n{line.decode()}").signatures[0] for line in lines)
        by_key = {(each.name, each.key_id): each for each in (*signed.signatures, *found)}
        return Note(signed.text, tuple(by_key.values())[: 1 + MAX_WITNESSES])

    def witness(self, key: VerifierKey) -> WitnessRecord:
        stored = self._store.call("HGET", self._witnesses, _field_of(key))
        return msgspec.json.decode(stored, type=WitnessRecord) if stored else WitnessRecord()

    def save_witness(
        self, origin: str, key: VerifierKey, record: WitnessRecord, line: str, witnesses: int
    ) -> None:
        """Saves a witness's record, and `line`, its cosignature, if that is not empty.

        `witnesses` is how many the policy has, which sets how many cosignatures are kept.
        """
        keys = [self._tree, self._cosignatures, self._witnesses]
        stored, kept = msgspec.json.encode(record), KEPT_COSIGNATURES * witnesses
        args = [origin, _field_of(key), stored, record.size, line, kept]
        self._store.run("save_cosignature", keys, args)

    def save_witnessed(self, checkpoint: Checkpoint, note: Note) -> None:
        args = [checkpoint.origin, checkpoint.size, str(note)]
        self._store.run("save_witnessed", [self._tree], args)


def _field_of(key: VerifierKey) -> str:
    return f"{key.name}+{key.id.hex()}"
