"""What `redfelt verify` says about an export, as a struct and in words."""

from collections.abc import Iterator
from typing import Self

from msgspec import Struct

from service.audit.assurance import assurance_lines, signer_lines
from service.audit.exports.closes import CloseSummary
from service.audit.exports.comparisons import Comparison
from service.audit.exports.records import Statement
from service.audit.finding_text import finding_lines, void_lines
from service.audit.rules.findings import Finding, VoidedRound
from service.tlog.checkpoint import Checkpoint
from service.tlog.fields import encode
from service.tlog.policy import Policy
from service.tlog.statements import OriginStatement
from service.tlog.verify import VerifiedCheckpoint


class LogSummary(Struct, frozen=True):
    """The checkpoint that the export is bound to.

    `witnesses` are those of the policy that cosigned it. `pinned`: the policy names its origin.
    """

    origin: str
    size: int
    root: str
    confirmed: bool
    pinned: bool
    witnessed: bool
    witnesses: list[str]

    @classmethod
    def of(cls, tree: Checkpoint, signed: VerifiedCheckpoint | None, policy: Policy | None) -> Self:
        return cls(
            origin=tree.origin,
            size=tree.size,
            root=encode(tree.root),
            confirmed=bool(signed and signed.confirmed),
            pinned=bool(policy and any(key.name == tree.origin for key in policy.logs)),
            witnessed=bool(signed and signed.quorum and policy and policy.needs_witnesses),
            witnesses=[each.witness for each in signed.cosignatures] if signed else [],
        )


class Loss(Struct, frozen=True):
    """A restore or other loss that the casino declared. The log kept its commits to `position`."""

    cause: str
    time: str
    position: int

    @classmethod
    def of(cls, origin: OriginStatement) -> Self:
        return cls(origin.cause, origin.time, origin.size)


class ExportVerdict(Struct, frozen=True, rename={"start": "from", "end": "to"}):
    """`complete`: no finding stands, nothing is withheld, and the log has passed the period's end.

    `ok`: no finding stands, and every check was made. `unchecked` says what was not.
    docs/reference/exports.md describes the other fields.
    """

    ok: bool
    complete: bool
    unchecked: list[str]
    signer: str | None
    signer_confirmed: bool
    retired_at: str | None
    statement: Statement | None
    log: LogSummary
    start: str | None
    end: str | None
    from_position: int
    to_position: int
    first_time: str | None
    last_time: str | None
    commits: int
    events: int
    rounds: int
    rounds_voided: int
    withheld: int
    withheld_from: int | None
    withheld_rounds: list[str]
    opening_close: CloseSummary | None
    closes: list[CloseSummary]
    closes_passed_over: int
    losses: list[Loss]
    comparisons: list[Comparison]
    receipts: int
    finding_count: int
    findings: list[Finding]
    voids: list[VoidedRound]
    proved: list[str] = []
    not_proved: list[str] = []

    @property
    def has_findings(self) -> bool:
        return self.finding_count > sum(1 for finding in self.findings if finding.corrected)


def export_lines(verdict: ExportVerdict) -> Iterator[str]:
    yield from void_lines(verdict.voids)
    dated = f", dated {verdict.first_time} to {verdict.last_time}" if verdict.first_time else ""
    yield (
        f"Positions {verdict.from_position + 1:,} to {verdict.to_position:,} of the "
        f"{verdict.log.size:,} in {verdict.log.origin}{dated}."
    )
    yield (
        f"Events: {verdict.events:,}, rounds: {verdict.rounds:,} (voided: "
        f"{verdict.rounds_voided:,}), closes worked out again: {len(verdict.closes):,}, withheld "
        f"commits: {verdict.withheld:,}, receipts borne out: {verdict.receipts:,}."
    )
    if opening := verdict.opening_close:
        yield f"Opens with close {opening.number}, on the casino's word: state {opening.state}."
    for close in verdict.closes[-1:]:
        yield f"Last close worked out again: close {close.number}, state {close.state}."
    if verdict.withheld_rounds:
        yield f"Rounds that the casino says are live: {', '.join(verdict.withheld_rounds)}."
    if verdict.log.witnesses:
        yield f"Cosigned by {', '.join(verdict.log.witnesses)}."
    if statement := verdict.statement:
        yield f"Signed at {statement.signed_at} for {statement.casino}, with key {verdict.signer}."
    yield from signer_lines(verdict.signer, verdict.signer_confirmed, verdict.retired_at)
    # What is unchecked comes last, where it cannot be missed.
    limits = [each for each in verdict.not_proved if each not in verdict.unchecked]
    yield from assurance_lines(verdict.proved, limits)
    if verdict.finding_count or (verdict.ok and verdict.complete):
        yield from finding_lines(verdict.findings, verdict.finding_count)
    if verdict.unchecked:
        yield "Could not be checked:"
        yield from (f"  - {sentence}" for sentence in verdict.unchecked)
    if verdict.has_findings:
        yield "The export failed: see the findings."
    elif not verdict.ok:
        yield "The export is not verified. No finding stands, but a lie could hide in the above."
    elif not verdict.complete:
        yield (
            f"The export is not complete: it withholds commits ({verdict.withheld:,}). No finding "
            "stands in the rest. Check a later export, with this one as --checkpoint."
        )
