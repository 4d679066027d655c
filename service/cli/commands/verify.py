"""`redfelt verify`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from service.audit.assurance import assurance_lines, signer_lines
from service.audit.evidence_file import read_evidence
from service.audit.exports.kept import Kept, read_kept
from service.audit.exports.reading import is_export, open_export
from service.audit.exports.verdict import export_lines
from service.audit.exports.verify import verify_export
from service.audit.receipts.files import is_receipt, read_receipt
from service.audit.receipts.verdict import receipt_lines
from service.audit.receipts.verify import verify_receipt
from service.audit.telling import finding_lines, story_of, void_lines
from service.audit.verify import Verdict, verify
from service.cli.output import print_result
from service.process import flags
from service.settings import SetupError
from service.signing.claims import receipts_in
from service.signing.jws import PublicKeys, read_jwks
from service.tlog.policy import Policy, read_policy

FILE = click.Path(path_type=Path)


@click.command("verify")
@click.argument("file", type=FILE)
@click.option("--keys", type=FILE, metavar="JWKS", help="The casino's /.well-known/jwks.json.")
@click.option(
    "--checkpoint",
    "checkpoints",
    type=FILE,
    metavar="FILE",
    multiple=True,
    help="A checkpoint, receipt, export or /tlog/origins that you kept. May be repeated.",
)
@click.option("--policy", type=FILE, metavar="FILE", help="A tlog-policy: the witnesses you trust.")
@click.option(
    "--receipt",
    "receipts",
    type=FILE,
    metavar="FILE",
    multiple=True,
    help="Receipts to compare with FILE, or the commitment of a receipt. May be repeated.",
)
@click.option(
    "--round", "told", metavar="TABLE/N", help="The round to print, if the evidence has several."
)
@flags.as_json
def command(
    file: Path,
    keys: Path | None,
    checkpoints: tuple[Path, ...],
    policy: Path | None,
    receipts: tuple[Path, ...],
    told: str | None,
    as_json: bool,
) -> None:
    """Audit an export, an evidence file or a receipt. It needs no server, Redis or secret.

    It says what FILE proves, and what it does not. Exits with 1 if a finding stands that no
    adjustment in the file has corrected. Exits with 2 if a check could not be made.
    """
    trusted = read_jwks(keys) if keys else None
    kept, witnesses = read_kept(checkpoints, receipts), read_policy(policy) if policy else None
    # Looking at the start of a pipe would use it up.
    is_evidence = not (file.is_file() and (is_export(file) or is_receipt(file)))
    if told and not is_evidence:
        raise SetupError(f"--round picks a round of an evidence file, and {file} is not one.")
    if is_evidence:
        status = _evidence(file, trusted, bool(checkpoints or policy), receipts, told, as_json)
    elif is_export(file):
        status = _export(file, trusted, witnesses, kept, receipts, as_json)
    else:
        status = _receipt(file, trusted, witnesses, kept, receipts, as_json)
    if status:
        raise SystemExit(status)


def _export(
    file: Path,
    keys: PublicKeys | None,
    policy: Policy | None,
    kept: Kept,
    receipts: Sequence[Path],
    as_json: bool,
) -> int:
    tokens = _tokens(receipts)
    with open_export(file) as reader:
        verdict = verify_export(reader, keys, policy, kept, tokens)
    print_result(verdict, export_lines(verdict), as_json)
    if verdict.has_findings:
        return 1
    return 0 if verdict.ok else 2


def _receipt(
    file: Path,
    keys: PublicKeys | None,
    policy: Policy | None,
    kept: Kept,
    receipts: Sequence[Path],
    as_json: bool,
) -> int:
    if kept.tokens:
        raise SetupError("A receipt can be compared only with a checkpoint of /tlog/checkpoint.")
    verdict = verify_receipt(read_receipt(file, receipts), keys, policy, kept.notes)
    print_result(verdict, receipt_lines(verdict), as_json)
    if verdict.has_findings:
        return 1
    return 0 if verdict.ok else 2


def _evidence(
    file: Path,
    keys: PublicKeys | None,
    wants_log: bool,
    receipts: Sequence[Path],
    told: str | None,
    as_json: bool,
) -> int:
    try:
        evidence = read_evidence(file)
    except SetupError as error:
        if not file.is_fifo():
            raise
        raise SetupError(f"{error} Only evidence can be piped: save any other to a file.") from None
    if wants_log:
        raise SetupError(
            f"{file} is evidence, which is not tied to the log, so --checkpoint and --policy "
            "cannot be checked. Ask for an export."
        )
    chosen = [round for round in evidence.rounds if told in (None, round.id)]
    if told and not chosen:
        raise SetupError(f"{file} does not hold round {told}.")
    verdict = verify(evidence, keys, _tokens(receipts))
    if len(chosen) == 1:
        verdict.story.extend(story_of(evidence, chosen[0], verdict.statement))
    print_result(verdict, _evidence_lines(verdict), as_json)
    return 0 if verdict.ok else 1


def _tokens(receipts: Sequence[Path]) -> list[str]:
    return list(dict.fromkeys(token for path in receipts for token in receipts_in(path)))


def _evidence_lines(verdict: Verdict) -> Iterator[str]:
    yield from verdict.story
    yield from void_lines(verdict.voids)
    yield (
        f"Rounds: {verdict.rounds:,} (voided: {verdict.rounds_voided:,}), "
        f"wallet movements: {verdict.movements:,}, receipts borne out: {verdict.receipts:,}."
    )
    if statement := verdict.statement:
        if statement.round is None:
            yield (
                f"The house says that it looked at {statement.table or 'all tables'} and "
                f"{statement.player or 'all players'}, from {statement.start or 'the start'} to "
                f"{statement.end or 'the end'}, up to position {statement.position:,}. "
                "Evidence cannot show that it left nothing out."
            )
        if statement.withheld:
            yield f"Voided rounds left out because they kept their seeds: {statement.withheld:,}."
        yield f"Signed at {statement.signed_at} for {statement.casino}, with key {verdict.signer}."
    yield from signer_lines(verdict.signer, verdict.signer_confirmed, verdict.retired_at)
    yield from assurance_lines(verdict.proved, verdict.not_proved)
    yield from finding_lines(verdict.findings, verdict.finding_count)
