"""Makes a casino from backups. The fence stays up throughout, so nothing is served early."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from events import append as a
from events.backup import kept
from events.backup import records as r
from events.backup.chains import Chains
from events.backup.incremental import Summary, read_again
from events.backup.keys import write_key
from events.backup.reading import Checked, Record
from events.errors import StoreError
from events.files import Files
from events.log import Log
from events.progress import Progress
from events.recovery.fence import Fence, Loss, RecoveryAppender
from service.projections.rebuild import rebuild
from service.signing.rotation import note_in_use
from service.storage.backup.archiving import RestoreArchiver, unfinished_archive
from service.storage.backup.seals import master_keys_of
from service.storage.recovery import Recovery, void_open_rounds

BATCH = 500
BATCH_BYTES = 4 * 1024 * 1024


class TakenOver(StoreError):
    def __init__(self) -> None:
        super().__init__("Another restore has taken over this store.")


def restore(log: Log, recovery: Recovery, backups: Sequence[Summary], progress: Progress) -> int:
    """Loads a checked chain, and returns how many rounds it voided.

    Progress counts each commit twice.
    """
    store, fence, chains = log.store, Fence(log.store), Chains()
    end, master_keys = backups[-1].last.position, master_keys_of(backups)
    loss = Loss("restore", end)
    epoch = _clear_behind_fence(log, recovery, loss)
    try:
        appender, archiver = RecoveryAppender(log, epoch), RestoreArchiver(log, epoch)
        for backup in backups:
            contents = read_again(backup, chains, lambda position: progress(position, 2 * end))
            if backup is not backups[-1]:
                contents = (record for record in contents if not _is_superseded(record))
            for _, run in groupby(contents, _run_of):
                _load_run(log, appender, archiver, run)
        store.set_first_key_id(master_keys[0], overwrite=True)
        log.set_claim_count(chains.claims)
        note_in_use(store, *master_keys)
        handler = recovery.behind_fence(epoch)
        rebuild(handler, lambda done, all: progress(all + done, 2 * all), reindexes=False)
        voided = void_open_rounds(handler, epoch, loss)
        if not fence.take_down(epoch):
            raise a.Fenced
        archiver.finish()
    except a.Fenced:
        raise TakenOver from None
    recovery.loss_detector.review()  # sets the high-water mark, so that none is inherited
    return voided


def restore_as_is(log: Log, recovery: Recovery, backup: Summary) -> None:
    """Loads the keys unchanged. The fence stays up, so no saved round can be played on."""
    store, fence, position = log.store, Fence(log.store), backup.beginning.position
    epoch = _clear_behind_fence(log, recovery, Loss("restore", position))
    for part in read_again(backup, Chains(), lambda position: None):
        assert isinstance(part, r.KeyPart)
        write_key(store, part)
    if not fence.change_loss(epoch, Loss("operator", position, "It was restored as it was saved.")):
        raise TakenOver
    recovery.loss_detector.review()


def _clear_behind_fence(log: Log, recovery: Recovery, loss: Loss) -> int:
    """Puts up the fence, removes what an unfinished restore left, and returns the epoch."""
    store, fence = log.store, Fence(log.store)
    before = fence.state()
    left_behind = unfinished_archive(log, before)
    epoch = fence.put_up(before.epoch, recovery.high_water_mark.highest(), loss)
    if not epoch:
        raise StoreError(
            f"The store is not empty: the namespace {store.namespace} holds a casino. Restore "
            "into a new --data-dir, or set another REDFELT_NAMESPACE."
        )
    store.clear_all_but_metadata()
    if left_behind:
        left_behind.object_store.remove(left_behind.home)
    return epoch


def _is_superseded(record: Record) -> bool:
    """Whether a later backup replaces it, as each holds all the records that never expire."""
    return isinstance(record, r.Kept) and record.expires_at is None


def _run_of(record: Record) -> object:
    return record.name if isinstance(record, r.FilePart) else type(record)


def _load_run(
    log: Log, appender: RecoveryAppender, archiver: RestoreArchiver, run: Iterator[Record]
) -> None:
    """Loads a run of similar records: the commits, one file's parts, or the kept records."""
    first = next(run)
    whole = chain([first], run)
    if isinstance(first, Checked):
        for batch in _batches(record for record in whole if isinstance(record, Checked)):
            _append(appender, batch)
            archiver.after_commits([commit.entry for commit in batch])
    elif isinstance(first, r.FilePart):
        parts = (record.content for record in whole if isinstance(record, r.FilePart))
        archiver.after_file(Files(log.store).write(first.name, parts))
    else:
        kept.write(log.store, (record for record in whole if isinstance(record, r.Kept)))


def _append(appender: RecoveryAppender, batch: list[Checked]) -> None:
    """Writes commits through the append script, which rebuilds the heads and indexes."""
    writes: dict[str, a.StreamWrite] = {}
    for commit in batch:
        writes.setdefault(commit.entry.stream, commit.write).head = commit.write.head
    new = [a.NewCommit(c.entry.stream, c.entry.hash, c.entry.body) for c in batch]
    result = appender.append(a.Append("restore", list(writes.values()), new))
    if result != a.Appended(batch[-1].entry.position):
        raise StoreError("Redis lost part of what was restored. Run `redfelt restore` again.")


def _batches(commits: Iterable[Checked]) -> Iterator[list[Checked]]:
    batch, size = list[Checked](), 0
    for commit in commits:
        batch.append(commit)
        size += len(commit.entry.body)
        if len(batch) == BATCH or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
