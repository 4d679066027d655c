"""Commits and events as the log stores them. Each game's auditor declares its own events.

An `isinstance` that fails is slow for a `Struct`, so code that runs for every event compares types.
"""

import re
from functools import cache
from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

E = TypeVar("E")

Time = Annotated[int, Meta(ge=0, lt=253_402_300_800_000)]  # up to the year 9999
By = Literal["player", "timeout", "rule"]
Status = Literal["open", "paused", "closed"]
Wallet = Literal["internal", "operator"]
Cards = tuple[str, ...]

HEX_256 = re.compile("[0-9a-f]{64}")  # a hash, or a server seed
UNREADABLE = (ValueError, RecursionError)


class Actor(Struct, gc=False):
    role: str
    id: str


class Commit(Struct, Generic[E], gc=False):
    stream: str
    version: int
    time: Time
    command: str
    actor: Actor
    follows: int
    events: list[E]
    claim: str | None = None


class Posting(Struct, frozen=True, gc=False, rename={"source": "from", "target": "to"}):
    source: str
    target: str
    amount: int
    currency: str


class Event(Struct, gc=False, tag_field="type"):
    round: int | None


class SeatEvent(Event):
    seat: int
    player: str


class Movement(SeatEvent):
    postings: tuple[Posting, ...]


class Raise(Movement):
    """The base of a game's events that add `amount` to a seat's stake."""

    amount: int


class TableCreated(Event, tag="table.created/1"):
    id: str
    game: str
    currency: str
    decimals: int
    settings: dict[str, Any]
    name: str | None = None
    wallet: Wallet = "internal"
    copy_of: str | None = None
    owner: str | None = None


class ChangeScheduled(Event, tag="table.change_scheduled/1"):
    status: Status
    settings: dict[str, Any]


class TableChanged(Event, tag="table.changed/1"):
    status: Status
    settings: dict[str, Any]


class SeatTaken(SeatEvent, tag="seat.taken/1"):
    pass


class SatDown(SeatEvent, tag="seat.sat_down/1"):
    pass


class BoughtIn(Movement, tag="seat.bought_in/1"):
    amount: int


class SeatLeaving(SeatEvent, tag="seat.leaving/1"):
    by: str


class CashedOut(Movement, tag="seat.cashed_out/1"):
    amount: int
    by: str


class OpeningStack(Struct, gc=False):
    seat: int
    player: str
    stack: int


class RoundOpened(Event, tag="round.opened/1"):
    game: str
    rules_version: int
    currency: str
    settings: dict[str, Any]
    commitment: str | None
    stacks: list[OpeningStack]
    wallet: Wallet = "internal"


class BetPlaced(Movement, tag="bet.placed/1"):
    amount: int
    by: Literal["player"]
    client_seed: str | None


class BetWithdrawn(Movement, tag="bet.withdrawn/1"):
    amount: int
    by: By


class BettingTimed(Event, tag="betting.timed/1"):
    deadline: int | None
    waiting_until: int | None


class BettingClosed(Event, tag="betting.closed/1"):
    client_seeds: list[str]
    by: By


class PhaseStarted(Event, tag="phase.started/1"):
    phase: str
    deadline: int


class PayoutMade(Movement, tag="payout.made/1"):
    outcome: str
    staked: int
    returned: int


class BetRefunded(Movement, tag="bet.refunded/1"):
    amount: int


class RoundSettled(Event, tag="round.settled/1"):
    server_seed: str | None


class RoundVoided(Event, tag="round.voided/1"):
    reason: str
    author: str
    server_seed: str | None


class WalletEvent(Struct, gc=False):
    """Any event of a player's stream that moves money."""

    type: str
    player: str
    currency: str
    amount: int
    postings: tuple[Posting, ...] = ()
    available: int | None = None
    reference: str | None = None
    table: str | None = None
    round: int | None = None
    reason: str | None = None
    dispute: str | None = None


class Seated(Struct, gc=False):
    """The player's end of sitting down with no chips."""

    table: str
    currency: str


class Transfer(Struct, frozen=True, gc=False):
    """One call to the operator's wallet. A rollback names its debit in `original`."""

    id: str
    type: Literal["debit", "credit", "rollback", "finish"]
    table: str
    round: int
    round_id: str
    game: str
    currency: str
    decimals: int
    amount: Annotated[int, Meta(ge=0)]
    finished: bool = False
    original: str | None = None
    dispute: str | None = None


class WalletResponse(Struct, gc=False):
    result: Literal["accepted", "refused", "unknown"]


class TransferEvent(Struct, gc=False):
    """A transfer's request, or anything that became of it."""

    type: str
    player: str
    transfer: Transfer
    due: int = 0
    response: WalletResponse | None = None
    staked: bool = False


class LimitSet(Struct, gc=False):
    currency: str
    period: Literal["daily", "weekly", "monthly"]
    amount: int | None
    effective_at: int


class RestatedLimit(LimitSet):
    before: int | None


class RestatedLoss(Struct, gc=False):
    currency: str
    period: Literal["daily", "weekly", "monthly"]
    net: int


class PlayerClockCorrected(Struct, gc=False):
    limits: list[RestatedLimit]
    losses: list[RestatedLoss]
    excluded_until: int | None


class ClockCorrected(Struct, gc=False):
    commits: int
    first_position: int
    last_position: int
    latest: Time


class DisputeEvent(Struct, gc=False):
    """A dispute's opening, or its resolution."""

    type: str
    dispute: str
    player: str
    table: str
    round: int
    currency: str
    award: int | None = None


TABLE_EVENTS: tuple[type[Event], ...] = (
    TableCreated,
    ChangeScheduled,
    TableChanged,
    SeatTaken,
    SatDown,
    BoughtIn,
    SeatLeaving,
    CashedOut,
    RoundOpened,
    BetPlaced,
    BetWithdrawn,
    BettingTimed,
    BettingClosed,
    PhaseStarted,
    PayoutMade,
    BetRefunded,
    RoundSettled,
    RoundVoided,
)

ANY_COMMITS = msgspec.json.Decoder(Commit[dict[str, Any]])


@cache
def name_of(event_type: type[Event]) -> str:
    """The tag without its game and schema version: `war:cards.dealt/1` is `cards.dealt`."""
    return str(event_type.__struct_config__.tag).rpartition(":")[2].partition("/")[0]
