"""`redfelt verify`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from service.audit.assurance import assurance_lines, signer_lines
from service.audit.evidence_file import read_evidence
from service.audit.exports.kept import read_kept
from service.audit.exports.reading import is_export, open_export
from service.audit.exports.verdict import ExportVerdict, export_lines
from service.audit.exports.verify import verify_export
from service.audit.finding_text import finding_lines, void_lines
from service.audit.receipts.files import is_receipt, read_receipt
from service.audit.receipts.verdict import ReceiptVerdict, receipt_lines
from service.audit.receipts.verify import verify_receipt
from service.audit.round_story import story_of
from service.audit.verify import EvidenceVerdict, verify
from service.cli.output import print_result
from service.process import flags
from service.settings import SetupError
from service.signing.claims import receipts_in
from service.signing.jws import PublicKeys, read_jwks
from service.tlog.policy import read_policy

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
    "--round",
    "round_id",
    metavar="TABLE/N",
    help="The round to print, if the evidence has several.",
)
@flags.as_json
def command(
    file: Path,
    keys: Path | None,
    checkpoints: tuple[Path, ...],
    policy: Path | None,
    receipts: tuple[Path, ...],
    round_id: str | None,
    as_json: bool,
) -> None:
    """Audit an export, an evidence file or a receipt. It needs no server, Redis or secret.

    It says what FILE proves, and what it does not. Exits with 1 if a finding stands that no
    adjustment in the file has corrected. Exits with 2 if a check could not be made.
    """
    trusted = read_jwks(keys) if keys else None
    kept = read_kept(checkpoints, receipts)
    witnesses = read_policy(policy) if policy else None
    # Looking at the start of a pipe would use it up.
    is_evidence = not (file.is_file() and (is_export(file) or is_receipt(file)))
    if is_evidence:
        _verify_evidence(file, trusted, bool(checkpoints or policy), receipts, round_id, as_json)
    elif round_id:
        raise SetupError(f"--round picks a round of an evidence file, and {file} is not one.")
    elif is_export(file):
        tokens = _tokens(receipts)
        with open_export(file) as reader:
            export = verify_export(reader, trusted, witnesses, kept, tokens)
        _report(export, export_lines(export), as_json)
    elif kept.tokens:
        raise SetupError("A receipt can be compared only with a checkpoint of /tlog/checkpoint.")
    else:
        receipt = verify_receipt(read_receipt(file, receipts), trusted, witnesses, kept.notes)
        _report(receipt, receipt_lines(receipt), as_json)


def _report(verdict: ExportVerdict | ReceiptVerdict, lines: Iterable[str], as_json: bool) -> None:
    """Prints a verdict. Exits with 1 if it has findings, or 2 if a check could not be made."""
    print_result(verdict, lines, as_json)
    if verdict.has_findings:
        raise SystemExit(1)
    if not verdict.ok:
        raise SystemExit(2)


def _verify_evidence(
    file: Path,
    keys: PublicKeys | None,
    has_log_options: bool,
    receipts: Sequence[Path],
    round_id: str | None,
    as_json: bool,
) -> None:
    try:
        evidence = read_evidence(file)
    except SetupError as error:
        if not file.is_fifo():
            raise
        raise SetupError(f"{error} Only evidence can be piped: save any other to a file.") from None
    if has_log_options:
        raise SetupError(
            f"{file} is evidence, which is not tied to the log, so --checkpoint and --policy "
            "cannot be checked. Ask for an export."
        )
    chosen = [round for round in evidence.rounds if round_id in (None, round.id)]
    if round_id and not chosen:
        raise SetupError(f"{file} does not hold round {round_id}.")
    verdict = verify(evidence, keys, _tokens(receipts))
    if len(chosen) == 1:
        verdict.story.extend(story_of(evidence, chosen[0], verdict.statement))
    print_result(verdict, _evidence_lines(verdict), as_json)
    if not verdict.ok:
        raise SystemExit(1)


def _tokens(receipts: Sequence[Path]) -> list[str]:
    return list(dict.fromkeys(token for path in receipts for token in receipts_in(path)))


def _evidence_lines(verdict: EvidenceVerdict) -> Iterator[str]:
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
