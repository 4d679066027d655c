"""Writes an export as a stream of compressed chunks, with one page of the log in memory."""

import hashlib
import zlib
from collections.abc import Iterator

from casino.times import timestamp
from events.commit import GENESIS, Entry, header
from events.errors import LogDamaged
from events.files import Files
from events.log import SCAN_PAGE, Log
from events.progress import Progress
from events.subscription import Cursor, Subscription
from service.audit.closes.records import Close
from service.audit.exports import records as r
from service.exports.planning import Plan, record_of
from service.signing import jws
from service.signing.keyring import Keyring
from service.tlog.log import TransparencyLog
from service.tlog.proof import parse_proof

LEVEL = 3  # hashes and salts do not compress, so more effort gains little
GZIP_BITS = zlib.MAX_WBITS | 16


class Export:
    """One export. The signed end is its last chunk, so a failure never leaves a whole file."""

    def __init__(self, log: Log, tlog: TransparencyLog, keyring: Keyring, plan: Plan) -> None:
        self._log, self._tlog, self._keyring, self._plan = log, tlog, keyring, plan
        self._beginning = self._begin()
        (last,) = log.read(plan.checkpoint.size - 1, 1)
        self._covered = Subscription(log, Cursor(last.position, last.hash))
        self.withheld = 0

    @property
    def file_name(self) -> str:
        return f"{self._log.store.namespace}-{self._plan.after + 1}-{self._plan.until}.export.gz"

    def chunks(self, progress: Progress = lambda done, total: None) -> Iterator[bytes]:
        """Yields the gzip file. Each chunk takes a few milliseconds to make, and may be empty."""
        compressor, digest = zlib.compressobj(LEVEL, wbits=GZIP_BITS), hashlib.sha256()
        for records in self._pages(progress):
            lines = r.encode_lines(records)
            digest.update(lines)
            yield compressor.compress(lines)
        casino, time = self._log.store.namespace, timestamp(self._plan.time)
        statement = r.Statement(casino, time, digest.hexdigest())
        end = r.End(jws.sign(self._keyring, r.EXPORT, statement))
        yield compressor.compress(r.encode_lines([end])) + compressor.flush()

    def _begin(self) -> r.Beginning:
        plan, tlog = self._plan, self._tlog
        origins, size = tlog.origin_claims(), plan.checkpoint.size
        wanted = {plan.until, *plan.kept_sizes, *(origin.size for origin in origins)}
        trees = [
            r.EarlierTree(each, tlog.compact_range(each).root(), tlog.consistency_proof(each, size))
            for each in sorted(wanted)
            if 0 < each < size
        ]
        return r.Beginning(
            format=r.FORMAT,
            start=plan.period.start,
            end=plan.period.end,
            kept_sizes=list(plan.kept_sizes),
            after=plan.after,
            until=plan.until,
            checkpoint=plan.checkpoint.note,
            origins=[tlog.sign(origin) for origin in origins],
            compact_range=list(tlog.compact_range(plan.after).hashes),
            trees=trees,
        )

    def _pages(self, progress: Progress) -> Iterator[list[r.Beginning | r.Content]]:
        plan = self._plan
        yield [self._beginning]
        if opening := plan.opening:
            yield [self._recorded(opening)]
            for content in Files(self._log.store).read(opening.state.name, opening.state.sha256):
                yield [r.StatePart(content)]
        closes = self._later_closes()
        close = next(closes, None)
        for entries in Subscription(self._log, Cursor(plan.after)).pages(plan.until, SCAN_PAGE):
            # After a loss these positions could hold other commits, and other rounds' secrets.
            self._covered.read(until=self._covered.cursor.position)  # raises LogWentBack
            page: list[r.Beginning | r.Content] = []
            for entry in entries:
                page.append(self._line(entry))
                while close and close.position <= entry.position:
                    page.append(self._recorded(close))
                    close = next(closes, None)
            yield page
            progress(entries[-1].position - plan.after, plan.until - plan.after)

    def _later_closes(self) -> Iterator[Close]:
        """Yields the closes after the opening one, while the checkpoint covers their records."""
        plan = self._plan
        first = plan.opening.number + 1 if plan.opening else 1
        for close in filter(None, map(plan.closes.get, range(first, plan.closes.count + 1))):
            if record_of(self._log, close).position > plan.checkpoint.size:
                return
            yield close

    def _line(self, entry: Entry) -> r.Commit | r.Withheld:
        position, stream = entry.position, entry.stream
        if position >= self._plan.withheld_from.get(stream, position + 1):
            self.withheld += 1
            commit = header(entry)
            return r.Withheld(position, stream, entry.hash, commit.command, commit.follows)
        previous = self._hash_before(entry) if stream.startswith("dispute/") else None
        # A body that is not UTF-8 is already damaged, and still fails its hash afterwards.
        return r.Commit(position, stream, entry.hash, entry.body.decode(errors="replace"), previous)

    def _recorded(self, close: Close) -> r.RecordedClose:
        """Returns the commit that records a close, with its inclusion proof."""
        entry = record_of(self._log, close)
        proof = self._tlog.inclusion_proof(entry.position, self._plan.checkpoint)
        if proof is None:
            raise LogDamaged(f"The checkpoint does not cover the record of close {close.number}.")
        hashes = list(parse_proof(proof).hashes)
        return r.RecordedClose(
            entry.position, self._hash_before(entry), entry.body.decode(), hashes
        )

    def _hash_before(self, entry: Entry) -> str:
        version = header(entry).version
        if version <= 1:
            return GENESIS
        return self._log.read_stream(entry.stream, version - 2, 1)[0].hash
