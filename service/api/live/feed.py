"""Follows the log once for each process, and passes each table's commits to its live streams."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import structlog

from casino.refusals import Refusal
from events.aggregate import Aggregate
from events.commit import Entry, header
from events.errors import STORE_FAILURES, LogDamaged
from events.log import Log
from events.subscription import Cursor, LogWentBack, Subscription
from service.access.credentials import Credentials
from service.access.keys import ACCESS, KeyRevoked, SessionsEnded
from service.access.roles import Caller
from service.api.live.capacity import STREAMS_FULL, TOO_MANY_STREAMS, allowance
from service.api.live.listener import Listener
from service.api.live.messages import CommitMessage, Message, SnapshotMessage
from service.api.scheduling import FairSemaphore
from service.commands.aggregate_types import TABLES, AnyTable
from service.commands.copies import follow_all
from service.commands.handler import CommandHandler
from service.commands.originals import ORIGINALS
from service.process.logs import log_crash
from service.queries.history import TableAt
from service.settings.limits import StreamSettings

TICK_MS = 250
BATCH = 400  # under what a listener may fall behind, so one batch drops nobody
BATCHING_PAUSE_S = 0.02  # a call to Redis costs more than a commit, so commits are left to pile up
MAX_PROBED = 32  # connections that one `join` checks for having been closed
MAX_CATCHING_UP = 4  # streams that replay a missed update in one turn of the event loop


@dataclass(slots=True)
class _WatchedTable:
    aggregate: Aggregate[AnyTable]
    listeners: set[Listener] = field(default_factory=set)

    def broadcast(self, message: Message, now: int) -> None:
        """Delivers to every listener. An error ends only the stream that it came from."""
        for listener in self.listeners:
            try:
                listener.deliver(message, now)
            except Exception as error:
                log_crash(error)
                listener.end()


class Feed:
    """A subscription to the log, read by a thread that runs only while there are listeners."""

    def __init__(
        self,
        log: Log,
        handler: CommandHandler,
        credentials: Credentials,
        settings: StreamSettings,
        capacity: int,
    ) -> None:
        self._log = log
        self.handler = handler
        self.clock = handler.clock
        self.credentials = credentials
        self.settings = settings
        self.capacity = capacity
        self.catch_up_slots = FairSemaphore(MAX_CATCHING_UP)
        self.open_streams = 0
        self.closing = False  # a plain flag, so that a signal handler can set it
        self._lock = threading.Lock()
        self._watched: dict[str, _WatchedTable] = {}
        self._by_owner: dict[tuple[bool, str], list[Listener]] = {}
        self._reading = False
        self._subscription = Subscription(log, Cursor())

    def join(self, listener: Listener) -> None:
        """Adds a listener, which then receives every later commit of its table."""
        owner, allowed = _owner(listener.caller), allowance(self.settings, listener.caller)
        if len(self._by_owner.get(owner, ())) >= allowed:
            self._drop_disconnected(self._by_owner[owner][:MAX_PROBED])
        with self._lock:
            if self.closing or self.open_streams >= self.capacity:
                raise Refusal(STREAMS_FULL)
            if len(self._by_owner.get(owner, ())) >= allowed:
                raise Refusal(TOO_MANY_STREAMS)
            if not self._reading:
                self._subscription = Subscription.at_end(self._log)
                threading.Thread(target=self._read, name="feed", daemon=True).start()
                self._reading = True
            if listener.table not in self._watched:
                aggregate = self.handler.current(TABLES, listener.table)
                self._watched[listener.table] = _WatchedTable(aggregate)
            self._watched[listener.table].listeners.add(listener)
            self._by_owner.setdefault(owner, []).append(listener)
            self.open_streams += 1

    def leave(self, listener: Listener) -> None:
        with self._lock:
            watched, owner = self._watched.get(listener.table), _owner(listener.caller)
            if watched is None or listener not in watched.listeners:
                return
            self.open_streams -= 1
            watched.listeners.remove(listener)
            if not watched.listeners:
                del self._watched[listener.table]
            self._by_owner[owner].remove(listener)
            if not self._by_owner[owner]:
                del self._by_owner[owner]

    def _drop_disconnected(self, listeners: list[Listener]) -> None:
        """Drops the listeners whose clients have disconnected.

        Otherwise that shows only at the next write, and reloading a page would use up the limit.
        """
        for listener in listeners:
            if listener.has_hung_up():
                listener.end()
                self.leave(listener)

    def _read(self) -> None:
        next_sweep, failing = 0.0, False
        while True:
            if self.closing or not self._watched or time.monotonic() >= next_sweep:
                if not self._sweep():
                    return
                next_sweep = time.monotonic() + 1
            try:
                self._step()
                failing = False
            except Exception as error:
                if self._watched and not failing:
                    trace = None if isinstance(error, STORE_FAILURES) else error
                    log = structlog.get_logger()
                    log.warning("Streams cannot read the log", error=str(error), exc_info=trace)
                failing = True
                time.sleep(TICK_MS / 1000)

    def _sweep(self) -> bool:
        """Ends stalled listeners, or all of them when closing. Returns whether any are left."""
        with self._lock:
            for listener in self._everyone():
                if self.closing or listener.is_stalled():
                    listener.end()
            self._reading = bool(self._watched)
            return self._reading

    def _step(self) -> None:
        subscription = self._subscription
        try:
            entries = subscription.read(BATCH)
        except (LogWentBack, LogDamaged):
            with self._lock:
                self._restart_at_end()
            return
        with self._lock:
            now = self.clock()
            for entry in entries:
                if (table := TABLES.id_of(entry.stream)) and table in self._watched:
                    self._publish(table, entry, now)
                elif table:
                    self.handler.cache.follow(TABLES, entry)
                elif ACCESS.id_of(entry.stream):
                    self._end_revoked(self._named_in(entry))
                elif ORIGINALS.id_of(entry.stream):
                    self._wake_copies()
                subscription.advance(entry)
        if not entries:
            subscription.wait(TICK_MS)
        elif len(entries) < BATCH:
            time.sleep(BATCHING_PAUSE_S)

    def _publish(self, table: str, entry: Entry, now: int) -> None:
        watched = self._watched[table]
        try:
            watched.aggregate, commit = self.handler.cache.advance(TABLES, watched.aggregate, entry)
        except LogDamaged:
            # A table that has just been loaded can be ahead of the subscription.
            if not _is_at_or_before(entry, watched.aggregate.version):
                self._reload(table)
            return
        watched.broadcast(CommitMessage(commit, TableAt.of(watched.aggregate).table), now)

    def _restart_at_end(self) -> None:
        """Skips to the end of the log, and sends every listener its table as it is now."""
        at_end = Subscription.at_end(self._log)
        self._end_revoked(self._everyone())
        for table in self._watched:
            self._reload(table)
        self._wake_copies()
        self._subscription = at_end

    def _wake_copies(self) -> None:
        """Has the watched copies follow their originals. A thread does it, so no stream waits."""
        tables = ((watched.aggregate.state, id) for id, watched in self._watched.items())
        if copies := [id for table, id in tables if table and table.copy_of]:
            threading.Thread(target=self._follow, args=(copies,), daemon=True).start()

    def _follow(self, copies: list[str]) -> None:
        try:
            follow_all(self.handler, copies)
        except (*STORE_FAILURES, Refusal):
            # The clients reconnect, and opening a stream tries again.
            with self._lock:
                for id in self._watched.keys() & copies:
                    for listener in self._watched[id].listeners:
                        listener.end()

    def _reload(self, table: str) -> None:
        watched = self._watched[table]
        try:
            watched.aggregate = self.handler.current(TABLES, table)
            view = SnapshotMessage(TableAt.of(watched.aggregate), self.clock(), reset=True)
        except (LogDamaged, Refusal):  # one lost table must not stop the others
            for listener in watched.listeners:
                listener.end()
            return
        watched.broadcast(view, view.now)

    def _named_in(self, entry: Entry) -> Iterable[Listener]:
        """Yields the listeners whose credentials this commit may have revoked."""
        try:
            events = ACCESS.decode(entry).events
        except LogDamaged:
            yield from self._everyone()
            return
        for event in events:
            if isinstance(event, SessionsEnded):
                yield from self._by_owner.get((True, event.player), ())
            elif isinstance(event, KeyRevoked):
                yield from self._by_owner.get((False, event.id), ())

    def _end_revoked(self, candidates: Iterable[Listener]) -> None:
        """Ends those whose credentials are no longer valid, or all of them if none can tell."""
        listeners = list(candidates)
        if not listeners:
            return
        with suppress(LogDamaged):
            self.credentials.recheck()
            listeners = [each for each in listeners if not self.credentials.is_live(each.caller)]
        for listener in listeners:
            listener.end()

    def _everyone(self) -> Iterable[Listener]:
        return (listener for owned in self._by_owner.values() for listener in owned)


def _owner(caller: Caller) -> tuple[bool, str]:
    """Whom a stream counts against: a player, whatever the session, or else a key."""
    return caller.player is not None, caller.player or caller.credential


def _is_at_or_before(entry: Entry, version: int) -> bool:
    try:
        return header(entry).version <= version
    except LogDamaged:
        return False
