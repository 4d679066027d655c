"""Staff keys. Their stream also records ended sessions, so one read shows any revocation."""

import hashlib
import secrets
import unicodedata
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from casino.event import Event, Staff
from casino.refusals import Reason, Refusal
from events.aggregate import AggregateType
from service.commands.handler import CommandHandler
from service.commands.request import COMMAND_LINE, Outcome, Request
from service.commands.unit_of_work import UnitOfWork

KEY_PREFIX = "rfk"
MAX_LIVE_KEYS = 1000

KEY_NOT_FOUND = Reason("key_not_found", "There is no key with that id.")
TOO_MANY_KEYS = Reason("too_many_keys", f"Up to {MAX_LIVE_KEYS} keys can be live. Revoke some.")
KEY_NAME_TAKEN = Reason("key_name_taken", "A live key has this name. Choose another, or revoke it.")
LAST_OPERATOR_KEY = Reason(
    "last_operator_key", "This is the last operator key. Make another first."
)


class AccessEvent(Event, frozen=True):
    pass


class KeyCreated(AccessEvent, frozen=True, tag="key.created/1"):
    id: Staff[str]
    name: Staff[str]
    role: Staff[str]
    digest: str


class KeyRevoked(AccessEvent, frozen=True, tag="key.revoked/1"):
    id: Staff[str]


class SessionsEnded(AccessEvent, frozen=True, tag="access.sessions_ended/1"):
    player: Staff[str]


class Key(Struct, frozen=True):
    id: str
    name: str
    role: str
    digest: str
    created_at: int
    revoked_at: int | None = None


class Keys(Struct, frozen=True):
    by_id: dict[str, Key] = {}


class Access(AggregateType[Keys, AccessEvent]):
    prefix = "access"
    state_type = Keys

    def fold(
        self, state: Keys | None, events: Sequence[AccessEvent], version: int, time: int
    ) -> Keys:
        keys = (state or Keys()).by_id
        for event in events:
            if isinstance(event, KeyCreated):
                keys = keys | {event.id: Key(event.id, event.name, event.role, event.digest, time)}
            elif isinstance(event, KeyRevoked):
                keys = keys | {event.id: replace(keys[event.id], revoked_at=time)}
        return Keys(keys)


ACCESS = Access([KeyCreated, KeyRevoked, SessionsEnded])
ALL = "all"


def digest(token: str) -> str:
    """Hashes a token for storage. It has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def new_token(prefix: str) -> tuple[str, str]:
    """Returns a public id, and a secret token that contains it."""
    id = secrets.token_hex(8)
    return id, f"{prefix}_{id}_{secrets.token_hex(24)}"


def all_keys(work: UnitOfWork) -> dict[str, Key]:
    return (work.state(ACCESS, ALL) or Keys()).by_id


def live_keys(work: UnitOfWork) -> list[Key]:
    return [key for key in all_keys(work).values() if key.revoked_at is None]


def id_of(token: str) -> str:
    """Returns the public id that a key's token contains."""
    return token.split("_")[1]


def create_key(
    handler: CommandHandler, request: Request, role: str, name: str, *, unique_name: bool = False
) -> str:
    id, token = new_token(KEY_PREFIX)

    def decide(work: UnitOfWork) -> Outcome:
        live = live_keys(work)
        if len(live) >= MAX_LIVE_KEYS:
            raise Refusal(TOO_MANY_KEYS)
        taken = [COMMAND_LINE.id, *(key.name for key in live)]
        if unique_name and _normalized(name) in map(_normalized, taken):
            raise Refusal(KEY_NAME_TAKEN)
        work.emit(ACCESS, ALL, [KeyCreated(id, name, role, digest(token))])
        return work.outcome(ACCESS, ALL)

    handler.run(request, "create_key", ACCESS.stream(ALL), decide)
    return token


def _normalized(name: str) -> str:
    """Drops what does not tell two authors apart on a page: case, spaces and invisible marks."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(char for char in folded if char.isprintable() and not char.isspace())


def revoke_key(
    handler: CommandHandler, request: Request, id: str, *, keep_an_operator: bool = False
) -> None:
    def decide(work: UnitOfWork) -> Outcome:
        key = all_keys(work).get(id)
        if key is None:
            raise Refusal(KEY_NOT_FOUND)
        operators = [each for each in live_keys(work) if each.role == "operator"]
        if keep_an_operator and operators == [key]:
            raise Refusal(LAST_OPERATOR_KEY)
        if key.revoked_at is None:
            work.emit(ACCESS, ALL, [KeyRevoked(id)])
        return work.outcome(ACCESS, ALL)

    handler.run(request, "revoke_key", ACCESS.stream(ALL), decide)
