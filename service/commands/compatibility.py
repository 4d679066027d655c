"""Rolling upgrades: a process writes only what every live process can read.

Each heartbeat lists what its process reads beyond Redfelt 1.0.0. A 1.0.0 process lists nothing.
"""

import re
import time
from collections.abc import Iterable

import msgspec
import structlog

from casino.event import Event
from casino.games import GAMES
from events.errors import STORE_FAILURES, StoreError
from events.store import Store
from service.process.heartbeat import live_processes
from service.settings import ID_PATTERN

# Add each new event type here, and each new field of an old type as `type#field`. Such a field
# must be left out of the stored event while it has its default. A test holds this to the code.
NEW_EVENTS = (
    "clock.corrected/1",
    "close.requested/1",
    "close.signed/1",
    "history.rechecked/1",
    "master_key.retired/1",
    "player.clock_corrected/1",
    "player.seated/1",
    "report.failed/2",
    "report.finished/2",
    "report.requested/2",
    "round.opened/1#wallet",
    "seat.sat_down/1",
    "session.ended/1",
    "session.opened/1#table",
    "session.opened/1#wallet_session",
    "table.created/1#copy_of",
    "table.created/1#name",
    "table.created/1#owner",
    "table.created/1#wallet",
    "terms.published/1",
    "tlog.key_replaced/1",
    "transfer.completed/1",
    "transfer.declined/1",
    "transfer.parked/1",
    "transfer.requested/1",
    "transfer.retried/1",
    "transfer.settled/1",
    "webhook.created/1#opt_in_events",
    "webhook.resume_requested/1",
)
# Player ids and references beyond `ID_PATTERN`. 1.0.0 refuses a request that names one, even the
# repeat of a deposit that has been booked.
WIDE_IDS = "ids/2"
# References, idle streams and files' roots that are in the archive alone.
KEY_INDEX = "archive/2"
# The sorted sets behind the lobby's filters, which a projector of 1.0.0 leaves behind at each step.
LOBBY_INDEX = "lobby/2"
# The table setting `min_round_ms`, which is stored only where it is not 0.
MIN_ROUND = "settings/min_round_ms"
_FIRST_RULES = {"rules/red_dog/1", "rules/red_carpet/1"}
# Heartbeats lapse while the store is away. Live processes have this long to send theirs again.
AFTER_OUTAGE_S = 15.0


class UpgradeUnfinished(StoreError):
    def __init__(self, feature: str) -> None:
        super().__init__(
            f"A process of an older Redfelt is running, and it could not read {feature}. "
            "Nothing was written. Finish the upgrade, then try again."
        )


def readable_here() -> frozenset[str]:
    """What this version reads and 1.0.0 does not: events, fields, ids and versions of the rules."""
    rules = {
        _rules(game.name, version)
        for game in GAMES.values()
        for version in range(1, game.rules_version + 1)
    }
    new_rules = rules - _FIRST_RULES
    return frozenset([*NEW_EVENTS, WIDE_IDS, KEY_INDEX, LOBBY_INDEX, MIN_ROUND, *new_rules])


class Compatibility:
    """What the other live processes cannot read. The heartbeat calls `refresh`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unreadable: frozenset[str] | None = None
        self._store_failed, self._doubt_until = False, 0.0

    def refresh(self) -> frozenset[str]:
        try:
            ours, processes = readable_here(), live_processes(self._store)
        except STORE_FAILURES:
            self._store_failed = True
            raise
        if self._store_failed:
            self._store_failed, self._doubt_until = False, time.monotonic() + AFTER_OUTAGE_S
        unreadable = ours - ours.intersection(*(process.reads for process in processes))
        if unreadable and not self._unreadable:
            older = [f"{each.host}:{each.pid}" for each in processes if ours - set(each.reads)]
            structlog.get_logger().info("Older processes are running", processes=older)
        if self._unreadable and time.monotonic() < self._doubt_until:
            unreadable |= self._unreadable
        self._unreadable = unreadable
        return unreadable

    def rules_version(self, game: str) -> int | None:
        """The newest version of the game's rules that every process knows, if there is one."""
        unreadable = self._last_known()
        for version in range(GAMES[game].rules_version, 0, -1):
            if _rules(game, version) not in unreadable:
                return version
        return None

    def require_readable(self, events: Iterable[Event]) -> None:
        if not self._last_known():
            return
        for feature in (feature for event in events for feature in _features(event)):
            # Asked again before refusing, since the older process may just have stopped.
            if feature in self._last_known() and feature in self.refresh():
                raise UpgradeUnfinished(feature)

    def _last_known(self) -> frozenset[str]:
        return self.refresh() if self._unreadable is None else self._unreadable


def _rules(game: str, version: int) -> str:
    return f"rules/{game}/{version}"


def _features(event: Event) -> list[str]:
    """Lists what a process must be able to read, in order to read this event."""
    stored = msgspec.to_builtins(event)
    features = [stored["type"], *(f"{stored['type']}#{field}" for field in stored)]
    if "min_round_ms" in stored.get("settings", ()):
        features.append(MIN_ROUND)
    ids = [stored[field] for field in ("player", "reference") if stored.get(field)]
    if not all(re.fullmatch(ID_PATTERN, id) for id in ids):
        features.append(WIDE_IDS)
    return features
