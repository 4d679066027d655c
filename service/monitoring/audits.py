"""What the latest audits found."""

from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct

from events.errors import STORE_FAILURES
from events.store import Store
from service.audit.log_audit import Audit
from service.house import House


class Verdict(Struct, frozen=True):
    time: int
    findings: int
    ok: bool


def note_verdict(house: House, scope: Literal["log", "report"], audit: Audit) -> None:
    store, verdict = house.store, Verdict(house.clock(), audit.finding_count, audit.ok)
    with suppress(*STORE_FAILURES):  # a metric is no reason to lose a finished audit
        store.call("HSET", store.key("verdicts"), scope, msgspec.json.encode(verdict))


def verdicts(store: Store) -> dict[str, Verdict]:
    found = store.call("HGETALL", store.key("verdicts")).items()
    return {scope.decode(): msgspec.json.decode(stored, type=Verdict) for scope, stored in found}
