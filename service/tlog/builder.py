"""Grows the tree from the log, and signs its checkpoints. Any number of processes may do so.

A signature is published only by the script that saves the tree, which refuses if another process
or a loss came between. So two checkpoints of one origin never disagree.
"""

from contextlib import suppress

import structlog

from events.commit import Entry
from events.errors import LogDamaged, StoreError
from events.log import Log
from events.recovery.loss_detection import DataLossDetector
from events.subscription import Cursor, LogWentBack, Subscription
from service.commands.request import SYSTEM, Request
from service.signing.keyring import Keyring
from service.tlog.checkpoint import Checkpoint, checkpoint_in
from service.tlog.errors import Malformed, NotVerified
from service.tlog.last_checkpoint import LastCheckpoint
from service.tlog.merkle import HASH_BYTES, consistency_proof, verify_consistency
from service.tlog.note import parse_note
from service.tlog.origins import Origin, Origins
from service.tlog.tiles import Tree, TreeDamaged
from service.tlog.tree_store import SavedTree, TreeStore

MAX_STEP = 16_384  # commits in one write, which is half a megabyte of tiles


class NotReady(StoreError):
    """The tree is behind the log, or a recovery is running. Trying again later will work."""


class TreeMismatch(StoreError):
    def __init__(self, finding: str) -> None:
        super().__init__(
            f"{finding} No recovery explains that, so no checkpoint is signed. Run `redfelt "
            "audit`, and see docs/reference/transparency-log.md."
        )


class TreeBuilder:
    def __init__(
        self,
        log: Log,
        loss_detector: DataLossDetector,
        keyring: Keyring,
        origins: Origins,
        state: TreeStore,
        last: LastCheckpoint,
    ) -> None:
        self._log, self._loss_detector, self._keyring = log, loss_detector, keyring
        self._origins, self._state, self._last = origins, state, last

    def step(self) -> int | None:
        """Adds up to `MAX_STEP` commits to the tree, and signs a checkpoint at the log's end.

        Returns the newest checkpoint's size, or None if there is more to do at once.
        """
        # This raises the high-water mark, so any later loss of what is signed starts a recovery.
        fence = self._loss_detector.review()
        if fence.loss:
            raise NotReady("The casino is recovering from a loss. Try again shortly.")
        saved = self._state.load()
        if not fence.position and not saved.size:
            return 0
        try:
            size = self._grow(saved, fence.epoch, fence.position)
        except (TreeMismatch, TreeDamaged) as error:
            self._after_fault(saved, error)
            return None
        if saved.error and size is not None:
            self._state.set_error(None)
        return size

    def _after_fault(self, saved: SavedTree, error: StoreError) -> None:
        """Starts again if a recovery or another process explains the fault. Otherwise raises it."""
        if self._loss_detector.review().loss or self._state.load().size != saved.size:
            return
        recovery = max((origin.recovery for origin in self._origins.all()), default=0)
        if recovery > saved.recovery:
            if saved.checkpoint:  # a loss alone takes the tree back with the log, and they agree
                log = structlog.get_logger(checkpoint=saved.checkpoint)
                log.error("The tree does not match the log after a recovery, and is built again")
            self._state.clear(saved, recovery)
            return
        if saved.error != str(error):
            self._state.set_error(str(error))
        raise error

    def _grow(self, saved: SavedTree, epoch: int, end: int) -> int | None:
        """Extends the tree towards `end`, checks it against earlier checkpoints, and saves it."""
        tree = self._state.tree(saved.size)
        tree.extend(self._entries_after(tree, min(end, tree.size + MAX_STEP)))
        origins = self._origins.all()  # after the commits, so that it knows any that they begin
        origin = origins[-1]
        if origin.key_id in self._keyring.retired:
            self._origins.replace_key(Request(SYSTEM))
            return None

        newest = self._verified(saved.checkpoint, origins) if saved.checkpoint else None
        is_complete = tree.size >= max(end, origin.position)
        for earlier in {newest, self._last.load(origin.name)}:
            if earlier and (is_complete or earlier.size <= tree.size):
                _require_extends(tree, earlier)

        checkpoint = Checkpoint(origin.name, tree.size, tree.root(tree.size))
        note = None
        if is_complete and checkpoint != newest:
            note = self._origins.signer(origin).sign(checkpoint.text)
        # The tree is checked against the checkpoint only once it has reached it.
        recovery = origin.recovery if is_complete or not newest else saved.recovery
        must_save = note is not None or bool(tree.changed)
        if must_save and not self._state.save(saved, tree, epoch, recovery, origin.name, note):
            return None
        if not is_complete:
            return None
        if signed := note or saved.checkpoint:
            self._last.save(signed)
        return checkpoint.size

    def _entries_after(self, tree: Tree, until: int) -> list[bytes]:
        cursor = Cursor(tree.size, tree.entry(tree.size - 1).hex()) if tree.size else Cursor()
        subscription = Subscription(self._log, cursor)
        try:
            if until <= tree.size:
                subscription.read(until=tree.size)  # only to check the cursor
            pages = subscription.pages(until)
            return [_entry_of(commit) for page in pages for commit in page]
        except LogWentBack:
            position = subscription.cursor.position
            raise TreeMismatch(f"The commit at position {position} has changed or gone.") from None

    def _verified(self, note: str, origins: list[Origin]) -> Checkpoint:
        """Returns the saved checkpoint, once its signature is checked.

        Without the check, whoever can write to Redis could have a fork signed.
        """
        try:
            signed = parse_note(note)
            checkpoint = checkpoint_in(signed)
            named = (origin for origin in origins if origin.name == checkpoint.origin)
            if any(signed.is_signed_by(self._origins.signer(origin).key) for origin in named):
                return checkpoint
        except (Malformed, NotVerified):
            pass
        raise TreeMismatch("The saved checkpoint is not signed by any origin of this log.")


def _entry_of(commit: Entry) -> bytes:
    """Returns a commit's hash as bytes. Another length would shift the rest of its tile."""
    with suppress(ValueError):
        if len(entry := bytes.fromhex(commit.hash)) == HASH_BYTES:
            return entry
    raise LogDamaged(f"The commit at position {commit.position} has no hash. Run `redfelt audit`.")


def _require_extends(tree: Tree, earlier: Checkpoint) -> None:
    finding = f"The tree does not begin with the {earlier.size:,} commits of a signed checkpoint."
    if tree.size < earlier.size:
        raise TreeMismatch(finding)
    proof = consistency_proof(earlier.size, tree.size, tree.subtree)
    try:
        verify_consistency(earlier.size, tree.size, proof, earlier.root, tree.root(tree.size))
    except NotVerified:
        raise TreeMismatch(finding) from None
