"""Reads the saved output of `GET /v1/events`: pages or items, in arrays or one after another."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from casino.player import events as e
from casino.player.periods import Period
from casino.player.wallet import MAX_WALLET
from casino.times import milliseconds
from service.access.keys import KeyRevoked
from service.commands.aggregate_types import PLAYERS
from service.settings import PLAYER_ID_PATTERN, SetupError
from service.storage.reapply.later import LaterCommit, Protective
from service.text.files import read_text

MAX_BYTES = 256 * 2**20
YEARS = range(1970, 9999)

_NOT_SPACE = re.compile(r"[^\s\ufeff]")  # pages that were joined may each have a byte order mark
_Time = Annotated[datetime, Meta(tz=True)]


class _Cause(Struct):
    request_id: str


class _Event(Struct):
    type: str
    data: dict[str, Any]


class _Item(Struct):
    position: Annotated[int, Meta(ge=1, lt=2**53)]
    stream: str
    time: _Time
    cause: _Cause
    events: list[_Event]


# No field below has a default: a missing `until` must not read as an exclusion for good.
class _Excluded(Struct):
    until: _Time | None


class _LimitSet(Struct):
    currency: str
    period: Period
    amount: Annotated[int, Meta(ge=0, le=MAX_WALLET)] | None
    effective_at: _Time


class _SessionOpened(Struct):
    displaced: list[str]


class _SessionEnded(Struct):
    session: str


class _ClockCorrected(Struct):
    excluded_until: _Time | None
    ended_sessions: tuple[str, ...]


class _KeyRevoked(Struct):
    id: str


def read_feed(path: Path) -> Iterator[LaterCommit]:
    text = read_text(path, MAX_BYTES)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)
    if not _NOT_SPACE.search(text):
        raise SetupError(f"{path} is empty.")
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            yield from map(_commit, _items(value))
        except json.JSONDecodeError as error:
            raise SetupError(
                f"{path} is neither a backup nor the event feed's JSON, or is cut short. "
                f"At line {error.lineno}: {error.msg}."
            ) from None
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, start.start()) + 1
            raise SetupError(
                f"{path} is not the output of GET /v1/events. In the value at line {line}: {error}."
            ) from None


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("An object has the same key twice")
    return found


def _items(value: Any) -> Iterator[_Item]:
    if isinstance(value, list):
        for each in value:
            yield from _items(each)
    elif isinstance(value, dict) and "items" in value:
        yield from msgspec.convert(value["items"], list[_Item])
    elif isinstance(value, dict) and "code" in value:
        raise ValueError(f"It is an error response, {value['code']!r:.60}. Save that page again")
    else:
        yield msgspec.convert(value, _Item)


def _commit(item: _Item) -> LaterCommit:
    try:
        time = _ms(item.time)
        events = [kept for event in item.events for kept in _protective(item.stream, event)]
    except ValueError as error:
        raise ValueError(f"At position {item.position}: {error}") from None
    return LaterCommit(item.position, item.stream, item.cause.request_id, time, events)


def _protective(stream: str, event: _Event) -> Iterator[Protective]:
    data = event.data
    match event.type:
        case "key.revoked":
            yield KeyRevoked(msgspec.convert(data, _KeyRevoked).id)
        case "player.excluded":
            yield e.Excluded(_player(stream, data), _end(msgspec.convert(data, _Excluded).until))
        case "limit.set":
            limit, player = msgspec.convert(data, _LimitSet), _player(stream, data)
            effective_at = _ms(limit.effective_at)
            yield e.LimitSet(player, limit.currency, limit.period, limit.amount, effective_at)
        case "sessions.revoked":
            yield e.SessionsRevoked(_player(stream, data))
        case "session.ended":
            session = msgspec.convert(data, _SessionEnded).session
            yield e.SessionEnded(_player(stream, data), session)
        case "session.opened":
            for session in msgspec.convert(data, _SessionOpened).displaced:
                yield e.SessionEnded(_player(stream, data), session)
        case "player.clock_corrected":
            corrected = msgspec.convert(data, _ClockCorrected)
            until = _end(corrected.excluded_until)
            yield e.ClockCorrected(_player(stream, data), (), (), until, corrected.ended_sessions)


def _player(stream: str, data: dict[str, Any]) -> str:
    player = PLAYERS.id_of(stream) or ""
    if data.get("player") != player or not re.fullmatch(PLAYER_ID_PATTERN, player):
        raise ValueError("`player` is not the id of the stream's player")
    return player


def _end(moment: datetime | None) -> int | None:
    return None if moment is None else _ms(moment)


def _ms(moment: datetime) -> int:
    if moment.year not in YEARS:
        raise ValueError(f"The year {moment.year} is out of range")
    return milliseconds(moment)
