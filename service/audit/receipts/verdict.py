"""What verifying a receipt found, proved and left unproved."""

from collections.abc import Iterator

from msgspec import Struct

from service.audit.assurance import assurance_lines
from service.audit.finding_text import finding_lines
from service.audit.rules.findings import MAX_DETAIL, Code, Finding
from service.signing.claims import ReceiptResult


class ReceiptVerdict(Struct):
    """`ok`: nothing was found wrong, and every check that was asked for was made.

    Without a good signature it has no `round`.
    """

    ok: bool = True
    round: str | None = None
    currency: str | None = None
    results: tuple[ReceiptResult, ...] = ()
    signer: str | None = None
    signer_confirmed: bool = False
    retired_at: str | None = None
    proved: list[str] = []
    not_proved: list[str] = []
    unchecked: list[str] = []
    finding_count: int = 0
    findings: list[Finding] = []

    @property
    def has_findings(self) -> bool:
        return self.finding_count > 0

    def could_not_check(self, sentence: str) -> None:
        """Fails a check that was asked for, or a casino could pass it by leaving out the proof."""
        self.not_proved.append(sentence)
        self.unchecked.append(sentence)
        self.ok = False

    def note(self, code: Code, detail: str) -> None:
        self.add(Finding(code, detail, self.round))

    def add(self, finding: Finding) -> None:
        finding.detail = finding.detail[:MAX_DETAIL]
        self.findings.append(finding)
        self.ok, self.finding_count = False, len(self.findings)


def receipt_lines(verdict: ReceiptVerdict) -> Iterator[str]:
    if verdict.round is not None:
        yield f"A receipt for round {verdict.round}, in minor units of {verdict.currency}."
        limits = [each for each in verdict.not_proved if each not in verdict.unchecked]
        yield from assurance_lines(verdict.proved, limits)
    yield from finding_lines(verdict.findings, verdict.finding_count)
    if verdict.unchecked:
        yield "Could not be checked:"
        yield from (f"  - {sentence}" for sentence in verdict.unchecked)
