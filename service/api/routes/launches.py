"""Launching a game for a player, and the copies of a table that launches make."""

from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import flask
from marshmallow import Schema, ValidationError, validate, validates_schema
from marshmallow.fields import String
from msgspec import Struct

from casino.player.protection import SELF_EXCLUDED
from casino.player.state import Session
from casino.player.wallet import TOO_MANY_TABLES
from casino.table import reasons
from casino.times import DAY_MS, Timestamp, timestamp
from service.access import launches
from service.access.keys import digest
from service.access.roles import OPERATOR, STAFF
from service.access.session_tokens import new_session_token
from service.api import fields
from service.api.pagination import Page, PageQuery, page_of, slice_of, window
from service.api.route import Call, route
from service.queries.copies import TableCopy, all_copies, private_copies, shared_copies
from service.signing.encryption import encrypt

MAX_URL = 2000

_PAGE_PARAMETERS = ("language", "locale", "return_url", "cashier_url", "reality_check_ms")
_URL = r"^https?://([A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?([/?#][!-~]*)?$"
_NOT_A_URL = "Must be an http or https URL in ASCII, with no space, user name or password."
# Language, script, region and variant: tags that a browser's `Intl` never rejects.
_LOCALE = (
    "^[A-Za-z]{2,3}(-[A-Za-z]{4})?(-([A-Za-z]{2}|[0-9]{3}))?"
    "(-([A-Za-z0-9]{5,8}|[0-9][A-Za-z0-9]{3}))?$"
)


def _url(description: str) -> String:
    checks: list[Any] = [
        validate.Length(max=MAX_URL, error="Must be up to {max} characters."),
        fields.Matching(_URL, error=_NOT_A_URL),
        _has_usable_address,
    ]
    return String(validate=checks, metadata={"description": description})


def _has_usable_address(url: str) -> None:
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise ValidationError("Must have a valid host and port.") from None


class LaunchRequest(Schema):
    player = fields.player_id(required=True)
    table = fields.identifier(required=True)
    private = fields.Flag(metadata={"description": "The player's own one-seat copy."})
    name = fields.text(40, metadata={"description": "The nickname that other players see."})
    locale = fields.matching(_LOCALE, "Must be a language tag, like de or pt-BR.")
    language = fields.matching(
        _LOCALE,
        "Must be a language tag, like de or pt-BR.",
        metadata={"description": "The page's language, where it is not that of `locale`."},
    )
    reality_check_ms = fields.Integer(
        0, DAY_MS, metadata={"description": "How often the page shows a reality check; 0 is never."}
    )
    return_url = _url("Where the page's link to your lobby goes.")
    cashier_url = _url("Where the page's link to your cashier goes.")
    wallet_session = fields.text(1024, metadata={"description": "The wallet's `session_id`."})

    @validates_schema
    def _in_milliseconds(self, body: dict[str, Any], **_: Any) -> None:
        if 0 < body.get("reality_check_ms", 0) < 1000:
            raise ValidationError("Must be 0, or 1000 or more.", "reality_check_ms")


class CopiesQuery(PageQuery):
    kind = fields.one_of(["shared"], metadata={"description": "Only the shared copies."})
    owner = fields.player_id(metadata={"description": "Only this player's private copy."})

    @validates_schema
    def _not_both(self, query: dict[str, Any], **_: Any) -> None:
        if "kind" in query and "owner" in query:
            raise ValidationError("A shared copy has no owner.", "owner")


class Launch(Struct, frozen=True):
    """`table` is where the player sits."""

    url: str
    token: str
    table: str
    expires_at: Timestamp


@route(
    "POST",
    "/v1/launches",
    OPERATOR,
    body=LaunchRequest(),
    example={"player": "ann", "table": "main"},
    response=Launch,
    statuses={201: "Seated."},
    refusals=[
        reasons.TABLE_NOT_FOUND,
        reasons.TABLE_CLOSED,
        reasons.TABLE_FULL,
        reasons.TABLE_EXISTS,
        reasons.SEAT_LEAVING,
        reasons.TOO_MANY_CHANGES,
        TOO_MANY_TABLES,
        SELF_EXCLUDED,
    ],
    joins_table=True,
    idempotency="never",  # the response holds a secret
    response_example=Launch(
        "https://games.example.com/play#token=rfs_…_ann&table=main&launched=1",
        "rfs_…_ann",
        "main",
        "2026-01-06T08:15:03.120Z",
    ),
)
def launch_game(call: Call) -> Launch:
    """Seat a player, creating them if need be, and get an address for a browser or an iframe.

    They sit at a copy if the table is full or in a match, or with `private` at their own. A repeat
    finds the same seat, and opens another session. The token is shown only here.
    """
    house, body = call.house, call.body
    id, token = new_session_token(house.keyring, body["player"])
    wallet_session = body.get("wallet_session")
    session = Session(
        digest=digest(token),
        expires_at=house.clock() + house.config.sessions.session_ms,
        table=body["table"],
        wallet_session=encrypt(house.keyring, wallet_session) if wallet_session else None,
    )
    command = launches.Launch(
        player=body["player"],
        name=body.get("name"),
        table=body["table"],
        private=body.get("private", False),
        session_id=id,
        session=session,
    )
    table = launches.launch(house.handler, call.request, command)
    return Launch(_play_url(call, token, table), token, table, timestamp(session.expires_at))


def _play_url(call: Call, token: str, table: str) -> str:
    """Returns the page's address. Its values are in the fragment, which reaches no server."""
    passed_on = {name: call.body[name] for name in _PAGE_PARAMETERS if name in call.body}
    values = {"token": token, "table": table, **passed_on, "launched": 1}
    origin = call.house.config.wallet.public_url or flask.request.host_url
    return f"{origin.rstrip('/')}/play#{urlencode(values, quote_via=quote)}"


@route(
    "GET",
    "/v1/tables/{table}/copies",
    STAFF,
    query=CopiesQuery(),
    response=Page[TableCopy],
    refusals=[reasons.TABLE_NOT_FOUND],
    response_example=Page([TableCopy("copy-3f9c2a71d0be…", "ann", 1, 12)], None),
)
def list_copies(call: Call) -> Page[TableCopy]:
    """A table's shared and private copies, oldest first. The lobby lists none of them."""
    original, query = call.house.history.cached_table(call.path["table"]).id, call.query
    models = call.house.projector.caught_up()
    if "owner" in query:
        return slice_of(private_copies(models, original, query["owner"]), query)
    if "kind" in query:
        return slice_of(shared_copies(models, original), query)
    return page_of(*all_copies(models, original, window(query)))
