"""Retiring a leaked master key.

A retirement is kept twice. The log takes it to every machine, and the secrets file keeps it when
the log is restored from an earlier backup.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from casino.event import Event, Moment, Staff
from casino.times import timestamp
from events.aggregate import AggregateType
from events.log import Log
from service.commands.handler import CommandHandler
from service.commands.request import SYSTEM, Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.settings import SetupError
from service.signing import jws
from service.signing.keyring import Keyring, earliest
from service.signing.rotation import require_keys, rotation_lock

CLOCK_SLACK_MS = 60_000


class MasterKeyRetired(Event, frozen=True, tag="master_key.retired/1"):
    key_id: Staff[str]
    retired_at: Staff[Moment[int]]


class Retired(Struct, frozen=True):
    dates: dict[str, int] = {}


class Retirements(AggregateType[Retired, MasterKeyRetired]):
    prefix = "retirements"
    state_type = Retired

    def fold(
        self, state: Retired | None, events: Sequence[MasterKeyRetired], version: int, time: int
    ) -> Retired:
        return Retired(earliest((state or Retired()).dates, _dates(events)))


RETIREMENTS = Retirements([MasterKeyRetired])
ALL = "all"
STREAM = RETIREMENTS.stream(ALL)


def retire(handler: CommandHandler, keyring: Keyring, name: str, at: int) -> str:
    """Retires the key with that id or `kid`, and returns its id."""
    with rotation_lock(keyring.path):
        require_keys(handler.store, keyring)
        load_retirements(handler.log, keyring)
        key_id = _key_named(keyring, name)
        if key_id in (keyring.current_id, keyring.next_id):
            raise SetupError(
                f"Master key {key_id} is in use, or about to be. Run `redfelt secrets rotate` "
                "until a later key is current."
            )
        if at > handler.clock() + CLOCK_SLACK_MS:
            raise SetupError(f"{timestamp(at)} is in the future. Give the time of the leak.")
        if at > keyring.retired.get(key_id, at):
            raise SetupError(
                f"Master key {key_id} is retired from {timestamp(keyring.retired[key_id])}, and "
                "that date can only be moved back."
            )
        _record(handler, {key_id: at})
        keyring.retire(key_id, at)
    return key_id


def load_retirements(log: Log, keyring: Keyring) -> dict[str, int]:
    """Tells the keyring of the retirements in the log, and returns them. It writes nothing."""
    dates: dict[str, int] = {}
    version = 0
    while entries := log.read_stream(STREAM, version):
        version += len(entries)
        for entry in entries:
            dates = earliest(dates, _dates(RETIREMENTS.decode(entry).events))
    keyring.note_retired(dates)
    return dates


def sync_retirements(handler: CommandHandler, keyring: Keyring) -> None:
    """Loads the log's retirements, and writes back any that a restore or a loss took from it."""
    if load_retirements(handler.log, keyring) != keyring.retired:
        _record(handler, keyring.retired)


def _record(handler: CommandHandler, dates: Mapping[str, int]) -> None:
    def decide(work: UnitOfWork) -> Outcome:
        logged = (work.state(RETIREMENTS, ALL) or Retired()).dates
        merged = earliest(logged, dates)
        events = [MasterKeyRetired(id, at) for id, at in merged.items() if at != logged.get(id)]
        if events:
            work.emit(RETIREMENTS, ALL, events)
        return work.outcome(RETIREMENTS, ALL)

    handler.run(Request(SYSTEM), "retire_master_key", STREAM, decide)


def _key_named(keyring: Keyring, name: str) -> str:
    for key_id in keyring.ids:
        if name in (key_id, jws.kid_of(keyring, key_id)):
            return key_id
    raise SetupError(f"There is no master key {name!r}. `redfelt secrets list` shows their ids.")


def _dates(events: Sequence[MasterKeyRetired]) -> dict[str, int]:
    return {event.key_id: event.retired_at for event in events}
