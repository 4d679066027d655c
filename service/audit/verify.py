"""Checks an evidence file, with no server and no store."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

from msgspec import Struct

from service.audit.assurance import STILL_TRUSTED, Assurance
from service.audit.evidence_file import (
    EVIDENCE,
    Digest,
    Evidence,
    EvidenceRound,
    Statement,
    records_digest,
)
from service.audit.rules import disputes, wallets
from service.audit.rules import stored as e
from service.audit.rules.findings import Finding, Findings, VoidedRound
from service.audit.rules.round import Round
from service.audit.rules.walk import Walk
from service.signing import jws
from service.signing.claims import RECEIPT, Receipt


class EvidenceVerdict(Struct, frozen=True):
    """The result of `verify`. Without a good signature it has no `statement` or `signer`.

    Evidence is never `complete`: nothing in it shows what the house left out.
    """

    ok: bool
    signer: str | None
    signer_confirmed: bool
    statement: Statement | None
    rounds: int
    rounds_voided: int
    movements: int
    receipts: int
    finding_count: int
    findings: list[Finding]
    voids: list[VoidedRound]
    retired_at: str | None
    disputes: int
    refusals: int
    proved: list[str]
    not_proved: list[str]
    complete: bool = False
    story: list[str] = []


def verify(
    evidence: Evidence, keys: jws.PublicKeys | None, tokens: Sequence[str] = ()
) -> EvidenceVerdict:
    """Checks the signature and audits the rounds. `tokens` are receipts, which must match."""
    findings = Findings()
    signed = _signature(evidence, keys, findings)
    receipts, matched = _receipts(tokens, keys, findings), 0
    opened_in: dict[tuple[str, int], str] = {}  # by table and round: the opening commit's hash
    with closing(Walk(findings)) as walk:
        for round in evidence.rounds:
            played = _audit(walk, round)
            if played and walk.tables[round.table].rounds_opened > round.number:
                opened_in[round.table, round.number + 1] = round.commits[-1].hash
            for receipt in receipts.pop(round.id, ()):
                matched += _matches(receipt, round, played, findings)
        for commit in (*evidence.movements, *evidence.disputes):
            walk.check_movement(commit.previous, commit.entry)
    for id in receipts:
        findings.add(Finding("receipt_mismatch", "The receipt's round is not in the file.", id))
    if signed:
        _check_contents(evidence, signed.claims, findings)
        _check_sequence(evidence.rounds, opened_in, signed.claims, findings)
    _check_awards(evidence, findings)
    assurance = _assurance(evidence, signed, findings, matched)
    return EvidenceVerdict(
        ok=findings.ok,
        signer=signed.kid if signed else None,
        signer_confirmed=bool(signed and signed.confirmed),
        statement=signed.claims if signed else None,
        rounds=findings.rounds,
        rounds_voided=findings.rounds_voided,
        movements=len(evidence.movements),
        receipts=matched,
        finding_count=findings.count,
        findings=findings.kept,
        voids=findings.voids,
        retired_at=signed.retired_at if signed else None,
        disputes=len({commit.stream for commit in evidence.disputes}),
        refusals=len(evidence.refusals),
        proved=assurance.proved,
        not_proved=assurance.not_proved,
    )


def _assurance(
    evidence: Evidence, signed: jws.Signed[Statement] | None, findings: Findings, receipts: int
) -> Assurance:
    assurance = Assurance()
    assurance.add_signer(signed)
    rounds = f"the file's rounds ({findings.rounds:,}) were dealt, played and paid by the rules"
    assurance.add(findings.ok, rounds, "see the findings")
    if receipts:
        assurance.proved.append(f"The file bears out the receipts that match it ({receipts:,}).")
    assurance.not_proved += [
        "That the file is complete. The house chose what went into it, and may have left out any "
        "number of rounds, tables and payments. Only an export shows that it did not.",
        "That these commits are in the log which others were shown.",
        "That the first stacks and balances are right, that each buy-in has both ends, or that "
        "limits and exclusions were honoured.",
    ]
    if signed is None or signed.claims.records_digest is None:
        assurance.not_proved.append("Anything about refused actions or disputes: it has none.")
    else:
        assurance.not_proved.append(
            f"That the refused actions ({len(evidence.refusals):,}) are true, or all that there "
            "were. They are kept outside the log, for 30 days."
        )
    assurance.not_proved.append(STILL_TRUSTED)
    return assurance


def _signature(
    evidence: Evidence, keys: jws.PublicKeys | None, findings: Findings
) -> jws.Signed[Statement] | None:
    try:
        signed = jws.verify(evidence.jws, EVIDENCE, Statement, keys)
    except jws.BadSignature as error:
        findings.note("bad_signature", f"The signature {error}.")
        return None
    digest = Digest()
    for round in evidence.rounds:
        digest.add_round(round)
    for commit in evidence.movements:
        digest.add_commit("movement", commit)
    if digest.hex() != signed.claims.digest:
        findings.note("bad_signature", "The file's commits are not the ones that were signed.")
        return None
    records = records_digest(evidence.disputes, evidence.refusals)
    if records != (signed.claims.records_digest or records_digest([], [])):
        findings.note("bad_signature", "The disputes or refusals are not those that were signed.")
        return None
    return signed


def _receipts(
    tokens: Sequence[str], keys: jws.PublicKeys | None, findings: Findings
) -> dict[str, list[Receipt]]:
    by_round: dict[str, list[Receipt]] = {}
    for token in tokens:
        try:
            receipt = jws.verify(token, RECEIPT, Receipt, keys).claims
        except jws.BadSignature as error:
            findings.note("bad_signature", f"A receipt's signature {error}.")
        else:
            by_round.setdefault(receipt.round, []).append(receipt)
    return by_round


def _audit(walk: Walk, round: EvidenceRound) -> Round[Any] | None:
    played = None
    if {commit.stream for commit in round.commits} == {f"table/{round.table}"}:
        entries = (commit.entry for commit in round.commits)
        table = walk.check_round(round.number, round.commits[0].previous, entries)
        played = table.last_round if table else None
    if played is None or played.id != round.id:
        detail = "The file does not hold the round from its opening to its end."
        walk.findings.add(Finding("missing_commit", detail, round.id))
    return played


def _matches(
    receipt: Receipt, round: EvidenceRound, played: Round[Any] | None, findings: Findings
) -> bool:
    fault = receipt_fault(receipt, round.commits[-1].hash if round.commits else "", played)
    if fault:
        findings.add(Finding("receipt_mismatch", fault, round.id))
    return not fault


def receipt_fault(receipt: Receipt, last_hash: str, played: Round[Any] | None) -> str | None:
    """Says how a receipt differs from its round, which ended in the commit with `last_hash`."""
    if played is None or played.ending is None or last_hash != receipt.hash:
        return "The round does not end in the commit that the receipt was signed for."
    paid = {
        (seat, bet.player, bet.staked, *played.paid.get(seat, ()))
        for seat, bet in played.bets.items()
    }
    stated = {(r.seat, r.player, r.staked, r.outcome, r.returned) for r in receipt.results}
    seeds = played.opened.commitment, played.ending.server_seed
    if stated <= paid and seeds == (receipt.commitment, receipt.server_seed):
        return None
    return "The receipt states another result or seed than the round's commits."


def _check_contents(evidence: Evidence, statement: Statement, findings: Findings) -> None:
    ids = [round.id for round in evidence.rounds]
    counted = (len(ids), len(evidence.movements)) == (statement.rounds, statement.movements)
    if not counted or (statement.round is not None and ids != [statement.round]):
        findings.note("missing_commit", "The file does not hold what its signed statement says.")


def _check_awards(evidence: Evidence, findings: Findings) -> None:
    """Checks that the file has a payment for each award of its disputes."""
    owed: Counter[tuple[str | None, str, str]] = Counter()
    for each in evidence.disputes:
        with suppress(*e.UNREADABLE):  # the walk has reported it
            for event in disputes.status_changes(e.ANY_COMMITS.decode(each.body)):
                owed[event.dispute, event.player, event.currency] += event.award or 0
    for each in evidence.movements:
        for paid in wallets.only_money(each.entry):
            owed[paid.dispute, paid.player, paid.currency] -= paid.amount
    for (dispute, player, currency), amount in (+owed).items():
        if dispute is not None:
            detail = f"The award of dispute {dispute} is {amount} {currency} short in the wallet."
            findings.add(Finding("half_transfer", detail, player=player))


def _check_sequence(
    rounds: list[EvidenceRound],
    opened_in: dict[tuple[str, int], str],
    statement: Statement,
    findings: Findings,
) -> None:
    """Checks that each table's rounds are consecutive, so that none was dropped or replaced."""
    latest: dict[str, EvidenceRound] = {}
    skipped = 0
    for round in (round for round in rounds if round.commits):
        before, latest[round.table] = latest.get(round.table), round
        if before is None:
            continue
        skipped += max(0, round.number - before.number - 1)
        last, first = before.commits[-1], round.commits[0]
        forked = opened_in.get((round.table, round.number), first.hash) != first.hash
        if forked or round.number <= before.number or first.position < last.position:
            findings.add(Finding("broken_chain", f"It does not follow {before.id}.", round.id))
    if statement.player is None and skipped > statement.withheld:
        left_out = skipped - statement.withheld
        findings.note("missing_commit", f"The file leaves out {left_out} of the period's rounds.")
