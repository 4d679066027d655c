"""Compares each close that an audit passes with the audit's own state at that position."""

from collections.abc import Iterator

from service.audit.auditor import DERIVED_SCHEMA, Auditor
from service.audit.closes.reading import Closes, name_of
from service.audit.closes.records import (
    ANOTHER_LOG,
    WRONG_PREVIOUS,
    WRONG_STATE,
    Close,
    digest,
    in_order_since,
)
from service.audit.rules import saved
from service.audit.rules.findings import Findings


class CloseChecks:
    """Only an audit of every round has a close's state. Any other checks the hash and the files."""

    def __init__(self, closes: Closes, auditor: Auditor, findings: Findings) -> None:
        self._closes, self._auditor, self._findings = closes, auditor, findings
        self._previous = auditor.close
        self._due = self._after(auditor.close.number if auditor.close else 0)
        self._next = next(self._due, None)
        self._reported: set[str] = set()
        self.matched = 0

    def step(self, position: int) -> None:
        """Call it after each commit."""
        while (close := self._next) and close.position <= position:
            self._check(close, position)
            self._previous, self._auditor.times.added = close, None
            self._next = next(self._due, None)

    def finish(self, end: int) -> None:
        """Call it at the log's end."""
        if self._next:
            what = f"covers position {self._next.position}, and the log is cut at {end}"
            self._findings.note("wrong_close", f"Close {self._next.number} {what}.")

    def _after(self, number: int) -> Iterator[Close]:
        return filter(None, map(self._closes.get, range(number + 1, self._closes.count + 1)))

    def _check(self, close: Close, position: int) -> None:
        has_files, fault = self._closes.has_files(close), self._fault(close, position)
        self.matched += has_files and not fault
        if fault and fault not in self._reported:  # later ones fail for the same reason
            self._reported.add(fault)
            self._findings.note("wrong_close", f"Close {close.number} {fault}.", close.position)

    def _fault(self, close: Close, position: int) -> str | None:
        auditor, previous = self._auditor, self._previous
        signed = close.position, close.hash, close.commit_hash
        if signed != (position, auditor.hash, auditor.last_hash):
            return ANOTHER_LOG
        if close.number == (previous.number if previous else 0) + 1:
            if close.previous != (previous and name_of(self._closes.record_of(previous))):
                return WRONG_PREVIOUS
            if auditor.times.added not in (None, (close.earliest, close.latest)):
                return "misstates the times of the commits that it adds"
            since = in_order_since(previous, close.number, close.earliest, close.latest)
            if close.in_order_since < since:
                return "misstates the order of the closes' times"
        if close.times != auditor.times.ranges:
            return "misstates the times of its commits"
        if close.format != saved.FORMAT or not auditor.findings.scope.has_every_round:
            return None
        covered = auditor.findings.scope.position
        return self._fault_of_state(close) if covered is None or position <= covered else None

    def _fault_of_state(self, close: Close) -> str | None:
        auditor = self._auditor
        state, derived = auditor.save()
        if digest(state) != close.state.sha256:
            return WRONG_STATE
        if close.derived_schema == DERIVED_SCHEMA and digest(derived) != close.derived.sha256:
            return "does not hold the derived state that the log leads to"
        if close.finding_count < auditor.findings.count or (close.ok and not auditor.findings.ok):
            return "leaves out findings"
        return None
