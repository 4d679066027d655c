"""The rolling recheck: audits some old history each day, and starts again at the end."""

from contextlib import closing

from casino.times import DAY_MS
from events.archive.object_store import ArchiveDamaged
from events.archive.segments import BlockCache
from events.commit import GENESIS, chain
from events.errors import LogDamaged
from events.log import Log
from events.progress import Progress
from service.audit import store_checks
from service.audit.auditor import Auditor
from service.audit.closes.reading import Closes
from service.audit.closes.records import (
    ALL,
    ANOTHER_LOG,
    CLOSE_JOBS,
    CLOSES,
    Close,
    Damage,
    HistoryRechecked,
)
from service.audit.rules.findings import Findings
from service.audit.store_audit import StoreAudit
from service.closes import schedule
from service.commands.handler import CommandHandler
from service.commands.request import SYSTEM, Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.projections.projector import Projector
from service.signing.keyring import Keyring

LEAST_DAYS = 2  # of history in a run, so that it gains on the log however busy the casino is
BYTES_PER_COMMIT = 1000  # loading this much of a close costs about as much as auditing a commit
MAX_DAMAGED = 20  # closes whose damage is remembered; more are found on the next time round
MAX_LISTED = 5  # findings for each of them


def recheck(
    handler: CommandHandler,
    projector: Projector,
    keyring: Keyring,
    budget: int,
    progress: Progress = lambda done, total: None,
) -> HistoryRechecked:
    """Audits about `budget` commits, from one close to the next, and records what is wrong.

    Up to half of that goes to earlier damage, which stands until a recheck finds it mended.
    """
    schedule.require_upgraded(handler)
    log, before = handler.log, schedule.jobs(handler)
    log.store.blocks = BlockCache()  # or a cached block would hide a damaged segment
    closes = Closes(log, keyring)
    count = closes.count
    # A dict keeps its order, so the damage that was looked at longest ago comes first.
    damaged = {damage.number: damage for damage in before.damage}
    spent, checked = 0, set[int]()

    def check(number: int) -> int:
        damage, cost = _recheck(handler, projector, Closes(log, keyring), number, progress)
        checked.add(number)
        damaged.pop(number, None)
        if damage.count and len(damaged) < MAX_DAMAGED:
            damaged[number] = damage
        return cost

    for number in list(damaged):
        if not checked or spent < budget // 2:
            spent += check(number)
    reached, days = before.reached, set[int]()
    for _ in range(count):
        following = reached % count + 1
        if close := closes.get(following):
            days.add(close.latest // DAY_MS)
        if len(days) > LEAST_DAYS and spent >= budget:
            break
        reached = following
        if reached not in checked:
            spent += check(reached)
    event = HistoryRechecked(reached, list(damaged.values()))

    def decide(work: UnitOfWork) -> Outcome:
        if work.load(CLOSES, ALL).version >= count:  # or a recovery has dropped closes meanwhile
            work.emit(CLOSE_JOBS, ALL, [event])
        return work.outcome(CLOSE_JOBS, ALL)

    handler.run(Request(SYSTEM), "recheck", CLOSE_JOBS.stream(ALL), decide)
    return event


def _recheck(
    handler: CommandHandler, projector: Projector, closes: Closes, number: int, progress: Progress
) -> tuple[Damage, int]:
    """Checks the commits that one close adds. Also returns what that cost, in commits."""
    log, findings, close = handler.log, Findings(), closes.get(number)
    if close is None:
        return Damage(number, 0, 1, closes.faults_of(number)), 1
    previous = next(filter(None, map(closes.get, range(number - 1, 0, -1))), None)
    try:
        auditor = Auditor.at(log, closes, previous) if previous else Auditor(log)
        if auditor:
            _audit(handler, projector, closes, auditor, close, findings, progress)
        else:
            _compare_hash(log, closes, previous, close, findings, progress)
    except (ArchiveDamaged, LogDamaged) as error:
        findings.note("damaged_archive", str(error), close.position)
    for fault in closes.faults_of(number):
        findings.add(fault)
    commits = close.position - (previous.position if previous else 0)
    cost = commits + (close.state.size + close.derived.size) // BYTES_PER_COMMIT
    return Damage(number, close.position, findings.count, findings.kept[:MAX_LISTED]), cost


def _audit(
    handler: CommandHandler,
    projector: Projector,
    closes: Closes,
    auditor: Auditor,
    close: Close,
    findings: Findings,
    progress: Progress,
) -> None:
    models, known = projector.generations.live(), len(auditor.findings.kept)
    with closing(auditor.walk):
        audit = StoreAudit(handler, models, closes, auditor, frozen=False)
        audit.read(close.position, progress)
        audit.stop()
    if projector.generations.live().generation == models.generation:
        audit.note_model_differences()
    if any(finding.code == "wrong_close" for finding in audit.findings.kept):
        # Otherwise the close has these findings already, and passes them on.
        found = auditor.findings.kept[known:]
        findings.add_all(found, len(found))
    findings.add_all(audit.findings.kept, audit.findings.count)


def _compare_hash(
    log: Log,
    closes: Closes,
    previous: Close | None,
    close: Close,
    findings: Findings,
    progress: Progress,
) -> None:
    """With no state to start from, the signed hashes still show whether a commit has changed."""
    start, running = (previous.position, previous.hash) if previous else (0, GENESIS)
    for page in store_checks.pages(log, close.position, findings, start):
        for entry in page:
            running = chain(running, entry.body)
        progress(page[-1].position - start, close.position - start)
    if running != close.hash:
        findings.note("wrong_close", f"Close {close.number} {ANOTHER_LOG}.", close.position)
    closes.has_files(close)
