"""The counters and histograms to which every process adds: commands, requests and wallet calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

from events.store import Store
from service.process.heartbeat import shared_totals
from service.process.metrics import SLOTS


def counter_metrics(store: Store) -> Iterator[Metric]:
    totals = _Totals(shared_totals(store))
    yield totals.counter("command", "commands", "Commands.", "intent", "outcome")
    yield totals.histogram("command", "command_duration", "Queueing, deciding, storing.", "intent")
    conflicts = CounterMetricFamily(
        "redfelt_conflicts", "Decisions made again on newer state.", labels=["intent"]
    )
    for intent, slots in sorted(totals.slots["conflict"].items()):
        conflicts.add_metric([intent], slots["sum"])
    yield conflicts
    yield totals.counter("request", "http_requests", "Requests.", "operation", "status")
    yield totals.histogram("request", "http_request_duration", "Until the response.", "operation")
    yield totals.histogram("timer", "timer_lateness", "From a deadline to its commit.")
    yield totals.counter("wallet", "wallet_calls", "Calls to the wallet.", "type", "result")
    yield totals.histogram("wallet", "wallet_call_duration", "Until it answers or fails.", "type")
    # For alerts. A labelled series appears with its first count, which `increase` cannot see.
    yield totals.overall("command", "unknown", "unknown_outcomes", "Commands the store failed.")
    yield totals.overall("request", "500", "internal_errors", "Requests answered with 500.")
    yield totals.overall("wallet", "unknown", "wallet_unknown_outcomes", "Calls left in doubt.")


class _Totals:
    """Turns the stored totals, keyed `what|name|outcome|slot`, into metric families."""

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
