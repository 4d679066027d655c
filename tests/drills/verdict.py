"""How a simulation or a drill ended."""

from collections import Counter

from msgspec import Struct

from tests.drills.journal import Finding

SHOWN_OF_EACH_CODE = 3


class Verdict(Struct):
    """`again` is the command line that runs it again."""

    seed: int
    again: str
    findings: list[Finding]
    totals: Counter
    faults: Counter
    intents: Counter
    history: str = ""

    @property
    def codes(self):
        return Counter(finding.code for finding in self.findings)

    def __str__(self):
        lines = [
            f"Seed {self.seed}: {self.intents.total():,} commands, {self.faults.total():,} faults, "
            f"{len(self.findings):,} findings.",
            f"  Commands: {_listed(self.intents)}",
            f"  Faults: {_listed(self.faults)}",
            f"  Totals: {_listed(self.totals)}",
        ]
        if self.history:
            lines.append(f"  History: {self.history}")
        for code, count in self.codes.items():
            shown = [finding for finding in self.findings if finding.code == code]
            lines += [f"  {count:,} of {code}, such as:"]
            lines += [f"    {finding.detail}" for finding in shown[:SHOWN_OF_EACH_CODE]]
        if self.findings:
            lines.append(f"FAILED. Run it again with: {self.again}")
        return "\n".join(lines)


def _listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))
