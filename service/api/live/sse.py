"""One client's live stream: first the updates that it has missed, then those from the feed."""

import time
from collections.abc import Iterator

import flask

from events.errors import STORE_FAILURES
from events.pacing import pause
from service.api.live.feed import Feed
from service.api.live.listener import Listener
from service.api.live.messages import (
    HEARTBEAT,
    PING,
    CommitMessage,
    Message,
    SnapshotMessage,
    retry,
)
from service.commands.copies import follow_before_reading
from service.queries.history import History, TableAt

MEDIA_TYPE = "text/event-stream"
MAX_MISSED = 1000
RECONNECT_MS = 500


def open_stream(
    feed: Feed, history: History, listener: Listener, last_seen: int | None, ping_ms: int | None
) -> flask.Response:
    """Joins the feed, and returns the streaming response.

    `last_seen` is the client's last version: None for a new client, and negative if malformed.
    """
    history.game_of(listener.table)  # refuses an unknown table
    feed.join(listener)
    try:
        # These come after joining, so no commit and no revocation can fall in between.
        follow_before_reading(feed.handler, listener.table)
        now = history.table(listener.table)
        listener.expires_at = feed.credentials.expires_at(listener.caller)
    except BaseException:
        feed.leave(listener)
        raise
    opening = _opening(feed, history, now, last_seen)
    response = flask.Response(_response_body(feed, listener, opening, ping_ms), mimetype=MEDIA_TYPE)
    response.headers["X-Accel-Buffering"] = "no"
    response.headers["Cache-Control"] = "no-store, no-transform"
    response.call_on_close(listener.finish)
    response.call_on_close(lambda: feed.leave(listener))
    return response


def _opening(
    feed: Feed, history: History, now: TableAt, last_seen: int | None
) -> Iterator[Message]:
    """Yields the missed updates, or the current view if there are none or too many."""
    if last_seen is None or last_seen == now.version:
        yield SnapshotMessage(now, feed.clock(), reset=False)
    elif max(0, now.version - MAX_MISSED) <= last_seen < now.version:
        _wait_for_turn(feed)
        for commit, table in history.steps(now.table.id, last_seen + 1, now.version):
            yield CommitMessage(commit, table)
            _wait_for_turn(feed)
    else:
        yield SnapshotMessage(now, feed.clock(), reset=True)


def _wait_for_turn(feed: Feed) -> None:
    """Lets only a few streams catch up in each turn of the event loop, so commands get through."""
    with feed.catch_up_slots:
        pause()


def _response_body(
    feed: Feed, listener: Listener, opening: Iterator[Message], ping_ms: int | None
) -> Iterator[bytes]:
    """Yields the messages until the stream ends, noting when each write began."""
    prefix = retry(RECONNECT_MS)
    for message in _messages(feed, listener, opening, ping_ms):
        if listener.ended or feed.clock() >= listener.expires_at:
            return
        listener.writing_since = time.monotonic()
        yield prefix + message
        listener.writing_since = None
        prefix = b""


def _messages(
    feed: Feed, listener: Listener, opening: Iterator[Message], ping_ms: int | None
) -> Iterator[bytes]:
    try:
        yield from map(listener.render, opening)
    except STORE_FAILURES:
        return  # the client reconnects from its last version
    silence_ms = min(feed.settings.heartbeat_ms, ping_ms or feed.settings.heartbeat_ms)
    while True:
        message = listener.wait(silence_ms / 1000, (listener.expires_at - feed.clock()) / 1000)
        if message is None:
            yield PING if ping_ms else HEARTBEAT  # any write first finishes one that the feed began
        elif data := listener.render(message):
            yield data
