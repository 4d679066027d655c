"""Takes a backup while play goes on."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile

import structlog
from msgspec import Raw

from events.append import IDEMPOTENCY_TTL_MS
from events.archive.object_store import ArchiveDamaged
from events.backup import kept
from events.backup import records as r
from events.backup.chains import Chains
from events.backup.incremental import Summary
from events.backup.keys import read_keys
from events.backup.writing import Writer, new_backup
from events.commit import Entry
from events.errors import LogDamaged, StoreError
from events.files import CHUNK, FileDamaged, Files
from events.log import PAGE, Log
from events.progress import Progress
from events.recovery.fence import Fence
from events.store import Store
from service.clock.sources import MAX_AHEAD_MS, Clock, redis_clock
from service.commands import refused
from service.commands.request import Outcome, recorded_outcome
from service.signing.keyring import Keyring
from service.storage.backup.seals import require_own, sealing_secret

_KEY_IDS = re.compile(rb'"key_id":"([0-9a-f]{12})"')
# A `File` in an event.
_FILES = re.compile(rb'{"name":("[^"]+"),"size":[0-9]+,"sha256":"([0-9a-f]{64})"')


class _Dependencies:
    """The master keys and the files that some commits name."""

    def __init__(self) -> None:
        self.key_ids: set[str] = set()
        self.files: dict[str, str] = {}  # each one's digest, by name

    def add(self, entry: Entry) -> None:
        self.key_ids.update(id.decode() for id in _KEY_IDS.findall(entry.body))
        if b'"sha256"' in entry.body:
            for name, sha256 in _FILES.findall(entry.body):
                self.files[json.loads(name)] = sha256.decode()


def take(
    log: Log,
    keyring: Keyring,
    clock: Clock,
    path: Path,
    progress: Progress,
    *,
    overwrite: bool = False,
    earlier: Summary | None = None,
) -> tuple[r.Beginning, r.End]:
    """Writes the whole casino, or only what is new since an earlier backup."""
    store, fence = log.store, Fence(log.store)
    with new_backup(path, overwrite=overwrite) as writer:
        epoch = fence.state().epoch
        # Read before the log's position, or a restored webhook could be ahead and skip messages.
        webhooks = list(kept.read(store, "webhook:"))
        beginning = _beginning(log, clock, earlier)
        if earlier:
            require_own(earlier, store, keyring)
            _require_continued(log, earlier)
        writer.write(beginning)
        chains = Chains(beginning.after, partial(_hash_of_version, log) if earlier else None)
        try:
            named = _write_log(log, writer, chains, beginning, progress)
        except LogDamaged as error:
            raise LogDamaged(
                f"{error} No backup was written: it could not be restored. To save the damaged "
                "store, give --as-is."
            ) from None
        files = Files(store)
        if earlier:  # a file is stored before the commit that names it, so the chain has the others
            digests = earlier.end.left_out | named.files
            names = set(digests)
        else:
            digests = named.files
            names = {*digests, *files.names()}
        left_out = _write_files(files, writer, names, digests, path.parent)
        # The margin is for a failover to a Redis whose clock differs.
        since = earlier.beginning.taken_at - MAX_AHEAD_MS if earlier else 0
        idempotency_records = _idempotency_records(log, chains, since)
        for record in chain(webhooks, _refused_actions(store, since), idempotency_records):
            writer.write(record)
        if fence.state().epoch != epoch or _hash_at(log, beginning.position) != beginning.hash:
            raise StoreError("The casino recovered from a loss during the backup. Take it again.")
        return beginning, _end(store, keyring, writer, named.key_ids, left_out)


def take_as_is(
    log: Log,
    keyring: Keyring,
    clock: Clock,
    path: Path,
    progress: Progress,
    *,
    overwrite: bool = False,
) -> tuple[r.Beginning, r.End]:
    """Saves Redis's keys unchecked. They are read one by one, so the store must not change."""
    store, fence = log.store, Fence(log.store)
    with new_backup(path, overwrite=overwrite) as writer:
        before, archived = fence.state(), _archived(log)
        position = before.position
        beginning = r.Beginning(r.FULL_FORMAT, store.namespace, position, clock(), as_is=True)
        writer.write(beginning)
        for part in read_keys(store, progress):
            writer.write(part)
        if (fence.state(), _archived(log)) != (before, archived):
            raise StoreError(
                "The store changed while it was being saved. Stop the API and the workers first."
            )
        return beginning, _end(store, keyring, writer, set(), {})


def _archived(log: Log) -> tuple[int, int]:
    """Returns how far commits, and how far references, have moved to the archive."""
    return log.catalogue.reach()[0], log.catalogue.key_index(with_root=False).position


