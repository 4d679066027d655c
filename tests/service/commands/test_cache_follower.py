"""A process that keeps meeting another's commits reads them from the log instead."""

import threading

from redis import ConnectionError

from events import cache_follower
from events.cache_follower import CacheFollower
from service.commands.aggregate_types import PLAYERS, TABLES
from tests.running import eventually

MAIN = TABLES.stream("main")


def test_after_many_conflicts_the_cache_keeps_up_with_another_process(casino, monkeypatch):
    monkeypatch.setattr(cache_follower, "MIN_CONFLICTS", 1)
    casino.table()
    ann, handler = casino.seated("ann"), casino.another_process().house.handler
    follower = CacheFollower(handler.cache, TABLES)
    handler.on_conflict = follower.note_conflict
    waiting = threading.Event()
    wait = handler.log.wait
    monkeypatch.setattr(handler.log, "wait", lambda *how: waiting.set() or wait(*how))
    handler.read(lambda work: work.load(TABLES, "main"))
    eventually(waiting.is_set)
    version = ann.buy_in(1)["version"]
    eventually(lambda: handler.cache.cached(MAIN).version == version)
    assert handler.cache.cached(MAIN) == casino.house.handler.current(TABLES, "main")
    monkeypatch.setattr(handler.log, "read", _store_is_gone)
    eventually(lambda: "cache follower" not in [thread.name for thread in threading.enumerate()])


def _store_is_gone(*_):
    raise ConnectionError


def test_only_the_next_commit_of_a_cached_table_is_applied(casino):
    casino.table()
    handler = casino.another_process().house.handler
    cache, before, position = handler.cache, handler.current(TABLES, "main"), handler.log.position()
    casino.table("other")
    casino.seated("ann").buy_in(1)
    entries = handler.log.read(position)
    first, second = (entry for entry in entries if entry.stream == MAIN)
    cache.follow(TABLES, second)
    assert cache.cached(MAIN) is before
    for entry in (*entries, first):
        cache.follow(TABLES, entry)
    assert cache.cached(MAIN) == casino.house.handler.current(TABLES, "main")
    assert cache.cached(TABLES.stream("other")).version == 0
    assert cache.cached(PLAYERS.stream("ann")).version == 0


def test_a_commit_that_cannot_be_folded_does_not_stop_a_subscription(casino, monkeypatch):
    casino.table()
    handler = casino.another_process().house.handler
    before, position = handler.current(TABLES, "main"), handler.log.position()
    casino.seated("ann")
    monkeypatch.setattr(TABLES, "fold", lambda *_: 1 / 0)
    for entry in handler.log.read(position):
        handler.cache.follow(TABLES, entry)
    assert handler.cache.cached(MAIN) is before
