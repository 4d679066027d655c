"""Pairs the rows of one reference with its bookings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Literal

from msgspec import Struct

from service.reconcile.lookalikes import as_saved
from service.reconcile.movements import Booking, Movement, Row

PairType = Literal["same", "lookalike", "ambiguous", "left_out", "file_only", "ledger_only"]


class Pair(Struct, frozen=True, gc=False):
    """Rows that share a reference and a player, and the booking that they were paired with.

    Only an ambiguous pair has several `bookings`.
    """

    type: PairType
    rows: list[Row]
    bookings: list[Booking]


def pairs(rows: list[Row], bookings: list[Booking], outside: set[Booking]) -> Iterator[Pair]:
    """Yields the pairs, and what is left of each side.

    The rules are tried from the strictest down. `outside` are the bookings outside the period.
    """
    listed = _by_identity([row for row in rows if not row.left_out])
    unpaired = _Unpaired(bookings, outside)
    for rule in (unpaired.exact, unpaired.lookalikes, unpaired.under_another_player):
        if listed:
            found = rule(listed)
            yield from found
            for pair in found:
                del listed[_identity(pair.rows[0])]
    yield from (Pair("file_only", each, []) for each in listed.values())
    if left_out := [row for row in rows if row.left_out]:
        # A failed attempt does not count against a booking that another row explains. A reversal
        # does, since it undid that row.
        reversals = _by_identity([row for row in left_out if row.is_reversed])
        attempts = _by_identity([row for row in left_out if not row.is_reversed])
        found = _Unpaired(bookings, outside).exact(reversals)
        unpaired.remove(found)
        for pair in found + unpaired.exact(attempts):
            yield from (Pair("left_out", pair.rows, [booking]) for booking in pair.bookings)
    yield from (Pair("ledger_only", [], [booking]) for booking in unpaired.expected())


_RowsByIdentity = dict[tuple[str, str], list[Row]]  # by reference and player


class _Unpaired:
    """The bookings that no row has been paired with. Each rule removes those that it pairs."""

    def __init__(self, bookings: list[Booking], outside: set[Booking]) -> None:
        self._bookings, self._outside = bookings, outside

    def expected(self) -> list[Booking]:
        """Returns those that the file ought to have."""
        return [b for b in self._bookings if b.type != "adjustment" and b not in self._outside]

    def remove(self, found: list[Pair]) -> list[Pair]:
        taken = {id(booking) for pair in found for booking in pair.bookings}
        self._bookings = [booking for booking in self._bookings if id(booking) not in taken]
        return found

    def exact(self, listed: _RowsByIdentity) -> list[Pair]:
        """Pairs by reference and player, or by reference alone if a row names no player."""
        found = self._paired("same", listed, self._bookings, _identity)
        unnamed = {ref: rows for (ref, player), rows in listed.items() if not player}
        if unnamed:
            # A reference is unique only for one player. The period's bookings come first.
            expected, any_time = _by_reference(self.expected()), _by_reference(self._bookings)
            for reference, rows in unnamed.items():
                if bookings := expected.get(reference) or any_time.get(reference):
                    type: PairType = "same" if len(bookings) == 1 else "ambiguous"
                    found.append(Pair(type, rows, bookings))
        return self.remove(found)

    def lookalikes(self, listed: _RowsByIdentity) -> list[Pair]:
        """Pairs those that differ only by what a spreadsheet does to numbers."""
        has_players = any(player for _, player in listed)

        def key(movement: Movement) -> Hashable:
            return as_saved(movement.player) if has_players else "", _money(movement)

        return self._paired("lookalike", listed, self._bookings, key)

    def under_another_player(self, listed: _RowsByIdentity) -> list[Pair]:
        """Pairs a reference's only row with its only booking, if just the player differs."""
        row_counts = Counter(reference for reference, _ in listed)
        alone = [
            bookings[0]
            for reference, bookings in _by_reference(self.expected()).items()
            if len(bookings) == row_counts[reference] == 1
        ]
        return self._paired("same", listed, alone, lambda each: (each.reference, _money(each)))

    def _paired(
        self,
        type: PairType,
        listed: _RowsByIdentity,
        bookings: list[Booking],
        key: Callable[[Movement], Hashable],
    ) -> list[Pair]:
        """Pairs each group of rows with the first booking that has the same key."""
        waiting = defaultdict(list)
        for booking in reversed(bookings):
            waiting[key(booking)].append(booking)
        found = []
        for rows in listed.values():
            if candidates := waiting.get(key(rows[0])):
                found.append(Pair(type, rows, [candidates.pop()]))
        return self.remove(found)


def _identity(movement: Movement) -> tuple[str, str]:
    return movement.reference, movement.player


def _money(movement: Movement) -> tuple[str, str, int]:
    return movement.type, movement.currency, movement.amount


def _by_identity(rows: list[Row]) -> _RowsByIdentity:
    grouped: _RowsByIdentity = {}
    for row in rows:
        grouped.setdefault(_identity(row), []).append(row)
    return grouped


def _by_reference(bookings: list[Booking]) -> dict[str, list[Booking]]:
    grouped: dict[str, list[Booking]] = {}
    for booking in bookings:
        grouped.setdefault(booking.reference, []).append(booking)
    return grouped
