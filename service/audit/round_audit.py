"""Audits one round, without the rest of its table's history."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from msgspec import UNSET, Struct, UnsetType

from events.append import version_of
from events.commit import GENESIS, Entry
from events.errors import LogDamaged
from events.log import Log
from service.audit.rules import wallets
from service.audit.rules.findings import Finding, Findings, WouldHavePaid
from service.audit.rules.walk import Walk
from service.queries.history import FoundRound, History

_ADJUSTED = f'"type":"{wallets.ADJUSTED}"'.encode()


class RoundAudit(Struct, frozen=True):
    """`ok` means that no finding stands uncorrected. Only a void has `would_have_paid`."""

    ok: bool
    findings: list[Finding]
    would_have_paid: list[WouldHavePaid] | UnsetType = UNSET


def audit_round(log: Log, history: History, table: str, number: int) -> RoundAudit:
    """Audits a round. An open one is checked as far as it can be without its seed."""
    findings, _ = examine(log, history.round(table, number))
    void = findings.voids[0].would_have_paid if findings.voids else UNSET
    return RoundAudit(findings.ok, findings.kept, void)


def examine(log: Log, found: FoundRound) -> tuple[Findings, list[tuple[str, Entry]]]:
    """Audits a round. Returns the findings, and the adjustments of any player paid wrongly."""
    findings, number, adjustments = Findings(), found.round.number, []
    id = f"{found.table.id}/{number}"
    with closing(Walk(findings)) as walk:
        try:
            first, last = found.round.first_version, found.last_version
            walk.check_round(number, *commits_between(log, f"table/{found.table.id}", first, last))
            paid_wrongly = {each.player for each in findings.kept if each.corrected is False}
            for player in sorted(filter(None, paid_wrongly)):
                for previous, entry in adjustments_for(log, player, found.table.id, number):
                    walk.check_movement(previous, entry)
                    adjustments.append((previous, entry))
        except LogDamaged as error:
            findings.add(Finding("missing_commit", str(error), id))
    return findings, adjustments


def commits_between(log: Log, stream: str, first: int, last: int) -> tuple[str, Iterator[Entry]]:
    """Returns the hash before version `first`, and the commits from `first` to `last`."""
    entries = log.scan_stream(stream, max(first - 2, 0), last)
    return next(entries).hash if first > 1 else GENESIS, entries


def adjustments_for(log: Log, player: str, table: str, number: int) -> Iterator[tuple[str, Entry]]:
    """Yields a player's adjustments for a round, each after the hash before it."""
    for previous, entry in whole_stream(log, f"player/{player}"):
        if _ADJUSTED in entry.body and any(
            (event.table, event.round) == (table, number) for event in wallets.only_money(entry)
        ):
            yield previous, entry


def whole_stream(log: Log, stream: str) -> Iterator[tuple[str, Entry]]:
    return with_previous(GENESIS, log.scan_stream(stream, 0, version_of(log.head(stream))))


def with_previous(previous: str, entries: Iterable[Entry]) -> Iterator[tuple[str, Entry]]:
    """Pairs each commit of a stream with the hash before it."""
    for entry in entries:
        yield previous, entry
        previous = entry.hash
