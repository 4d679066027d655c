"""`redfelt audit`."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click

from service.audit.finding_text import finding_lines, void_lines
from service.audit.log_audit import Audit, audit_log
from service.audit.rules.findings import Findings
from service.audit.second_process import second_process
from service.audit.store_checks import recorded_end
from service.audit.verdicts import note_verdict
from service.cli.output import print_result
from service.cli.progress import progress_bar
from service.process import flags
from service.settings import SetupError
from service.signing import jws
from service.signing.claims import CHECKPOINT, MAX_FILE_BYTES, Checkpoint, tokens_in
from service.startup import reopen_house, visit
from service.text.files import read_text
from service.tlog.checkpoint import looks_like_checkpoint
from service.tlog.fields import clean

FILE = click.Path(path_type=Path)
LATEST = 10**18  # past any position
LONG_LOG = 5000  # commits; a shorter log gains too little from a second process


def _position(context: click.Context, option: click.Parameter, text: str | None) -> int:
    if text is None:
        return 0
    if text == "latest":
        return LATEST
    if not re.fullmatch("[0-9]{1,18}", text):
        raise click.BadParameter("Give `latest`, or a close's `position` from GET /v1/closes.")
    return int(text)


@click.command("audit")
@flags.data_dir
@click.option(
    "--checkpoint",
    "files",
    type=FILE,
    metavar="FILE",
    multiple=True,
    help="Checkpoints that were kept outside the store. May be given several times.",
)
@click.option(
    "--keys",
    type=FILE,
    metavar="JWKS",
    help="The public keys that signed those checkpoints.  [default: the casino's own]",
)
@click.option(
    "--from",
    "start",
    metavar="CLOSE",
    callback=_position,
    help="Start at a close: `latest`, or the nearest at or before a position.",
)
@flags.as_json
def command(
    data_dir: str | None, files: tuple[Path, ...], keys: Path | None, start: int, as_json: bool
) -> None:
    """Check the whole log, and the read models.

    It checks the hashes, and every card, action and payout, and works out each close again. Play
    can go on meanwhile. Exits with 1 if a finding stands that no adjustment has corrected.
    """
    given = jws.read_jwks(keys) if keys else None
    config = flags.config(data_dir=data_dir)
    with visit(config) as house:
        trusted = given or jws.published_keys(house.keyring)
        signed = [each for file in files for each in _checkpoints(file, trusted)]
        kept = [each.claims for each in signed if each]
        is_long = not start and recorded_end(house.log, Findings()) >= LONG_LOG
        forking = second_process(lambda: reopen_house(config).log) if is_long else nullcontext()
        with forking as second, progress_bar("Auditing") as progress:  # the bar has a thread
            audit = audit_log(
                house.handler, house.projector, house.keyring, None, progress, kept, start, second
            )
        passed = sum(checkpoint.position < audit.from_position for checkpoint in kept)
        all_kept = bool(kept) and not passed
        note_verdict(house.log, house.clock, "log", audit, kept_checkpoints=all_kept)
    for warning in _retirement_warnings(signed):
        click.echo(warning, err=True)
    print_result(audit, _lines(audit, start, len(kept), passed), as_json)
    if not audit.ok:
        raise SystemExit(1)


def _checkpoints(file: Path, keys: jws.PublicKeys) -> Iterator[jws.Signed[Checkpoint] | None]:
    """Yields None for one that a retired key signed after its retirement."""
    if file.is_file() and looks_like_checkpoint(clean(read_text(file, MAX_FILE_BYTES))):
        raise SetupError(
            f"{file} is from /tlog/checkpoint. Give it to `redfelt verify`, with an export. "
            "This command takes the answer of GET /v1/checkpoints."
        )
    for token in tokens_in(file):
        try:
            yield jws.verify(token, CHECKPOINT, Checkpoint, keys)
        except jws.SignedAfterRetirement:
            yield None
        except jws.BadSignature as error:
            raise SetupError(f"{file} cannot serve as a checkpoint: a signature {error}.") from None


def _retirement_warnings(signed: list[jws.Signed[Checkpoint] | None]) -> Iterator[str]:
    if late := signed.count(None):
        yield f"Given checkpoints left out, as their key had been retired: {late:,}."
    for retired_at in sorted({each.retired_at for each in signed if each and each.retired_at}):
        yield jws.retirement_warning(retired_at)


def _lines(audit: Audit, start: int, kept: int, passed: int) -> Iterator[str]:
    """`passed` of the `kept` checkpoints lie before the close that the audit began at."""
    yield from void_lines(audit.voids)
    if audit.from_position:
        yield f"Began at the close at position {audit.from_position:,}, with its findings."
    elif start:
        yield "There is no close that early which can be used, so the whole log was read."
    yield (
        f"Audited up to position {audit.position:,}. Events: {audit.events:,}, ended rounds: "
        f"{audit.rounds:,} (voided: {audit.rounds_voided:,}), checkpoints: {audit.checkpoints:,}."
    )
    if audit.closes:
        yield f"Closes that match the log: {audit.closes:,}."
    if audit.read_models_position is None:
        yield "The read models were rebuilt meanwhile, and so not checked."
    elif audit.read_models_position < audit.position:
        yield f"The read models were checked up to position {audit.read_models_position:,}."
    if passed:
        yield f"Given checkpoints that lie before the close, and were not checked: {passed:,}."
    if kept == passed:
        yield "Without --checkpoint, a log that was rewritten with new hashes could pass."
    yield from finding_lines(audit.findings, audit.finding_count)
