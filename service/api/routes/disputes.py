"""Disputes."""

from typing import Any, get_args

from marshmallow import Schema, ValidationError, validates_schema
from msgspec.structs import replace

from casino import event
from casino.dispute import decide
from casino.dispute.decide import DISPUTE_NOT_FOUND
from casino.dispute.events import Author, KeptRefusal, Verdict
from casino.dispute.state import Dispute, DisputeStatus, Note, Resolution, keeping
from casino.player.wallet import PLAYER_NOT_FOUND
from casino.refusals import Refusal
from casino.table.copies import is_in_family
from service.access.roles import OPERATOR, PLAYER, STAFF, SUPPORT
from service.access.tables import table_filter
from service.api import fields
from service.api.dispatch import acting_for
from service.api.disputes import DisputeView, refusals_of, shown
from service.api.pagination import NewestFirstQuery, Page, page_of, window
from service.api.problems import FORBIDDEN
from service.api.route import Call, route
from service.api.routes.rounds import ROUND_LOOKUP_REFUSALS, found_round
from service.commands import disputes
from service.commands.players import read_player
from service.commands.wallets import REFERENCE_USED
from service.queries.disputes import counts_of, listed


class DisputeRequest(Schema):
    complaint = fields.text(2000, lines=True, required=True)
    player = fields.player_id(metadata={"description": "For whom staff open it."})


class NoteRequest(Schema):
    note = fields.text(2000, lines=True, required=True)


class ResolutionRequest(Schema):
    outcome = fields.one_of(get_args(Verdict), required=True)
    reason = fields.text(
        2000, lines=True, required=True, metadata={"description": "Shown to the player."}
    )
    award = fields.amount()

    @validates_schema
    def _award_if_upheld(self, body: dict[str, Any], **_: Any) -> None:
        if "award" in body and body["outcome"] != "upheld":
            raise ValidationError("Only an upheld dispute has an award.", "award")


class DisputesQuery(NewestFirstQuery):
    status = fields.one_of(get_args(DisputeStatus))
    player = fields.player_id()
    table = fields.identifier(metadata={"description": "This table, and any copies of it."})
    round = fields.round_id(metadata={"description": "This round, by its id."})


_ID, _TIME, _COMPLAINT = "7be1a40c52d9f3e68a15", 1_767_644_103_120, "My raise did not count."
_OPEN = Dispute(_ID, "ann", "main", 3, "EUR", _COMPLAINT, _TIME, Author("player", "ann"))
_NOTED = replace(_OPEN, notes=(Note(_TIME, Author("support", "desk"), "It came 40 ms late."),))
_UPHELD = Resolution(
    _TIME, Author("operator", "duty"), "upheld", "Our delay.", 100, f"dispute-{_ID}"
)


@route(
    "POST",
    "/v1/tables/{table}/rounds/{round}/disputes",
    PLAYER | OPERATOR | SUPPORT,
    body=DisputeRequest(),
    example={"complaint": _COMPLAINT},
    response=DisputeView,
    statuses={201: "Opened."},
    refusals=[
        *ROUND_LOOKUP_REFUSALS,
        PLAYER_NOT_FOUND,
        decide.NOT_IN_ROUND,
        decide.TOO_MANY_DISPUTES,
    ],
    response_example=shown(_OPEN, event.Viewer("ann")),
)
def open_dispute(call: Call) -> DisputeView:
    """Dispute a round in which the player sat or tried to act.

    The dispute keeps that player's refused actions for good.
    """
    house, player, found = call.house, acting_for(call), found_round(call)
    read_player(house.handler, player)
    table, number = found.table, found.round.number
    tried_to_act = house.refused.of_round(table.id, number, player)
    if not tried_to_act and not house.history.sat_in(found, player):
        raise Refusal(decide.NOT_IN_ROUND)
    opened = disputes.open_dispute(
        house.handler,
        call.request,
        disputes.Complaint(player, table.id, number, table.currency, call.body["complaint"]),
        count=lambda: counts_of(house.projector.caught_up(), player),
        # Staff read the log through reports and exports, so it gets only what staff may see now.
        find_refusals=lambda: refusals_of(house.history, house.refused, found, player, event.STAFF),
    )
    return shown(opened, call.viewer)


