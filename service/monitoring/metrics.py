"""The whole casino's figures, for Prometheus. No part of a scrape grows with tables or players."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from redis import ResponseError

from service.house import House
from service.monitoring.audits import verdicts
from service.monitoring.meters import SLOTS
from service.monitoring.pulse import living, shared_totals
from service.process.workers import WORKERS
from service.webhooks.endpoints import all_webhooks
from service.webhooks.views import shown


def scrape(house: House) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Casino(house))
    return generate_latest(registry)


class _Casino(Collector):
    def __init__(self, house: House) -> None:
        self._house = house

    def collect(self) -> Iterator[Metric]:
        for part in (_counts, _processes, _progress, _audits, _webhooks, _memory):
            yield from part(self._house)


def _counts(house: House) -> Iterator[Metric]:
    totals = _Totals(shared_totals(house.store))
    yield totals.counter("command", "commands", "Commands.", "intent", "outcome")
    yield totals.histogram("command", "command_duration", "Queueing, deciding, storing.", "intent")
    conflicts = CounterMetricFamily(
        "redfelt_conflicts", "Decisions made again on newer state.", labels=["intent"]
    )
    for intent, slots in sorted(totals.slots["conflict"].items()):
        conflicts.add_metric([intent], slots["sum"])
    yield conflicts
    yield totals.counter("request", "http_requests", "Requests.", "operation", "status")
    yield totals.histogram("request", "http_request_duration", "Until the answer.", "operation")
    yield totals.histogram("timer", "timer_lateness", "From a deadline to its commit.")
    # For alerts. A labelled series appears with its first count, which `increase` cannot see.
    yield totals.overall("command", "unknown", "unknown_outcomes", "Commands the store failed.")
    yield totals.overall("request", "500", "internal_errors", "Requests answered with 500.")


class _Totals:
    def __init__(self, stored: Mapping[str, int]) -> None:
        self.slots: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self._outcomes: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for field, count in stored.items():
            what, name, outcome, slot = field.split("|")
            self.slots[what][name][slot] += count
            if slot != "sum":
                self._outcomes[what][name, outcome] += count

    def counter(self, what: str, name: str, help: str, *labels: str) -> Metric:
        family = CounterMetricFamily(f"redfelt_{name}", help, labels=labels)
        for values, count in sorted(self._outcomes[what].items()):
            family.add_metric(values, count)
        return family

    def overall(self, what: str, outcome: str, name: str, help: str) -> Metric:
        counts = (count for (_, each), count in self._outcomes[what].items() if each == outcome)
        return CounterMetricFamily(f"redfelt_{name}", help, sum(counts))

    def histogram(self, what: str, name: str, help: str, *labels: str) -> Metric:
        family = HistogramMetricFamily(f"redfelt_{name}_seconds", help, labels=labels)
        for value, slots in sorted(self.slots[what].items()):
            running = accumulate(slots[bound] for bound in SLOTS[:-1])
            buckets = list(zip(SLOTS[:-1], running, strict=True))
            family.add_metric([value] if labels else [], buckets, slots["sum"] / 1e6)
        return family


def _processes(house: House) -> Iterator[Metric]:
    vitals = [process.vitals for process in living(house.store)]
    workers = {name: sum(name in each.workers for each in vitals) for name in WORKERS}
    yield _gauges("workers", "Live workers.", "worker", workers)
    yield _gauge("open_streams", "Open event streams.", sum(each.streams for each in vitals))
    counts = [each.stakes for each in vitals if each.stakes]
    stakes = max(counts, key=lambda count: count.position).by_currency if counts else {}
    yield _gauges("open_stakes", "Staked in open rounds, in minor units.", "currency", stakes)


def _progress(house: House) -> Iterator[Metric]:
    projected, now = house.projector.generations.live().position(), house.clock()
    position = house.log.position()
    overdue_ms = max([0, *(now - due for _, due in house.log.next_due(1))])
    yield _gauge("log_position", "Commits in the log.", position)
    yield _gauge("projector_lag_commits", "Commits not yet projected.", position - projected)
    yield _gauge("timer_overdue_seconds", "The oldest unfired deadline's age.", overdue_ms / 1000)


def _audits(house: House) -> Iterator[Metric]:
    latest = verdicts(house.store).items()
    findings = {scope: verdict.findings for scope, verdict in latest}
    passed = {scope: verdict.ok for scope, verdict in latest}
    times = {scope: verdict.time / 1000 for scope, verdict in latest}
    yield _gauges("audit_findings", "Findings of the latest audit.", "scope", findings)
    yield _gauges("audit_ok", "1 if none of them stands uncorrected.", "scope", passed)
    yield _gauges("audit_timestamp_seconds", "When the latest audit ended.", "scope", times)


def _webhooks(house: House) -> Iterator[Metric]:
    states = [(id, shown(house, webhook).delivery) for id, webhook in all_webhooks(house).items()]
    behind = {id: state.behind for id, state in states}
    retrying = {id: state.retrying for id, state in states}
    failed = {id: state.failed for id, state in states}
    yield _gauges("webhook_backlog_commits", "Commits still to be looked at.", "webhook", behind)
    yield _gauges("webhook_retrying", "Messages that await another attempt.", "webhook", retrying)
    yield _gauges("webhook_failed", "Messages that failed for good.", "webhook", failed)


def _memory(house: House) -> Iterator[Metric]:
    try:
        memory = house.store.redis.info("memory")
    except ResponseError:  # INFO is not allowed everywhere
        return
    yield _gauge("redis_memory_bytes", "Redis's memory in use.", memory["used_memory"])
    yield _gauge("redis_max_memory_bytes", "Its limit, or 0.", memory.get("maxmemory", 0))


def _gauge(name: str, help: str, value: float) -> Metric:
    return GaugeMetricFamily(f"redfelt_{name}", help, value)


def _gauges(name: str, help: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"redfelt_{name}", help, labels=[label])
    for labelled, value in sorted(values.items()):
        family.add_metric([labelled], value)
    return family