def _beginning(log: Log, clock: Clock, earlier: Summary | None) -> r.Beginning:
    # Redis's clock dates the records that the next backup looks for, so this is never ahead of it.
    taken_at = min(clock(), redis_clock(log.store))
    position = log.position()
    return r.Beginning(
        format=r.INCREMENTAL_FORMAT if earlier else r.FULL_FORMAT,
        namespace=log.store.namespace,
        position=position,
        taken_at=taken_at,
        hash=_hash_at(log, position),
        casino=log.store.first_key_id() or "",
        since=earlier.last if earlier else None,
    )


def _require_continued(log: Log, earlier: Summary) -> None:
    """Refuses a log that lacks the backup's last commit. Its salt makes that commit unique."""
    last, namespace = earlier.last, earlier.beginning.namespace
    if _hash_at(log, last.position) != last.hash:
        cause = "a recovery or a restore has undone that commit"
        if namespace != log.store.namespace:
            cause += f", or {namespace} is another casino with the same secrets"
        raise r.BadBackup(
            "fork",
            f"The log does not continue {earlier.path}, which ends at position {last.position}: "
            f"{cause}. Give --since a backup from before that, or take a full one.",
        )


def _hash_at(log: Log, position: int) -> str:
    found = log.read(position - 1, 1, position) if position else []
    return found[0].hash if found else ""


def _hash_of_version(log: Log, stream: str, version: int) -> str:
    found = log.read_stream(stream, version - 1, 1)
    return found[0].hash if found else ""


def _refused_actions(store: Store, since: int) -> Iterator[r.Kept]:
    records = kept.read(store, "refused:", hashes=True)
    return (record for record in records if _is_written_since(record, refused.KEPT_MS, since))


def _idempotency_records(log: Log, chains: Chains, since: int) -> Iterator[r.Kept]:
    """Yields the records to keep. One from after the backup's end would claim a success."""
    for record in kept.read_idempotency_records(log.store):
        assert isinstance(record.value, bytes)
        outcome = recorded_outcome(record.value)
        if outcome and outcome.changed:
            belongs = outcome.version in chains.versions(outcome.stream)
        else:
            is_new = _is_written_since(record, IDEMPOTENCY_TTL_MS, since)
            belongs = is_new and (outcome is None or _is_reached(log, chains, outcome))
        if belongs:
            yield record


def _is_written_since(record: r.Kept, lifetime_ms: int, since: int) -> bool:
    return record.expires_at is None or record.expires_at - lifetime_ms >= since


def _is_reached(log: Log, chains: Chains, outcome: Outcome) -> bool:
    """Whether the stream had reached the outcome's version by the backup's end."""
    if saved := chains.versions(outcome.stream):
        return outcome.version <= saved[-1]
    if outcome.version == 0:
        return True
    found = log.read_stream(outcome.stream, outcome.version - 1, 1)
    return bool(found) and found[0].position <= chains.position


def _end(
    store: Store, keyring: Keyring, writer: Writer, key_ids: set[str], left_out: dict[str, str]
) -> r.End:
    master_keys = _keys_needed(store, keyring, key_ids)
    return writer.end(master_keys, sealing_secret(keyring, master_keys), left_out)


def _keys_needed(store: Store, keyring: Keyring, named: set[str]) -> list[str]:
    """Returns the casino's first master key, then every other that may have signed something."""
    first = store.first_key_id()
    assert first is not None
    keyring.reload()
    used = [id for id in keyring.ids if id != keyring.next_id]
    return list(dict.fromkeys([first, *used, *sorted(named)]))


def _write_log(
    log: Log, writer: Writer, chains: Chains, beginning: r.Beginning, progress: Progress
) -> _Dependencies:
    named, after, until = _Dependencies(), beginning.after, beginning.position
    for entry in log.scan(after, until):
        chains.add(entry)
        named.add(entry)
        writer.write(r.Commit(entry.position, entry.stream, entry.hash, Raw(entry.body)))
        if entry.position % PAGE == 0:
            progress(entry.position - after, until - after)
    chains.end_at(until)
    progress(until - after, until - after)
    return named


def _write_files(
    files: Files, writer: Writer, names: Iterable[str], digests: Mapping[str, str], scratch: Path
) -> dict[str, str]:
    """Returns those of `digests` whose files were missing or damaged, and so were left out."""
    left_out = {}
    for name in sorted(names):
        # Copied first, since a file can be deleted while it is read.
        with TemporaryFile(dir=scratch) as copy:
            try:
                copy.writelines(files.read(name, digests.get(name)))
            except (FileDamaged, ArchiveDamaged):  # a lost report must not cost the log its backup
                structlog.get_logger().warning("A file is gone or damaged, so left out", file=name)
                if name in digests:
                    left_out[name] = digests[name]
                continue
            parts = max(1, ceil(copy.tell() / CHUNK))  # an empty file has one too
            copy.seek(0)
            for part in range(parts):
                writer.write(r.FilePart(name, part, copy.read(CHUNK)))
    return left_out
