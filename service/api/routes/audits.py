"""One round's audit and its evidence."""

from service.access.roles import STAFF
from service.api.route import Call, route
from service.api.routes.rounds import NO_ROUND
from service.audit.round_audit import RoundAudit, audit_round


@route(
    "GET",
    "/v1/tables/{table}/rounds/{round}/audit",
    STAFF,
    answer=RoundAudit,
    refusals=NO_ROUND,
    answer_example={"ok": True, "findings": []},
)
def get_round_audit(call: Call) -> RoundAudit:
    """The independent auditor's verdict on one round.

    An open round is checked as far as it can be without its seed.
    """
    return audit_round(call.house, call.path["table"], call.path["round"])
