"""Audits a store, from the start or from a close: its log, and all that is derived from it."""

from collections.abc import Sequence
from contextlib import closing

from msgspec import Struct

from events.log import Log
from events.progress import Progress
from service.audit import store_checks
from service.audit.auditor import Auditor
from service.audit.closes.reading import Closes
from service.audit.closes.records import ALL, CLOSE_JOBS
from service.audit.expected_models import SORTED_SETS
from service.audit.rules.findings import Finding, Findings, Scope, VoidedRound
from service.audit.second_process import SecondProcess
from service.audit.store_audit import StoreAudit
from service.commands.handler import CommandHandler
from service.projections import lobby
from service.projections.projector import Projector
from service.signing.claims import Checkpoint
from service.signing.keyring import Keyring


class Audit(Struct, frozen=True):
    """`findings` and `voids` are the first of `finding_count` and `rounds_voided`.

    `ok` means that no finding stands uncorrected. The audit read the commits after
    `from_position`, which is 0 or a close's, up to `to_position`. The counts of commits, events,
    checkpoints and closes are of those.
    """

    ok: bool
    position: int
    commits: int
    events: int
    rounds: int
    rounds_voided: int
    checkpoints: int
    read_models_position: int | None
    finding_count: int
    findings: list[Finding]
    voids: list[VoidedRound]
    from_position: int = 0
    to_position: int = 0
    closes: int = 0


def audit_log(
    handler: CommandHandler,
    projector: Projector,
    keyring: Keyring,
    scope: Scope | None = None,
    progress: Progress = lambda done, total: None,
    kept: Sequence[Checkpoint] = (),
    start: int | None = None,
    second: SecondProcess | None = None,
) -> Audit:
    """`scope` picks the rounds. Damage anywhere is reported, since it puts them all in doubt.

    A period is audited from the nearest sound close before it. `start` asks for the nearest at or
    before that position, and 0 for the whole log. `kept` are checkpoints from outside the store,
    whose signatures the caller has checked. With a `start` of 0, a `second` process shares the
    work, and the result is the same.
    """
    log, generations, scope = handler.log, projector.generations, scope or Scope()
    closes = Closes(log, keyring)
    auditor = _load_auditor(log, closes, scope, start, handler.clock())
    frozen = generations.live().frozen([*SORTED_SETS, *lobby.sorted_sets()])
    with frozen as models, closing(auditor.walk) as walk:
        # In this order, so that the log reaches at least as far as the read models.
        audit = StoreAudit(handler, models, closes, auditor, kept)
        end = store_checks.recorded_end(log, audit.findings)
        walk.dates.set_now(handler.clock())  # play went on while the close was loaded
        if second and start == 0:
            audit.share_with(second, end)
        stop = end if start == 0 else _last_to_read(closes, scope, walk.start, end)
        audit.read(stop, progress)
        if stop < end and _is_settled(auditor):
            audit.stop()
        else:
            audit.read(end, progress)
            audit.finish()
    # A rebuild drops the read models that were being compared.
    compared = generations.live().generation == models.generation
    if compared:
        audit.note_model_differences()
    findings = auditor.findings
    findings.add_all(audit.findings.kept, audit.findings.count)
    findings.add_all(closes.findings, len(closes.findings))
    _add_rechecked(handler, findings, walk.start, audit.position)
    progress(audit.position - walk.start, audit.position - walk.start)
    return Audit(
        ok=findings.ok,
        position=end if scope.position is None else min(scope.position, end),
        commits=walk.commits,
        events=walk.events,
        rounds=findings.rounds,
        rounds_voided=findings.rounds_voided,
        checkpoints=audit.checkpoints.matched,
        read_models_position=audit.models.position if compared else None,
        finding_count=findings.count,
        findings=findings.kept,
        voids=findings.voids,
        from_position=walk.start,
        to_position=audit.position,
        closes=audit.closes.matched,
    )


def _load_auditor(log: Log, closes: Closes, scope: Scope, start: int | None, now: int) -> Auditor:
    """Loads the nearest close that can be used, or begins at the log's start."""
    if start == 0:
        return Auditor(log, scope, now)
    until = min((each for each in (start, scope.position) if each is not None), default=None)
    if start is not None and scope.has_every_round:
        candidates = closes.newest_first(until)
    else:
        candidates = closes.before(scope.start, scope.end, until)
    return Auditor.nearest(log, closes, candidates, scope, now)


def _last_to_read(closes: Closes, scope: Scope, start: int, end: int) -> int:
    """Returns the position of the close that ends the period, or `end` if the audit must read on.

    It reads on from the newest close, to compare the read models as they are now. It also does so
    where the newest close has other findings, since damage anywhere is reported.
    """
    newest = next(closes.newest_first(), None)
    if newest is None or scope.end is None or newest.earliest < scope.end:
        return end
    stop = max(start, closes.last_position(scope.end, end))
    last = next(closes.newest_first(stop), None)
    if last is None or last.position != stop:
        return end
    if last.finding_count != newest.finding_count or last.findings != newest.findings:
        return end
    return stop


def _is_settled(auditor: Auditor) -> bool:
    """Whether no later commit could correct a finding, or end a round that has one."""
    awaits_adjustment = any(finding.code == "wrong_payout" for finding in auditor.findings.kept)
    return not (awaits_adjustment or auditor.walk.open_findings())


def _add_rechecked(handler: CommandHandler, findings: Findings, start: int, stop: int) -> None:
    """Adds what the rolling recheck has found in the history that this audit did not read."""
    jobs = None
    with store_checks.suppress_damage():  # the audit of that stream reports it
        jobs = handler.current(CLOSE_JOBS, ALL).state
    for damage in jobs.damage if jobs else ():
        if not start < damage.position <= stop:
            listed = [finding for finding in damage.findings if finding not in findings.kept]
            findings.add_all(listed, damage.count - len(damage.findings) + len(listed))