@route(
    "GET",
    "/v1/disputes",
    STAFF | PLAYER,
    query=DisputesQuery(),
    response=Page[DisputeView],
    refusals=[FORBIDDEN],
    response_example=Page([shown(_NOTED, event.STAFF)], None),
)
def list_disputes(call: Call) -> Page[DisputeView]:
    """Disputes by the time they were opened; for a player, their own."""
    query, own = call.query, call.caller.player
    player = query.get("player", own)
    if own not in (None, player):
        raise Refusal(FORBIDDEN, "A player may use only their own records.")
    reaches = table_filter(call.house.credentials, call.caller)

    def wanted(dispute: Dispute) -> bool:
        status, table = query.get("status"), query.get("table")
        is_at_table = table is None or is_in_family(dispute.table, table, dispute.player)
        is_of_round = query.get("round") in (None, f"{dispute.table}/{dispute.round}")
        is_wanted = status in (None, dispute.status) and is_at_table and is_of_round
        return is_wanted and reaches(dispute.table)

    found, next_cursor = listed(call.house.projector.caught_up(), window(query), player, wanted)
    return page_of([shown(dispute, call.viewer) for dispute in found], next_cursor)


@route(
    "GET",
    "/v1/disputes/{dispute}",
    STAFF | PLAYER,
    response=DisputeView,
    refusals=[DISPUTE_NOT_FOUND],
    response_example=shown(_NOTED, event.STAFF),
)
def get_dispute(call: Call) -> DisputeView:
    """One dispute, also with the actions that were refused since it was opened.

    Until the round's seed is revealed, staff see an action's type and numbers only.
    """
    dispute = _visible_dispute(call)
    return shown(keeping(dispute, _refusals(call, dispute)), call.viewer)


@route(
    "POST",
    "/v1/disputes/{dispute}/notes",
    OPERATOR | SUPPORT,
    body=NoteRequest(),
    example={"note": "It came 40 ms late."},
    response=DisputeView,
    statuses={201: "Noted."},
    refusals=[DISPUTE_NOT_FOUND, decide.TOO_MANY_NOTES],
    response_example=shown(_NOTED, event.STAFF),
)
def annotate_dispute(call: Call) -> DisputeView:
    """Add a note that only staff can read."""
    dispute = _visible_dispute(call)
    refusals, note = _refusals(call, dispute), call.body["note"]
    noted = disputes.annotate(call.house.handler, call.request, dispute.id, refusals, note)
    return shown(noted, call.viewer)


@route(
    "POST",
    "/v1/disputes/{dispute}/resolution",
    OPERATOR,
    body=ResolutionRequest(),
    example={"outcome": "upheld", "reason": "Our delay.", "award": 100},
    response=DisputeView,
    refusals=[DISPUTE_NOT_FOUND, decide.ALREADY_RESOLVED, REFERENCE_USED],
    response_example=shown(replace(_NOTED, resolution=_UPHELD), event.STAFF),
)
def resolve_dispute(call: Call) -> DisputeView:
    """Uphold or reject a dispute, for good.

    An award is paid into the wallet as an adjustment, in the same step. The same resolution
    again changes nothing, and any other is refused.
    """
    dispute = _visible_dispute(call)
    refusals = _refusals(call, dispute)
    resolved = disputes.resolve(call.house.handler, call.request, dispute.id, refusals, **call.body)
    return shown(resolved, call.viewer)


def _visible_dispute(call: Call) -> Dispute:
    id = call.path["dispute"]
    dispute = call.house.handler.read(lambda work: disputes.existing_dispute(work, id))
    reaches = table_filter(call.house.credentials, call.caller)
    if call.caller.player not in (None, dispute.player) or not reaches(dispute.table):
        raise Refusal(DISPUTE_NOT_FOUND)
    return dispute


def _refusals(call: Call, dispute: Dispute) -> tuple[KeptRefusal, ...]:
    house = call.house
    found = house.history.round(dispute.table, dispute.round)
    return refusals_of(house.history, house.refused, found, dispute.player, call.viewer)
