"""A commit from a later backup or from the event feed, with only the events that protect."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from casino.event import Event
from casino.player import events as e
from events.backup.incremental import Summary, open_backup
from events.backup.reading import Checked, Reader
from events.backup.records import KeyPart
from events.commit import Entry, header
from events.errors import LogDamaged
from events.store import Store
from events.subscription import Cursor
from service.access.keys import ACCESS, KeyRevoked
from service.commands.aggregate_types import PLAYERS
from service.signing.keyring import Keyring
from service.storage.backup.seals import require_own

Protective = (
    e.Excluded | e.LimitSet | e.SessionEnded | e.SessionsRevoked | e.ClockCorrected | KeyRevoked
)


class LaterCommit(Struct, frozen=True):
    """`command` is its request's id, which is random, and so tells it from any other."""

    position: int
    stream: str
    command: str
    time: int
    events: list[Protective]


def read_backup(path: Path, store: Store, keyring: Keyring) -> Iterator[LaterCommit]:
    """Yields the commits of any one backup. It is verified only once the last has been read."""
    with open_backup(path) as file:
        reader = Reader(file)
        for record in reader.contents():
            if isinstance(record, Checked):
                yield _later(record.entry)
            elif isinstance(record, KeyPart) and record.name == "log":
                yield from _saved_as_is(record)
    require_own(Summary(path, reader.beginning, reader.end, Cursor()), store, keyring)


def _saved_as_is(part: KeyPart) -> Iterator[LaterCommit]:
    """Skips what is damaged, which then shows as positions that no file holds."""
    for item in part.items:
        try:
            id, _, stream, _, hash, _, body = item
            yield _later(Entry(int(id.partition(b"-")[0]), stream.decode(), hash.decode(), body))
        except (ValueError, LogDamaged):
            continue


def _later(entry: Entry) -> LaterCommit:
    events: Iterable[Event] = ()
    if PLAYERS.id_of(entry.stream):
        events = PLAYERS.decode(entry).events
    elif ACCESS.id_of(entry.stream):
        events = ACCESS.decode(entry).events
    commit = header(entry)
    return LaterCommit(
        entry.position, entry.stream, commit.command, commit.time, _protective(events)
    )


def _protective(events: Iterable[Event]) -> list[Protective]:
    kept: list[Protective] = []
    for event in events:
        if isinstance(event, e.SessionOpened):
            kept += [e.SessionEnded(event.player, session) for session in event.displaced]
        elif isinstance(event, Protective):
            kept.append(event)
    return kept
