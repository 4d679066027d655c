"""The independent auditor's findings, and what each voided round would have paid."""

from msgspec import to_builtins

from service.audit.log_audit import audit_log
from service.audit.verdicts import note_verdict
from service.reports.content import Bars, ReportContent
from service.reports.source import Source

VOID_COLUMNS = "round seat player currency $staked $would_have_paid basis author reason"
VOID_NOTE = (
    "A house can cheat by voiding the rounds that it would lose. What a seat would have been paid "
    "includes its stake, and is empty where it cannot be known."
)
FINDINGS_NOTE = "Each detail is the auditor's own text, in minor units and UTC."


def fill(content: ReportContent, source: Source) -> None:
    content.title, content.findings.note = "Payout audit", FINDINGS_NOTE
    audit = audit_log(
        source.handler, source.projector, source.keyring, source.scope, source.reached
    )
    note_verdict(source.handler.log, source.handler.clock, "report", audit, source.scope)
    for finding in audit.findings:
        content.add_finding(**to_builtins(finding))
    content.ok, content.finding_count = audit.ok, audit.finding_count
    content.from_position, content.to_position = audit.from_position, audit.to_position
    voids = content.add_section("voids", "Voided rounds", VOID_COLUMNS, VOID_NOTE)
    for void in audit.voids:
        about = to_builtins(void)
        for seat in about.pop("would_have_paid") or [{}]:
            voids.add(about | seat | {"would_have_paid": seat.get("returned")})
    content.figures |= {
        "rounds": audit.rounds,
        "rounds_voided": audit.rounds_voided,
        "commits_checked": audit.commits,
        "checkpoints_matched": audit.checkpoints,
    }
    left_out = {
        "findings_not_listed": audit.finding_count - len(audit.findings),
        "voids_not_listed": audit.rounds_voided - len(audit.voids),
    }
    content.figures |= {name: count for name, count in left_out.items() if count}
    faulty = len({finding.round for finding in audit.findings if finding.round})
    counts = {"Checked": audit.rounds, "Voided": audit.rounds_voided, "With findings": faulty}
    content.charts.append(Bars.of_counts("Rounds", counts.items()))
