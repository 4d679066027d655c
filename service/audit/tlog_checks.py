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

    def step(self, entry: Entry) -> None:
        if self._due and entry.position <= self._due.size:
            with suppress(ValueError):  # the root then differs
                self._tree.append(bytes.fromhex(entry.hash))

    def finish(self) -> None:
        """Call it at the log's end."""
        if self._due and self._due.root != self._tree.root():
            detail = (
                f"The log does not begin with the {self._due.size:,} commits of the transparency "
                "log's newest checkpoint: one of them is changed or lost."
            )
            self._findings.note("checkpoint_mismatch", detail, self._due.size)
