"""`redfelt verify`."""

from collections.abc import Iterator
from pathlib import Path

import click

from service.audit.evidence_file import read_evidence
from service.audit.telling import finding_lines, story_of, void_lines
from service.audit.verify import Verdict, verify
from service.cli.output import print_result
from service.process import flags
from service.settings import SetupError
from service.signing.claims import tokens_in
from service.signing.jws import read_jwks

FILE = click.Path(path_type=Path)


@click.command("verify")
@click.argument("file", type=FILE)
@click.option("--keys", type=FILE, metavar="JWKS", help="The casino's /.well-known/jwks.json.")
@click.option(
    "--receipt",
    "receipts",
    type=FILE,
    metavar="FILE",
    multiple=True,
    help="Receipts that the evidence must bear out. May be given several times.",
)
@click.option("--round", "told", metavar="TABLE/N", help="The round to tell, in a file of several.")
@flags.as_json
def command(
    file: Path, keys: Path | None, receipts: tuple[Path, ...], told: str | None, as_json: bool
) -> None:
    """Audit an evidence file, and tell its round's story. It needs no server and no Redis.

    Exits with 1 if a finding stands that no adjustment in the file has corrected.
    """
    trusted = read_jwks(keys) if keys else None
    evidence = read_evidence(file)
    chosen = [round for round in evidence.rounds if told in (None, round.id)]
    if told and not chosen:
        raise SetupError(f"{file} does not hold round {told}.")
    verdict = verify(
        evidence, trusted, list(dict.fromkeys(t for path in receipts for t in tokens_in(path)))
    )
    if len(chosen) == 1:
        verdict.story.extend(story_of(chosen[0], verdict.statement))
    print_result(verdict, _lines(verdict), as_json)
    if not verdict.ok:
        raise SystemExit(1)


def _lines(verdict: Verdict) -> Iterator[str]:
    yield from verdict.story
    yield from void_lines(verdict.voids)
    yield (
        f"Rounds: {verdict.rounds:,} (voided: {verdict.rounds_voided:,}), "
        f"wallet movements: {verdict.movements:,}, receipts borne out: {verdict.receipts:,}."
    )
    if statement := verdict.statement:
        if statement.round is None:
            yield (
                f"It covers {statement.table or 'every table'} and "
                f"{statement.player or 'every player'}, from {statement.start or 'the start'} "
                f"to {statement.end or 'the end'}, up to position {statement.position:,}."
            )
        if statement.withheld:
            yield f"Voided rounds left out because they kept their seeds: {statement.withheld:,}."
        yield f"Signed at {statement.signed_at} for {statement.casino}, with key {verdict.signer}."
        if verdict.signer_confirmed:
            yield "The signer is confirmed: that key is among the keys given."
        else:
            yield "The signer is unconfirmed: anybody could have made this file. Give --keys."
    yield from finding_lines(verdict.findings, verdict.finding_count)
