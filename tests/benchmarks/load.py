"""Plays whole rounds as fast as a server answers, on raw sockets and with no JSON parser."""

import re
import selectors
import socket
import time
from collections import deque
from contextlib import ExitStack
from typing import NamedTuple

from tests.benchmarks.figures import percentile
from tests.benchmarks.machine import CpuMeter, Failed
from tests.benchmarks.stacks import HOST

SILENCE_S = 30
LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
BET = b'{"type":"bet","amount":100,"client_seed":"%016x"}'
ANSWERS = (b'{"type":"raise","amount":50}', b'{"type":"stand"}')
_ACTION = (
    b"POST /v1/tables/%b/rounds/%d/actions HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    b"Authorization: Bearer %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
)
_BUY_IN = (
    b"POST /v1/tables/%b/buy-ins HTTP/1.1\r\nHost: 127.0.0.1\r\nIdempotency-Key: first\r\n"
    b"Authorization: Bearer %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
)


def buy_in_request(table, token, amount):
    body = b'{"amount":%d}' % amount
    return _BUY_IN % (table, token, len(body), body)


def action_request(table, round, token, body):
    return _ACTION % (table, round, token, len(body), body)


class Table:
    """Every seat bets in turn; then, if there is a spread, every seat raises or stands."""

    def __init__(self, name, tokens, round=1):
        self.name, self.tokens = name.encode(), [token.encode() for token in tokens]
        self.round, self.turn, self.raising = round, 0, False

    def request(self):
        count = self.round + self.turn
        body = ANSWERS[count % 2] if self.raising else BET % count
        return action_request(self.name, self.round, self.tokens[self.turn], body)

    def note(self, answer):
        self.turn = (self.turn + 1) % len(self.tokens)
        if self.turn == 0:
            self.raising = b'"phase":"raising"' in answer
            self.round += not self.raising


class Line:
    """One connection, with one request at a time."""

    def __init__(self, connection):
        self.connection = connection
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, table):
        self.table, self.answer, self.size, self.sent = table, b"", None, time.perf_counter()
        self.connection.sendall(table.request())

    def receive(self):
        """Whether the answer is now whole."""
        if not (more := self.connection.recv(65536)):
            raise Failed("The server closed a connection.")
        self.answer += more
        if self.size is None and (end := self.answer.find(b"\r\n\r\n")) >= 0:
            if not (length := LENGTH.search(self.answer, 0, end)):
                raise Failed(f"An answer has no length: {self.answer[:1000]!r}")
            self.size = end + 4 + int(length[1])
        if self.size is None or len(self.answer) < self.size:
            return False
        if not self.answer.startswith(b"HTTP/1.1 200"):
            raise Failed(f"An answer was not 200: {self.answer[:1000]!r}")
        return True


class Run(NamedTuple):
    rate: float
    p99_ms: float
    answer_bytes: float
    cpu: dict


def drive(port, tokens, connections, warm_s, seconds, rounds=None):
    """Tables queue for the connections, so a table's commands reach any API process."""
    rounds = rounds or dict.fromkeys(tokens, 1)
    waiting = deque(Table(name, of_table, rounds[name]) for name, of_table in tokens.items())
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        for _ in range(connections):
            line = Line(stack.enter_context(socket.create_connection((HOST, port))))
            selector.register(line.connection, selectors.EVENT_READ, line)
            line.send(waiting.popleft())
        _play(selector, waiting, warm_s)
        meter = CpuMeter()
        # Answers that arrived while the meter was being made are not counted.
        _play(selector, waiting, 0.1)
        start = time.perf_counter()
        times, size = _play(selector, waiting, seconds)
        rate = len(times) / (time.perf_counter() - start)
        return Run(rate, 1000 * percentile(times, 99), size / len(times), meter.shares())


def _play(selector, waiting, seconds):
    times, size, end = [], 0, time.perf_counter() + seconds
    while time.perf_counter() < end or not times:
        if not (ready := selector.select(SILENCE_S)):
            raise Failed(f"The server said nothing for {SILENCE_S} s.")
        for key, _ in ready:
            line = key.data
            if line.receive():
                times.append(time.perf_counter() - line.sent)
                size += line.size
                line.table.note(line.answer)
                waiting.append(line.table)
                line.send(waiting.popleft())
    return times, size
