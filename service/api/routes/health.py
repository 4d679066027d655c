"""Health and readiness."""

from msgspec import Struct

from service.api.route import ANYONE, Call, route


class Health(Struct, frozen=True):
    status: str


@route("GET", "/healthz", ANYONE, answer=Health, answer_example=Health("ok"))
def get_health(call: Call) -> Health:
    """Whether this process is alive. It does not ask the store."""
    return Health("ok")


@route("GET", "/readyz", ANYONE, answer=Health, answer_example=Health("ready"))
def get_readiness(call: Call) -> Health:
    """Whether this process can reach its casino's store."""
    call.house.credentials.recheck()
    return Health("ready")
