"""Players at a human pace, each with a stream and a connection for commands.

They share the cores with the server, so they use asyncio's bare protocols and no JSON parser.
"""

import asyncio
import random
import re
import selectors
import time
from collections import Counter
from typing import NamedTuple

from tests.benchmarks import load, stacks
from tests.benchmarks.machine import Failed
from tests.benchmarks.screens import AT_ONCE, SEATS, VERSION

PHASE = re.compile(rb'"round":\{"number":(\d+),"phase":"(\w+)"')
RESPONSE_VERSION = re.compile(rb'"version":(\d+)')
RETRY_AFTER = re.compile(rb"\r\nRetry-After: (\d+)")
STREAM_RETRY = re.compile(rb"retry: (\d+)")
DRAIN_S = 60
POLL_S = 0.004


class Pace(NamedTuple):
    """In seconds. `absent` is the share of decisions that a player leaves to the deadline."""

    think: tuple[float, float]
    pause: float
    deadline: float
    absent: float

    def table_settings(self):
        return dict.fromkeys(("betting_ms", "decision_ms"), int(1000 * self.deadline))


HUMAN = Pace(think=(1, 6), pause=3, deadline=10, absent=0.03)
HURRIED = Pace(think=(0.05, 0.3), pause=0.1, deadline=1.5, absent=0.2)


class Protocol(asyncio.BufferedProtocol):
    """Reads into one buffer. An ordinary protocol has 256 KiB allocated for each read."""

    buffer = memoryview(bytearray(65_536))

    def get_buffer(self, size_hint):
        return self.buffer

    def buffer_updated(self, size):
        self.data_received(bytes(self.buffer[:size]))


class Connection(Protocol):
    """An HTTP connection, with one request at a time."""

    def __init__(self):
        self.received, self.response, self.lock = b"", None, asyncio.Lock()

    def connection_made(self, transport):
        self.transport = transport

    async def request(self, request):
        async with self.lock:
            if self.transport.is_closing():
                raise ConnectionResetError
            self.response = asyncio.get_running_loop().create_future()
            self.transport.write(request)
            return await self.response

    def data_received(self, data):
        self.received += data
        head, complete, body = self.received.partition(b"\r\n\r\n")
        if complete and len(body) >= int(load.LENGTH.search(head)[1]):
            response, self.received = self.received, b""
            if not self.response.done():
                self.response.set_result(response)

    def connection_lost(self, error):
        if self.response and not self.response.done():
            self.response.set_exception(ConnectionResetError())


class Screen(Protocol):
    """A live stream. `opened` gives None after the first view, or else the seconds to wait."""

    def __init__(self, table, token):
        self.table, self.token, self.received = table, token, b""
        self.opened = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport
        transport.write(
            b"GET /v1/tables/%b/stream HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            b"Authorization: Bearer %b\r\n\r\n" % (self.table.name, self.token)
        )

    def data_received(self, data):
        *messages, self.received = (self.received + data).split(b"\n\n")
        for message in messages:
            if not self.opened.done():
                is_view = VERSION.search(message)
                self.opened.set_result(None if is_view else _retry_ms(message) / 1000)
            if found := VERSION.search(message):
                self.table.show(int(found[1]), message)


def _retry_ms(refusal):
    return int(STREAM_RETRY.search(refusal)[1])


