"""One casino's transparency log: its checkpoints, tiles, proofs and origin statements."""

from functools import cached_property
from pathlib import Path
from typing import Any

from casino.times import timestamp
from events.aggregate import AggregateType
from events.recovery.loss_detection import DataLossDetector
from service.commands.handler import CommandHandler
from service.settings.config import Config
from service.signing import jws
from service.signing.keyring import Keyring
from service.tlog import merkle
from service.tlog.builder import NotReady, TreeBuilder
from service.tlog.checkpoint import WithCheckpoint, checkpoint_in
from service.tlog.errors import NotVerified
from service.tlog.fields import encode
from service.tlog.last_checkpoint import LastCheckpoint
from service.tlog.note import Note, VerifierKey
from service.tlog.origins import Origin, Origins
from service.tlog.policy import Policy, read_policy
from service.tlog.proof import Proof
from service.tlog.statements import ORIGIN, OriginStatement, origin_name
from service.tlog.tiles import TilePath, Tree, TreeDamaged
from service.tlog.tree_store import TreeStore


class PublishedCheckpoint(WithCheckpoint, frozen=True):
    """A signed checkpoint. `note` has its cosignatures, and `key` checks the log's signature."""

    note: str
    key: VerifierKey


class TransparencyLog:
    def __init__(
        self,
        handler: CommandHandler,
        loss_detector: DataLossDetector,
        keyring: Keyring,
        recoveries: AggregateType[Any, Any],
        config: Config,
    ) -> None:
        self._loss_detector, self._keyring, self._config = loss_detector, keyring, config
        self.origins = Origins(handler, keyring, recoveries)
        self.state = TreeStore(handler.log)
        last = LastCheckpoint(config.store.folder / "tlog")
        self.builder = TreeBuilder(
            handler.log, loss_detector, keyring, self.origins, self.state, last
        )
        self._statements: dict[str, OriginStatement] = {}  # by origin, whose name fixes them

    @cached_property
    def policy(self) -> Policy | None:
        path = self._config.tlog.witness_policy
        return read_policy(Path(path)) if path else None

    def update(self) -> PublishedCheckpoint | None:
        """Brings the tree to the log's end, and signs it. An empty log has no checkpoint."""
        while self.builder.step() is None:
            pass
        return self.latest()

    def rebuild(self) -> PublishedCheckpoint | None:
        """Makes every tile again from the log. They must agree with the newest checkpoint."""
        saved = self.state.load()
        self.state.clear(saved, saved.recovery)
        return self.update()

    def latest(self) -> PublishedCheckpoint | None:
        """The newest checkpoint, with the cosignatures that it has so far."""
        return self._published(self._cosigned(self.state.load().checkpoint))

    def witnessed(self) -> PublishedCheckpoint | None:
        """The newest checkpoint with the policy's quorum, or the newest if none is needed."""
        if not self.policy or not self.policy.needs_witnesses:
            return self.latest()
        saved = self.state.load()
        # The policy may have changed, or a worker may have died before it noted the quorum.
        for note in map(self._cosigned, (saved.checkpoint, saved.witnessed)):
            if note and self.has_quorum(note):
                return self._published(note)
        return None

    def served(self) -> PublishedCheckpoint | None:
        """The newest checkpoint, or for a moment the one before, while witnesses cosign it."""
        saved = self.state.load()
        note = saved.witnessed if saved.held else saved.checkpoint
        return self._published(self._cosigned(note))

    def covering(self, position: int) -> PublishedCheckpoint | None:
        """A checkpoint that covers a position. One with a quorum is preferred."""
        for find in (self.witnessed, self.served):
            if (published := find()) and published.size >= position:
                return published
        return None

    def has_quorum(self, note: Note) -> bool:
        """Whether a note has cosignatures from a quorum of the policy's witnesses.

        Only the keys' ids are compared, since a cosignature is verified before it is saved.
        """
        policy = self.policy
        return policy is not None and policy.is_met(
            witness.name for witness in policy.witnesses if note.signatures_by(witness.key)
        )

    def inclusion_proof(
        self, position: int, published: PublishedCheckpoint | None = None
    ) -> str | None:
        """A `tlog-proof` for a commit, or None until a checkpoint and the tiles cover it."""
        published = published or self.covering(position)
        if not published or not 1 <= position <= published.size <= self.state.load().size:
            return None
        tree, index = self.state.tree(published.size), position - 1
        proof = Proof(index, merkle.inclusion_proof(index, tree.size, tree.subtree), published.note)
        try:
            proof.verify(tree.entry(index))
        except NotVerified:
            raise TreeDamaged("The tree's tiles do not match its checkpoint.") from None
        return proof.text

    def consistency_proof(self, old_size: int, new_size: int) -> list[bytes]:
        if not 0 <= old_size <= new_size:
            raise ValueError(f"A tree of {new_size} entries cannot extend one of {old_size}.")
        return merkle.consistency_proof(old_size, new_size, self._tree(new_size).subtree)

    def compact_range(self, size: int) -> merkle.CompactRange:
        return merkle.compact_range(size, self._tree(size).subtree)

    def tile(self, path: TilePath) -> bytes | None:
        """A tile or an entry bundle, or None if the tree is not that large."""
        size = self.state.load().size
        if path.width > path.tile.width_at(size):
            return None
        return self.state.tree(size).served(path)

    def key(self) -> VerifierKey | None:
        """The verifier key of the current origin."""
        current = self._current_origin()
        return self.origins.signer(current).key if current else None

    def is_superseded(self, origin: str) -> bool:
        """Whether a later origin has begun, or is about to because of a loss."""
        if self._loss_detector.review().loss:
            return True
        current = self._current_origin()
        return current is None or current.name != origin

    def master_key_id(self) -> str | None:
        """The master key that the log's key is derived from."""
        current = self._current_origin()
        return current.key_id if current else None

    def origin_claims(self) -> list[OriginStatement]:
        """The unsigned statement of each origin that the tree has reached, oldest first."""
        origins, size = self.origins.all(), self.state.load().size
        found = []
        for previous, origin in zip([None, *origins], origins, strict=False):
            if origin.name not in self._statements:
                if not (statement := self._statement(origin, previous, self.state.tree(size))):
                    break
                self._statements[origin.name] = statement
            found.append(self._statements[origin.name])
        return found

    def sign(self, statement: OriginStatement) -> str:
        return jws.sign(self._keyring, ORIGIN, statement)

    def statements(self) -> list[str]:
        """The signed statement of each origin that the tree has reached, oldest first."""
        return list(map(self.sign, self.origin_claims()))

    def statement(self, origin: str) -> str | None:
        return next(
            (self.sign(each) for each in self.origin_claims() if each.origin == origin), None
        )

    def _statement(
        self, origin: Origin, previous: Origin | None, tree: Tree
    ) -> OriginStatement | None:
        """Makes an origin's statement, or None until the tree holds the commit that began it."""
        size = origin.position - 1
        if size >= tree.size or origin_name(tree.entry(size).hex()) != origin.name:
            return None
        return OriginStatement(
            origin=origin.name,
            key=str(self.origins.signer(origin).key),
            kid=jws.kid_of(self._keyring, origin.key_id),
            cause=origin.cause,
            previous=previous.name if previous else None,
            size=size,
            root=encode(tree.root(size)),
            time=timestamp(origin.time),
        )

    def _current_origin(self) -> Origin | None:
        origins = self.origins.all()
        return origins[-1] if origins else None

    def _tree(self, size: int) -> Tree:
        if size > self.state.load().size:
            raise NotReady(f"The tree has not reached {size:,} commits yet. Try again shortly.")
        return self.state.tree(size)

    def _cosigned(self, note: str | None) -> Note | None:
        return self.state.with_cosignatures(note) if note else None

    def _published(self, note: Note | None) -> PublishedCheckpoint | None:
        if note:
            checkpoint = checkpoint_in(note)
            for origin in self.origins.all():
                if origin.name == checkpoint.origin:
                    return PublishedCheckpoint(
                        checkpoint, str(note), self.origins.signer(origin).key
                    )
        return None
