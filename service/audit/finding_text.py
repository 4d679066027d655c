"""Findings and voids, as lines of text."""

from collections.abc import Iterator, Sequence

from service.audit.rules.findings import Basis, Finding, VoidedRound

_BASES: dict[Basis, str] = {
    "certain": "would have got back {}",
    "if_stood": "would have got back {} by standing",
    "if_betting_closed": "would have got back {} by standing, had betting closed then",
    "seed_kept": "its result cannot be known, since the seed was kept",
    "cards_not_dealt": "its result cannot be known, since the croupier had cards to deal",
    "match_unfinished": "its result cannot be known, since the match was not over",
}


def finding_lines(findings: Sequence[Finding], count: int) -> Iterator[str]:
    for finding in findings:
        where = [
            f"{name} {value}"
            for name in ("round", "seat", "player", "position")
            if (value := getattr(finding, name)) is not None
        ]
        place = f" ({', '.join(where)})" if where else ""
        mended = " Corrected by an adjustment." if finding.corrected else ""
        yield f"{finding.code}{place}: {finding.detail}{mended}"
    standing = count - sum(1 for finding in findings if finding.corrected)
    listed = f" The first {len(findings):,} are listed." if len(findings) < count else ""
    yield f"Findings: {count:,}, not corrected: {standing:,}.{listed}" if count else "No findings."


def void_lines(voids: Sequence[VoidedRound]) -> Iterator[str]:
    for void in voids:
        if void.would_have_paid:
            voided = f'{void.round} was voided by {void.author}: "{void.reason}"'
            yield f"{voided} (amounts in minor units of {void.currency})"
        for seat in void.would_have_paid:
            outcome = _BASES[seat.basis].format(seat.returned)
            yield f"  Seat {seat.seat} ({seat.player}) staked {seat.staked}, and {outcome}."
