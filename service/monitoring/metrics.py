"""The whole casino's figures, for Prometheus. No part of a scrape grows with tables or players."""

from collections.abc import Iterator

import structlog
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.registry import Collector
from redis import RedisError, ResponseError

from events.errors import CAUSES, STORE_FAILURES, StoreError, fault_of
from events.store import Store
from service.audit.verdicts import verdicts
from service.clock.sources import Clock
from service.closes import schedule
from service.commands.handler import CommandHandler
from service.monitoring.clock import clock_problem, log_ahead_ms
from service.monitoring.counters import counter_metrics
from service.monitoring.families import gauge, gauges
from service.monitoring.storage import Disks
from service.monitoring.tlog import tlog_metrics
from service.process.heartbeat import Heartbeat, live_processes
from service.process.workers import WORKERS
from service.projections.projector import Projector
from service.queries.transfers import open_transfers
from service.signing import checkpoints
from service.tlog.log import TransparencyLog
from service.webhooks.endpoints import all_webhooks
from service.webhooks.views import shown

_SAVE_STATUSES = ("rdb_last_bgsave_status", "aof_last_bgrewrite_status", "aof_last_write_status")


def scrape(
    handler: CommandHandler,
    projector: Projector,
    tlog: TransparencyLog,
    disks: Disks,
    heartbeat: Heartbeat,
) -> bytes:
    """Returns the metrics in Prometheus's text format, without any that cannot be read."""
    failure: RedisError | StoreError | None = None
    try:
        handler.log.check_writable()
        heartbeat.beat()
    except ResponseError as error:  # a Redis that refuses writes may still be read
        if fault_of(error).cause == "busy":
            return scrape_without_store(disks, error)
        failure = error
    except STORE_FAILURES as error:
        return scrape_without_store(disks, error)
    metrics: list[Metric] = []
    left_out = 0
    for part in _stored_parts(handler, projector, tlog):
        try:
            metrics += list(part)
        except (ResponseError, StoreError, ValueError) as error:  # the last is damaged data
            structlog.get_logger().warning("Some metrics are left out", exc_info=error)
            left_out += 1
        except RedisError as error:  # each further part would wait as long for nothing
            return scrape_without_store(disks, error)
    metrics += _store_state(failure, is_up=True, complete=not left_out)
    return _rendered([*metrics, *_disks(disks)])


def scrape_without_store(disks: Disks, failure: RedisError | StoreError) -> bytes:
    """Returns only the fault and the disks' figures.

    Totals are not served from memory: processes would differ, and a counter would seem to reset.
    """
    return _rendered([*_store_state(failure, is_up=False, complete=False), *_disks(disks)])


def _stored_parts(
    handler: CommandHandler, projector: Projector, tlog: TransparencyLog
) -> list[Iterator[Metric]]:
    """Each part reads the store only when it is iterated."""
    return [
        counter_metrics(handler.store),
        _processes(handler.store),
        _progress(projector, handler.clock),
        _checkpoints(handler),
        tlog_metrics(tlog, handler),
        _closes(handler),
        _clock(handler),
        _audits(handler.store),
        _webhooks(handler),
        _transfers(projector, handler.clock),
        _memory(handler.store),
        _persistence(handler.store),
    ]


def _rendered(metrics: list[Metric]) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Collected(metrics))
    return generate_latest(registry)


class _Collected(Collector):
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> list[Metric]:
        return self._metrics


def _store_state(
    failure: RedisError | StoreError | None, *, is_up: bool, complete: bool
) -> Iterator[Metric]:
    cause = fault_of(failure).cause if failure else None
    faults = {each: each == cause for each in CAUSES}
    yield gauge("redis_up", "1 if Redis serves this process.", is_up)
    yield gauges("redis_fault", "1 for the reason why Redis takes no write.", "cause", faults)
    yield gauge("scrape_complete", "1 if no figure had to be left out.", complete)


def _disks(disks: Disks) -> Iterator[Metric]:
    spaces = disks.space().items()
    free = {disk: space.free for disk, space in spaces}
    sizes = {disk: space.size for disk, space in spaces}
    yield gauges("disk_free_bytes", "Room left on this machine's disks.", "disk", free)
    yield gauges("disk_size_bytes", "Their sizes.", "disk", sizes)


def _processes(store: Store) -> Iterator[Metric]:
    statuses = [process.vitals for process in live_processes(store)]
    workers = {name: sum(name in each.workers for each in statuses) for name in WORKERS}
    yield gauges("workers", "Live workers.", "worker", workers)
    yield gauge("open_streams", "Open event streams.", sum(each.streams for each in statuses))
    counts = [each.stakes for each in statuses if each.stakes]
    stakes = max(counts, key=lambda count: count.position).by_currency if counts else {}
    yield gauges("open_stakes", "Staked in open rounds, in minor units.", "currency", stakes)


