"""Stages the file's rows in a temporary SQLite database, so that memory does not grow with them.

Rows and bookings are filed under the reference as a spreadsheet would save it, so that all that
could match each other come out together.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import msgspec

from service.reconcile.lookalikes import as_saved
from service.reconcile.movements import Booking, Row
from service.settings import SetupError

CACHE_KIB = 32 * 1024  # a smaller database never reaches the disk

_encode = msgspec.json.encode
_decode_row = msgspec.json.Decoder(Row).decode
_decode_booking = msgspec.json.Decoder(Booking).decode


class Staging:
    """The file's rows, and the bookings that may match them.

    `database` has the table `rows`, with each one's `key`, `reference` and `player`.
    """

    def __init__(self, database: sqlite3.Connection, rows: Iterable[Row]) -> None:
        self.database = database
        database.executescript(f"""
            PRAGMA cache_size = -{CACHE_KIB};
            PRAGMA journal_mode = OFF;
            CREATE TABLE rows (key TEXT, reference TEXT, player TEXT, body BLOB);
            CREATE TABLE bookings (key TEXT, in_period INTEGER, body BLOB);
            CREATE INDEX bookings_by_key ON bookings (key);
        """)
        database.executemany(
            "INSERT INTO rows VALUES (?, ?, ?, ?)",
            (
                (as_saved(row.reference), row.reference, row.player, _encode(row))
                for row in rows
                if row.reference  # a fee that is left out may have none
            ),
        )
        database.execute("CREATE INDEX rows_by_key ON rows (key)")

    def has_reference(self, reference: str) -> bool:
        query = "SELECT 1 FROM rows WHERE key = ? LIMIT 1"
        return self.database.execute(query, (as_saved(reference),)).fetchone() is not None

    def listed_amount(self, player: str, reference: str) -> int | None:
        """Returns the amount of a row that is not left out, if the file has one."""
        for row in self._rows(as_saved(reference)):
            if row.reference == reference and row.player in (player, "") and not row.left_out:
                return row.amount
        return None

    def add_booking(self, booking: Booking, in_period: bool) -> None:
        values = as_saved(booking.reference), in_period, _encode(booking)
        self.database.execute("INSERT INTO bookings VALUES (?, ?, ?)", values)

    def groups(self) -> Iterator[tuple[list[Row], list[tuple[Booking, bool]]]]:
        """Yields each reference's rows, and its bookings with whether they are in the period."""
        query = "SELECT body, in_period FROM bookings WHERE key = ? ORDER BY rowid"
        for (key,) in self.database.execute("SELECT key FROM rows GROUP BY 1 ORDER BY min(rowid)"):
            found = self.database.execute(query, (key,))
            bookings = [(_decode_booking(body), bool(in_period)) for body, in_period in found]
            yield sorted(self._rows(key), key=lambda row: (row.sheet or "", row.line)), bookings

    def _rows(self, key: str) -> Iterator[Row]:
        found = self.database.execute("SELECT body FROM rows WHERE key = ?", (key,))
        return (_decode_row(body) for (body,) in found)


@contextmanager
def loaded(rows: Iterable[Row]) -> Iterator[Staging]:
    try:
        with closing(sqlite3.connect("")) as database:  # no name: SQLite deletes it itself
            yield Staging(database, rows)
    except sqlite3.OperationalError as error:
        advice = "Set TMPDIR to a folder with room."
        raise SetupError(f"A temporary file could not be used: {error}. {advice}") from None
