"""Compares the whole log with the newest checkpoint of the transparency log."""

from contextlib import suppress

from events.commit import Entry
from events.log import Log
from service.audit.rules.findings import Findings
from service.audit.store_checks import suppress_damage
from service.tlog.checkpoint import Checkpoint, parse_checkpoint
from service.tlog.errors import Malformed
from service.tlog.merkle import CompactRange
from service.tlog.tree_store import TreeStore


class TlogChecks:
    """Create it before reading the log's end, or a newer checkpoint could lie past that end.

    The root is worked out from the commits alone, so an audit that has a `start` checks nothing.
    The worker that grows the tree is the one to report a checkpoint that is unreadable or forged.
    """

    def __init__(self, log: Log, start: int, findings: Findings) -> None:
        self._findings, self._tree = findings, CompactRange()
        self._due: Checkpoint | None = None
        with suppress_damage(), suppress(Malformed):
            if not start and (note := TreeStore(log).load().checkpoint):
                self._due = parse_checkpoint(note)
        self.size = self._due.size if self._due else 0

    def step(self, entry: Entry) -> None:
        if entry.position <= self.size:
            append_leaf(self._tree, entry)

    def finish(self, root: bytes | None) -> None:
        """Call it at the log's end. A `root` of the first `size` commits stands in for `step`."""
        if self._due and self._due.root != (root or self._tree.root()):
            detail = (
                f"The log does not begin with the {self._due.size:,} commits of the transparency "
                "log's newest checkpoint: one of them is changed or lost."
            )
            self._findings.note("checkpoint_mismatch", detail, self._due.size)


def append_leaf(tree: CompactRange, entry: Entry) -> None:
    try:
        leaf = bytes.fromhex(entry.hash)
    except ValueError:
        return  # the root then differs
    tree.append(leaf)
