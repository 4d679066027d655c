"""The feed writes to an idle stream itself, and hands a slow one back to its own thread."""

import socket
import threading

import msgspec
import pytest

from casino.event import SPECTATOR, STAFF, Viewer
from service.access.roles import Caller
from service.api.live.listener import Listener
from service.api.live.messages import CommitMessage
from service.api.server.response import SingleWriteResponse
from service.queries import updates
from tests.running import eventually


def messages_of(casino, table="main"):
    history = casino.house.history
    return [CommitMessage(*step) for step in history.steps(table, 1, history.table(table).version)]


@pytest.mark.parametrize("game", ["red_dog", "red_carpet"])
def test_a_shared_message_is_byte_for_byte_each_viewers_own_update(casino, game):
    casino.table(game=game)
    for player in [casino.seated(name) for name in ("ann", "bob")]:
        least = player.view()["you"]["actions"][0]["min"]
        player.act("bet", amount=least, client_seed="secret")
    for _ in range(5):
        casino.wait(60_000)
    viewers = [Viewer("ann"), SPECTATOR, Viewer("bob"), STAFF, Viewer("eve")]
    history = casino.house.history
    steps = list(history.steps("main", 1, history.table("main").version))
    assert len(steps) > 5
    for commit, table in steps:
        message = CommitMessage(commit, table)
        for viewer in viewers:
            alone = msgspec.json.encode(updates.update(commit, table, viewer))
            assert message.render(viewer) == b"id: %d\ndata: %b\n\n" % (commit.version, alone)


class Stream:
    """A listener whose thread is waiting. `woken_with` gets what that thread is handed."""

    def __init__(self):
        self.written, self.has_room, self.woken_with = [], True, []
        self.listener = Listener(Caller("auditor", "a", "k"), "main", None, self._try_write)
        self.thread = threading.Thread(target=self._wait)
        self.thread.start()
        eventually(lambda: self.listener._is_idle)

    def _try_write(self, data):
        self.written.append(int(data.split()[1]))
        return self.has_room

    def _wait(self):
        self.woken_with.append(self.listener.wait(60, 60))


@pytest.fixture
def messages(casino):
    casino.table()
    casino.seated("ann")
    casino.seated("bob")
    return messages_of(casino)


def test_an_idle_stream_is_written_to_once_for_each_version_without_being_woken(messages):
    stream = Stream()
    for message in (messages[0], messages[1], messages[1], messages[2]):
        stream.listener.deliver(message, now=0)
    assert (stream.written, stream.woken_with) == ([1, 2, 3], [])
    stream.listener.end()
    stream.thread.join()
    stream.listener.deliver(messages[0], now=0)
    assert (stream.written, stream.woken_with) == ([1, 2, 3], [None])


def test_after_a_partial_write_the_thread_finishes_it_before_any_later_message(messages):
    stream = Stream()
    stream.has_room = False
    stream.listener.deliver(messages[0], now=0)
    stream.listener.deliver(messages[1], now=0)
    stream.thread.join()
    assert (stream.written, stream.woken_with) == ([1], [None])
    assert stream.listener.wait(60, 60) is messages[1]


def test_nothing_is_written_directly_once_the_credential_has_expired(messages):
    stream = Stream()
    stream.listener.expires_at = 100
    stream.listener.deliver(messages[0], now=100)
    stream.thread.join()
    assert stream.written == []


def test_an_error_in_one_streams_message_costs_the_others_no_update(casino):
    casino.table()
    ann, feed = casino.seated("ann"), casino.app.extensions["feed"]
    streams = [Stream() for _ in range(3)]
    failures = [ValueError("The first write fails, whichever stream it is for.")]

    def failing_once(write):
        def try_write(data):
            if failures:
                raise failures.pop()
            return write(data)

        return try_write

    for stream in streams:
        stream.listener._try_write = failing_once(stream.listener._try_write)
        feed.join(stream.listener)
    try:
        versions = [ann.buy_in(1)["version"] for _ in range(2)]
        eventually(lambda: sum(versions[-1] in stream.written for stream in streams) >= 2)
        outcomes = sorted((stream.listener.ended, stream.written) for stream in streams)
        assert outcomes == [(False, versions), (False, versions), (True, [])]
    finally:
        for stream in streams:
            stream.listener.end()
            feed.leave(stream.listener)


def test_what_a_full_socket_did_not_take_is_sent_whole_and_in_order():
    ours, theirs = socket.socketpair()
    with ours, theirs, theirs.makefile("rb") as client:
        ours.setblocking(False)
        response = SingleWriteResponse(None, ours, None)
        response.chunked, parts = True, [b"first"]
        while response.try_write(parts[-1]):
            parts.append(b"%5000d" % len(parts))
        ours.setblocking(True)
        flushing = threading.Thread(target=response.flush)
        flushing.start()
        expected = b"".join(b"%X\r\n%b\r\n" % (len(part), part) for part in parts)
        assert client.read(len(expected)) == expected
        flushing.join()
        assert not response.has_unsent
