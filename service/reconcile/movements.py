"""A movement of money, as the file and as the ledger record it."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from casino.times import Timestamp

COMPARED = ("reference", "player", "type", "currency", "amount")

Sign = Literal["plus", "minus", "credit"]


class Movement(Struct, frozen=True, gc=False):
    """What both sides record. `amount` is in minor units."""

    reference: str
    player: str
    type: str
    currency: str
    amount: int


class Line(Movement, frozen=True):
    """A row as a finding shows it. `player` is empty if the file names none.

    `left_out` says why the row is not compared. If it could not be read either, its `type` and
    `currency` are empty and its `amount` is 0.
    """

    line: int
    sheet: str | UnsetType = UNSET
    left_out: str | UnsetType = UNSET


class Row(Line, frozen=True):
    """A row as it is compared. Only a withdrawal or a bet has a `sign`.

    `unknown_status` is the text of a status that has no known meaning.
    """

    sign: Sign | None = None
    is_reversed: bool = False
    unknown_status: str | None = None

    def shown(self) -> Line:
        return Line(*(getattr(self, field) for field in Line.__struct_fields__))

    @property
    def place(self) -> str:
        """Its number, as in "Line 7" or "Line 7 of 'March'"."""
        return f"{self.line} of {self.sheet!r}" if self.sheet else str(self.line)


class Booking(Movement, frozen=True):
    """A movement in the ledger. Only a wallet transfer has a `round_id` and a `status`."""

    time: Timestamp
    position: int
    round_id: str | UnsetType = UNSET
    status: str | UnsetType = UNSET
