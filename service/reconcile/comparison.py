"""Compares the file with the ledger, and describes each finding."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from service.reconcile.errors import quoted
from service.reconcile.matching import Pair, pairs
from service.reconcile.movements import COMPARED, Booking, Line, Movement, Row
from service.reconcile.staging import Staging
from service.reconcile.statement import Statement
from service.text.printing import major_units

MAX_NAMED_PLAYERS = 10

Code = Literal[
    "missing_in_ledger",
    "missing_in_file",
    "duplicated",
    "different",
    "left_out_but_booked",
    "opposite_sign",
    "unknown_status",
    "ambiguous_reference",
    "damaged_close",
]


class Finding(Struct, frozen=True):
    """One disagreement. `file` holds the lines concerned, and `ledger` the log's booking."""

    code: Code
    reference: str
    player: str
    detail: str
    file: list[Line]
    ledger: Booking | None


class Comparison:
    """Yields the findings, and counts matches. The counts are complete once `findings` ends."""

    def __init__(
        self,
        staging: Staging,
        statement: Statement,
        decimals: Mapping[str, int],
        prefixes: tuple[str, ...],
    ) -> None:
        self.matched = 0
        self.outside_period = 0  # of those matched
        self.without_prefix = 0  # bookings in the period that are another provider's
        self.in_minor_units = 0  # differences that reading the file in minor units would mend
        self._staging, self._decimals = staging, decimals
        self._reversal_signs, self._prefixes = statement.reversal_signs, prefixes or ("",)
        self._has_one_status = statement.has_one_status

    def findings(
        self, bookings: Iterable[tuple[int, Booking]], in_period: Callable[[int], bool]
    ) -> Iterator[Finding]:
        """Takes the ledger's bookings, each with its time, and yields the findings.

        A booking that no row could match is reported at once. The others are staged, and then
        compared with the rows one reference at a time.
        """
        for time, booking in bookings:
            is_expected = booking.type != "adjustment" and in_period(time)
            if not booking.reference.startswith(self._prefixes):
                self.without_prefix += is_expected
            elif self._staging.has_reference(booking.reference):
                self._staging.add_booking(booking, in_period(time))
            elif is_expected:
                yield self._missing_in_file(booking)
        for rows, booked in self._staging.groups():
            outside = {booking for booking, is_in_period in booked if not is_in_period}
            for pair in pairs(rows, [booking for booking, _ in booked], outside):
                yield from self._of_pair(pair, outside)

    def _of_pair(self, pair: Pair, outside: set[Booking]) -> Iterator[Finding]:
        rows = pair.rows
        if len(rows) > 1 and pair.type not in ("left_out", "ambiguous"):
            detail = f"It is on lines {', '.join(row.place for row in rows)}."
            yield _finding("duplicated", rows, None, detail)
        match pair.type:
            case "same":
                yield from self._compared(rows, pair.bookings[0], outside)
            case "lookalike":
                yield _changed_by_a_spreadsheet(rows, pair.bookings[0])
            case "ambiguous":
                yield _ambiguous(rows, pair.bookings)
            case "left_out":
                yield self._left_out_but_booked(rows, pair.bookings[0])
            case "file_only":
                yield _finding("missing_in_ledger", rows, None, self._line_has(rows[0]))
            case "ledger_only":
                yield self._missing_in_file(pair.bookings[0])

    def _compared(
        self, rows: list[Row], booking: Booking, outside: set[Booking]
    ) -> Iterator[Finding]:
        has_match = False
        for row in rows:
            if fields := _differing(row, booking):
                yield self._different(row, booking, fields)
            elif row.sign in self._reversal_signs:
                yield _finding("opposite_sign", [row], booking, self._line_has(row))
            elif row.unknown_status is not None and not self._has_one_status:
                yield self._unknown_status(row, booking, row.unknown_status)
            else:
                has_match = True
        self.matched += has_match
        self.outside_period += has_match and booking in outside

    def _different(self, row: Row, booking: Booking, fields: list[str]) -> Finding:
        scale = 10 ** self._decimals[row.currency]
        self.in_minor_units += scale > 1 and row.amount == booking.amount * scale
        whose = f" for {booking.player}" if "player" in fields else ""
        detail = (
            f"Line {row.place} has a {self._describe(row)}, and the ledger: "
            f"{self._describe(booking)}{whose}. They differ in {' and '.join(fields)}."
        )
        return _finding("different", [row], booking, detail + self._reversal_remark(row))

    def _unknown_status(self, row: Row, booking: Booking, status: str) -> Finding:
        detail = (
            f"Line {row.place} agrees with the ledger's {self._describe(booking)}, "
            f"but its status {quoted(status)} may mean that it failed."
        )
        return _finding("unknown_status", [row], booking, detail)

    def _left_out_but_booked(self, rows: list[Row], booking: Booking) -> Finding:
        detail = (
            f"Line {rows[0].place} is left out, as its {rows[0].left_out}, "
            f"but the ledger has a {self._describe(booking)} at {booking.time}."
        )
        return _finding("left_out_but_booked", rows, booking, detail)

    def _missing_in_file(self, booking: Booking) -> Finding:
        detail = f"The ledger has a {self._describe(booking)} at {booking.time}."
        if booking.status in ("pending", "parked"):
            detail += f" It is {booking.status}."
        return Finding("missing_in_file", booking.reference, booking.player, detail, [], booking)

    def _line_has(self, row: Row) -> str:
        return f"Line {row.place} has a {self._describe(row)}.{self._reversal_remark(row)}"

    def _reversal_remark(self, row: Row) -> str:
        if row.sign not in self._reversal_signs:
            return ""
        unlike = "It is a credit" if row.sign == "credit" else "Others have the opposite sign"
        return f" {unlike}, so it may be a reversal."

    def _describe(self, movement: Movement) -> str:
        decimals = self._decimals.get(movement.currency)
        if decimals is None:
            return f"{movement.type} of {movement.amount} minor units of {movement.currency}"
        major = major_units(movement.amount, decimals, separator="")
        return f"{movement.type} of {major} {movement.currency}"


def _changed_by_a_spreadsheet(rows: list[Row], booking: Booking) -> Finding:
    detail = (
        f"Line {rows[0].place} looks like {quoted(booking.reference)} of {quoted(booking.player)} "
        "in the ledger, after a spreadsheet took it for a number. Export the column as text."
    )
    return _finding("different", rows, booking, detail)


def _ambiguous(rows: list[Row], bookings: list[Booking]) -> Finding:
    players = ", ".join(quoted(booking.player) for booking in bookings[:MAX_NAMED_PLAYERS])
    detail = (
        f"Line {rows[0].place} names no player, and {len(bookings)} have this reference, "
        f"including {players}. Name the column with --map player=HEADING."
    )
    return _finding("ambiguous_reference", rows, None, detail)


def _finding(code: Code, rows: list[Row], booking: Booking | None, detail: str) -> Finding:
    player = rows[0].player or (booking.player if booking else "")
    return Finding(code, rows[0].reference, player, detail, [row.shown() for row in rows], booking)


def _differing(row: Row, booking: Booking) -> list[str]:
    fields = [field for field in COMPARED if getattr(row, field) != getattr(booking, field)]
    return [field for field in fields if field != "player" or row.player]