class Table:
    def __init__(self, port, name, tokens, pace, tasks):
        self.port, self.name, self.tokens = port, name.encode(), [t.encode() for t in tokens]
        self.pace, self.tasks, self.rng = pace, tasks, random.Random(name)
        self.connections, self.screens = {}, {}
        self.playing, self.newest, self.phase, self.bettors = False, 0, None, []
        self.sent_at, self.shown_at, self.times_shown = {}, {}, Counter()  # by version
        self.statuses, self.pending = Counter(), 0
        self.turned_away = 0

    async def request(self, seat, request):
        """Sends a request, on a new connection if the server has closed an idle one."""
        if seat not in self.connections or self.connections[seat].transport.is_closing():
            self.connections[seat] = await self._connect(Connection)
        return await self.connections[seat].request(request)

    async def buy_in(self, seat, retry_s=None):
        """Takes a seat, and tries again after `Retry-After` while the server is overloaded."""
        request = load.buy_in_request(self.name, self.tokens[seat], stacks.CHIPS)
        while True:
            try:
                response = await self.request(seat, request)
            except ConnectionResetError:  # a full process closes its longest idle connection
                self.turned_away += 1
                continue
            if response.startswith(b"HTTP/1.1 20"):
                return
            if b'"overloaded"' not in response:
                raise Failed(f"A buy-in was refused: {response!r}")
            self.turned_away += 1
            await asyncio.sleep(retry_s or int(RETRY_AFTER.search(response)[1]))

    async def open_screen(self, seat):
        """Opens a stream, and tries again as `EventSource` would if it is turned away."""
        while True:
            screen = await self._connect(lambda: Screen(self, self.tokens[seat]))
            if (wait_s := await screen.opened) is None:
                self.screens[seat] = screen
                return
            self.turned_away += 1
            screen.transport.close()
            await asyncio.sleep(wait_s)

    def play(self, delay=0):
        self.playing = True
        self._decide(delay - self.pace.pause)

    def show(self, version, message):
        self.shown_at[version] = time.perf_counter()
        self.times_shown[version] += 1
        if version > self.newest:
            self.newest = version
            if (phase := PHASE.search(message).groups()) != self.phase:
                self.phase = phase
                self._decide()

    def delays_ms(self, start, end):
        """From each action's sending, in that period, until the last screen had its update."""
        sent = ((version, at) for version, at in self.sent_at.items() if start <= at < end)
        return [1000 * (self.shown_at[version] - at) for version, at in sent]

    def is_drained(self):
        shown = (self.times_shown[version] for version in self.sent_at)
        return not self.pending and all(times >= SEATS for times in shown)

    def close(self):
        self.playing = False
        for connection in (*self.connections.values(), *self.screens.values()):
            connection.transport.close()

    async def _connect(self, protocol):
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(protocol, stacks.HOST, self.port))[1]

    def _decide(self, delay=0):
        """Plans what each player does in the phase that has begun."""
        if not self.playing:
            return
        (round, phase), rng, absent = self.phase, self.rng, self.pace.absent
        if phase == b"betting":
            first, *others = self.screens
            # One seat always bets, or no deadline would start.
            self.bettors = [first, *(seat for seat in others if rng.random() >= absent)]
            delay += self.pace.pause
            moves = {seat: load.BET % rng.getrandbits(64) for seat in self.bettors}
        else:
            present = [seat for seat in self.bettors if rng.random() >= absent]
            moves = {seat: rng.choice(load.ANSWERS) for seat in present}
        for seat, body in moves.items():
            request = load.action_request(self.name, int(round), self.tokens[seat], body)
            self.tasks.create_task(self._act(seat, request, delay + rng.uniform(*self.pace.think)))

    async def _act(self, seat, request, delay):
        await asyncio.sleep(delay)
        if not self.playing:
            return
        sent = time.perf_counter()
        self.pending += 1
        try:
            response = await self.request(seat, request)
        except ConnectionResetError:
            if self.playing:
                self.statuses["cut off"] += 1
            return
        finally:
            self.pending -= 1
        self.statuses[int(response[9:12])] += 1
        if response.startswith(b"HTTP/1.1 200"):
            self.sent_at[int(RESPONSE_VERSION.search(response)[1])] = sent


def run(main):
    """Runs the players, who look at their sockets only every `POLL_S`.

    Woken by each message, they would interrupt the server, as players on other machines do not.
    The wait counts in every measured delay.
    """

    class Polling(selectors.DefaultSelector):
        def select(self, timeout=None):
            if timeout != 0:
                time.sleep(POLL_S)
            return super().select(0)

    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(Polling())) as runner:
        return runner.run(main)


async def start_playing(tables, within_s):
    """Opens the seated players' streams, and starts the tables out of step with each other."""
    seats = [(table, seat) for table in tables for seat in range(SEATS)]
    for first in range(0, len(seats), AT_ONCE):
        await asyncio.gather(*(table.open_screen(n) for table, n in seats[first : first + AT_ONCE]))
    for table in tables:
        table.play(table.rng.uniform(0, within_s))


async def stop_playing(tables):
    """Waits until every action has been answered and has reached every screen."""
    for table in tables:
        table.playing = False
    give_up = time.monotonic() + DRAIN_S
    while not all(table.is_drained() for table in tables):
        if time.monotonic() > give_up:
            raise Failed(f"An action had not reached every screen after {DRAIN_S} s.")
        await asyncio.sleep(0.1)
    for table in tables:
        table.close()


def count_refusals(tables):
    """Returns how many actions came too late, and how many failed in any other way."""
    statuses = sum((table.statuses for table in tables), Counter())
    return statuses[409], statuses.total() - statuses[200] - statuses[409]
