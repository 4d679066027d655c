"""The rows that have not been found in the log, and the commits found for them, kept on disk."""

from collections.abc import Iterable, Iterator

import msgspec

from events.commit import Entry
from service.reconcile.staging import Staging

BATCH = 50_000  # of one player's references, looked for in one search


class UnmatchedRows:
    """Two more tables in the staging database. A row that names no player has the player ""."""

    def __init__(self, staging: Staging) -> None:
        self._database = staging.database
        self._database.executescript("""
            CREATE TABLE unmatched (
                player TEXT, reference TEXT, PRIMARY KEY (player, reference)
            ) WITHOUT ROWID;
            INSERT OR IGNORE INTO unmatched SELECT player, reference FROM rows ORDER BY 1, 2;
            CREATE TABLE commits (position INTEGER PRIMARY KEY, entry BLOB);
        """)

    def mark_found(self, player: str, reference: str) -> None:
        query = "DELETE FROM unmatched WHERE player = ? AND reference = ?"
        self._database.execute(query, (player, reference))

    def players(self) -> Iterator[str]:
        """Yields the players that rows name. Rows may be marked as found meanwhile."""
        query, player = "SELECT min(player) FROM unmatched WHERE player > ?", ""
        while player := self._database.execute(query, (player,)).fetchone()[0]:
            yield player

    def references(self, player: str) -> Iterator[set[str]]:
        """Yields a player's references in batches. Rows may be marked as found meanwhile."""
        query = (
            "SELECT reference FROM unmatched WHERE player = ? AND reference > ? ORDER BY 1 LIMIT ?"
        )
        last = ""
        while batch := self._database.execute(query, (player, last, BATCH)).fetchall():
            (last,) = batch[-1]
            yield {reference for (reference,) in batch}

    def keep(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            values = entry.position, msgspec.msgpack.encode(entry)
            self._database.execute("INSERT OR IGNORE INTO commits VALUES (?, ?)", values)

    def kept(self) -> Iterator[Entry]:
        """Yields the commits in the log's order."""
        for (entry,) in self._database.execute("SELECT entry FROM commits ORDER BY position"):
            yield msgspec.msgpack.decode(entry, type=Entry)
