"""A period's signed evidence. The report describes the signed file, which is attached to it."""

from service.audit.evidence import write_evidence
from service.reports.content import Bars, ReportContent
from service.reports.source import Source

NOTE = "Check the signed file with: redfelt verify FILE --keys JWKS"


def fill(content: ReportContent, source: Source) -> None:
    content.title = "Evidence"
    signed = content.attachments["evidence"] = content.temporary_file()
    statement = write_evidence(
        source.handler, source.keyring, source.scope, signed.write, source.reached, source.span
    )
    content.record_span(source.span)
    counts = {
        "rounds": statement.rounds,
        "movements": statement.movements,
        "withheld": statement.withheld,
    }
    content.figures |= counts
    content.add_section("files", "The signed file", "url size signed_at", NOTE).add(
        {
            "url": f"/v1/reports/{content.id}?format=evidence",
            "size": signed.tell(),
            "signed_at": statement.signed_at,
        }
    )
    content.charts.append(Bars.of_counts("Contents", counts.items()))
