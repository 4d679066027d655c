"""Health and readiness."""

from marshmallow import Schema
from msgspec import Struct

from casino.refusals import Reason, Refusal
from service.api import fields
from service.api.problems import answered_with
from service.api.route import ANYONE, Call, route
from service.master_keys.keyring import KeyMissing
from service.master_keys.rotation import require_keys
from service.monitoring.pulse import living

NO_TIMERS = answered_with(
    503,
    Reason(
        "timers_down",
        "No timer worker is alive, so deadlines pass only when a command reaches their table. "
        "Start `redfelt-worker timers`.",
    ),
)
LACKS_KEY = answered_with(
    503, Reason("master_key_missing", "This process lacks a master key that is in use.")
)


class Health(Struct, frozen=True):
    status: str


class ReadinessQuery(Schema):
    scope = fields.one_of(["casino", "process"], load_default="casino")


@route("GET", "/healthz", ANYONE, answer=Health, answer_example=Health("ok"))
def get_health(call: Call) -> Health:
    """Whether this process is alive. It does not ask the store."""
    return Health("ok")


@route(
    "GET",
    "/readyz",
    ANYONE,
    answer=Health,
    query=ReadinessQuery(),
    refusals=[NO_TIMERS, LACKS_KEY],
    answer_example=Health("ready"),
)
def get_readiness(call: Call) -> Health:
    """Whether this process has its store and its master keys, and a timer worker is alive.

    A load balancer asks with `scope=process`, which leaves the timer worker out: its death is no
    reason to take every API process out of the pool.
    """
    house = call.house
    house.credentials.recheck()
    try:
        require_keys(house)
    except KeyMissing as missing:
        raise Refusal(LACKS_KEY, str(missing)) from None
    if call.query["scope"] == "casino":
        workers = {name for process in living(house.store) for name in process.vitals.workers}
        if "timers" not in workers:
            raise Refusal(NO_TIMERS)
    return Health("ready")
