"""This process's cache of aggregates. It may be stale, as every append checks the versions."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from redis import RedisError

from events.aggregate import Aggregate, AggregateType, S
from events.append import StaleStream, version_of
from events.commit import Commit, E, Entry, chain
from events.errors import LogDamaged
from events.log import Log

MAX_CACHED = 50_000
_EMPTY: Aggregate[Any] = Aggregate()


class AggregateCache:
    def __init__(self, log: Log) -> None:
        self.log = log
        self._aggregates: OrderedDict[str, Aggregate[Any]] = OrderedDict()

    def cached(self, stream: str) -> Aggregate[Any]:
        return self._aggregates.get(stream, _EMPTY)

    def remember(self, stream: str, aggregate: Aggregate[Any]) -> None:
        self._aggregates.pop(stream, None)
        self._aggregates[stream] = aggregate
        if len(self._aggregates) > MAX_CACHED:
            self._aggregates.popitem(last=False)

    def advance(
        self, aggregate_type: AggregateType[S, E], aggregate: Aggregate[S], entry: Entry
    ) -> tuple[Aggregate[S], Commit[E]]:
        """Applies the next commit that a subscription has read, and caches the result if it is new.

        A commit that this process made is in the cache already, and is not folded again.
        """
        cached = self.cached(entry.stream)
        if cached.hash == entry.hash == chain(aggregate.hash, entry.body):
            return cached, aggregate_type.decode(entry)
        advanced, commit = aggregate_type.advance(aggregate, entry)
        if cached.version < advanced.version:
            self.remember(entry.stream, advanced)  # saves the next command a concurrency conflict
        return advanced, commit

    def follow(self, aggregate_type: AggregateType[S, E], entry: Entry) -> None:
        """Applies a commit that a subscription has read, if it is a cached aggregate's next."""
        cached = self.cached(entry.stream)
        is_candidate = cached.version and cached.hash != entry.hash
        if is_candidate and aggregate_type.id_of(entry.stream):
            # No error may stop the subscription. A command will catch up, or report the error.
            with suppress(Exception):
                self.remember(entry.stream, aggregate_type.advance(cached, entry)[0])

    def catch_up(
        self, aggregate_type: AggregateType[S, E], known: Aggregate[S], stale: StaleStream
    ) -> Aggregate[S]:
        """Brings an aggregate up to date, from the newest base that is part of its hash chain."""
        version = version_of(stale.head)
        damage = LogDamaged(f"{stale.stream} does not end at its head. Run `redfelt audit`.")
        for base in self._bases(aggregate_type, known, stale):
            aggregate = base
            try:
                for entry in self._between(base.version, version, stale):
                    aggregate, _ = aggregate_type.advance(aggregate, entry)
            except LogDamaged as error:
                damage = error
                continue
            if aggregate.expected_version == stale.head:
                self.remember(stale.stream, aggregate)
                took_further_reads = version - base.version > len(stale.tail)
                if took_further_reads and stale.in_redis:
                    with suppress(RedisError):  # a full Redis can still be read
                        snapshot = aggregate_type.to_snapshot(aggregate)
                        self.log.save_snapshots({stale.stream: snapshot})
                return aggregate
        raise damage

    def commit(self, aggregate_type: AggregateType[S, E], id: str, version: int) -> Commit[E]:
        entries = self.log.scan_stream(aggregate_type.stream(id), version - 1, version)
        return aggregate_type.decode(next(entries))

    def _bases(
        self, aggregate_type: AggregateType[S, E], known: Aggregate[S], stale: StaleStream
    ) -> Iterator[Aggregate[S]]:
        if stale.after > known.version:
            yield aggregate_type.from_snapshot(stale.snapshot)
        yield known
        # The cached commits are no longer in the log, after a restore or a failover.
        yield aggregate_type.from_snapshot(self.log.snapshot(stale.stream))
        yield _EMPTY

    def _between(self, after: int, until: int, stale: StaleStream) -> Iterator[Entry]:
        if after == stale.after:
            yield from stale.tail
            after += len(stale.tail)
        yield from self.log.scan_stream(stale.stream, after, until)