def _progress(projector: Projector, clock: Clock) -> Iterator[Metric]:
    projected, now = projector.generations.live().position(), clock()
    position = projector.log.position()
    overdue_ms = max([0, *(now - due for _, due in projector.log.next_due(1))])
    yield gauge("log_position", "Commits in the log.", position)
    yield gauge("projector_lag_commits", "Commits not yet projected.", position - projected)
    yield gauge("timer_overdue_seconds", "The oldest unfired deadline's age.", overdue_ms / 1000)


def _checkpoints(handler: CommandHandler) -> Iterator[Metric]:
    newest, position = checkpoints.latest(handler), handler.log.position()
    # A checkpoint's own commit lies past what it covers, and is no reason to sign another.
    unsigned = max(0, position - newest.position - 1) if newest else position
    yield gauge("checkpoint_lag_commits", "Commits that no checkpoint covers.", unsigned)
    if newest:
        age_s = (handler.clock() - newest.signed_at) / 1000
        yield gauge("checkpoint_age_seconds", "The newest checkpoint's age.", age_s)


def _closes(handler: CommandHandler) -> Iterator[Metric]:
    now, rechecked_at = handler.clock(), schedule.jobs(handler).rechecked_at
    lag_s = max(0, now - (schedule.unclosed_since(handler) or now)) / 1000
    yield gauge("close_lag_seconds", "The age of the first commit that no close covers.", lag_s)
    if rechecked_at is not None:
        age_s = (now - rechecked_at) / 1000
        yield gauge("recheck_age_seconds", "The time since old history was rechecked.", age_s)


def _clock(handler: CommandHandler) -> Iterator[Metric]:
    is_right, ahead_s = clock_problem(handler) is None, log_ahead_ms(handler) / 1000
    yield gauge("clock_ok", "1 if this process's clock and the log's dates are right.", is_right)
    yield gauge("log_ahead_seconds", "How far the log is dated ahead of the clock.", ahead_s)


def _audits(store: Store) -> Iterator[Metric]:
    latest = verdicts(store).items()
    findings = {scope: verdict.findings for scope, verdict in latest}
    passed = {scope: verdict.ok for scope, verdict in latest}
    times = {scope: verdict.time / 1000 for scope, verdict in latest}
    yield gauges("audit_findings", "Findings of the latest audit.", "scope", findings)
    yield gauges("audit_ok", "1 unless a finding is still to be mended.", "scope", passed)
    yield gauges("audit_timestamp_seconds", "When the latest audit ended.", "scope", times)


def _webhooks(handler: CommandHandler) -> Iterator[Metric]:
    states = [
        (id, shown(handler.log, handler.clock, webhook).delivery)
        for id, webhook in all_webhooks(handler).items()
    ]
    behind = {id: state.behind for id, state in states}
    retrying = {id: state.retrying for id, state in states}
    failed = {id: state.failed for id, state in states}
    paused = {id: state.paused for id, state in states}
    yield gauges("webhook_paused", "1 while a response of 410 has paused it.", "webhook", paused)
    yield gauges("webhook_backlog_commits", "Commits still to be looked at.", "webhook", behind)
    yield gauges("webhook_retrying", "Messages that await another attempt.", "webhook", retrying)
    yield gauges("webhook_failed", "Messages that failed for good.", "webhook", failed)


def _transfers(projector: Projector, clock: Clock) -> Iterator[Metric]:
    found, now = open_transfers(projector.log, projector.generations.live()).items(), clock()
    counts: dict[str, float] = {status: each.count for status, each in found}
    ages: dict[str, float] = {s: max(0, now - (each.since or now)) / 1000 for s, each in found}
    yield gauges("transfers", "Open transfers to the operator's wallet.", "status", counts)
    yield gauges("transfer_oldest_seconds", "How long the oldest has been so.", "status", ages)


def _memory(store: Store) -> Iterator[Metric]:
    try:
        memory = store.redis.info("memory")
    except ResponseError:  # INFO is not allowed everywhere
        return
    yield gauge("redis_memory_bytes", "Redis's memory in use.", memory["used_memory"])
    yield gauge("redis_max_memory_bytes", "Its limit, or 0.", memory.get("maxmemory", 0))


def _persistence(store: Store) -> Iterator[Metric]:
    confirmed = store.durability.confirmed
    yield gauge("redis_durability_confirmed", "0 if Redis hides its settings.", confirmed)
    try:
        info = store.redis.info("persistence")
    except ResponseError:
        return
    saved = all(info.get(status, "ok") == "ok" for status in _SAVE_STATUSES)
    yield gauge("redis_last_save_ok", "0 if Redis's last snapshot or rewrite failed.", saved)
