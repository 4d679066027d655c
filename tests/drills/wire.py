"""Plays a bot over real HTTP, and can lose the APIs' acknowledgements."""

import socket
import time
from dataclasses import dataclass

import msgspec

from tests.drills.journal import Pause, Reply

CLIENT_TIMEOUT_S = 2.5  # under the longest freeze, so a request can land after its own repeat
MOVING_SHARE = 0.1  # of the requests go to another API than the last, whose cache is then stale
AVOIDED_S = 5  # after a timeout, or every bot would spend a whole freeze waiting for that API


@dataclass
class Route:
    """The way to one API. Its next `to_lose` acknowledgements reach no bot."""

    port: int
    to_lose: int = 0
    lost: int = 0
    avoided_until: float = 0


class Wire:
    """`give_up` is a monotonic time."""

    def __init__(self, rig, rng, give_up):
        self._rng, self.give_up = rng, give_up
        self._lines = [_Connection(route) for route in rig.to_apis]

    def play(self, bot):
        """Gives what the bot returns."""
        reply = None
        while time.monotonic() < self.give_up:
            try:
                step = bot.send(reply)
            except StopIteration as end:
                return end.value
            reply = time.sleep(step.ms / 1000) if isinstance(step, Pause) else self._ask(step)
        raise TimeoutError(f"{bot.__qualname__} never finished.")

    def _ask(self, ask):
        other = self._lines[1 % len(self._lines)].route
        if self._rng.random() < MOVING_SHARE and time.monotonic() > other.avoided_until:
            self._move()
        line = self._lines[0]
        try:
            return line.send(ask)
        except OSError as error:
            if isinstance(error, TimeoutError):
                line.route.avoided_until = time.monotonic() + AVOIDED_S
            line.close()
            self._move()
            return None

    def _move(self):
        self._lines.append(self._lines.pop(0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for line in self._lines:
            line.close()


class _Connection:
    """Just enough of HTTP/1.1. The bots share the casino's cores, and http.client is costly."""

    def __init__(self, route):
        self.route, self._socket = route, None

    def send(self, ask):
        route = self.route
        if not self._socket:
            self._socket = socket.create_connection(("127.0.0.1", route.port), CLIENT_TIMEOUT_S)
        self._socket.sendall(_encoded(ask))
        reply = self._read_reply()
        if route.to_lose > 0 and ask.method != "GET" and reply.status < 300:
            route.to_lose -= 1
            route.lost += 1
            raise ConnectionResetError
        return reply

    def close(self):
        if self._socket:
            self._socket.close()
        self._socket = None

    def _read_reply(self):
        received = b""
        while b"\r\n\r\n" not in received:
            received += self._receive()
        head, _, body = received.partition(b"\r\n\r\n")
        status_line, *lines = head.lower().split(b"\r\n")
        headers = dict(line.split(b": ", 1) for line in lines)
        while len(body) < int(headers.get(b"content-length", 0)):
            body += self._receive()
        if headers.get(b"connection") == b"close":
            self.close()
        return Reply(int(status_line.split()[1]), msgspec.json.decode(body or b"{}"))

    def _receive(self):
        if piece := self._socket.recv(65536):
            return piece
        raise ConnectionResetError


def _encoded(ask):
    body = b"" if ask.body is None else msgspec.json.encode(ask.body)
    headers = ask.headers | {"Host": "127.0.0.1", "Content-Length": len(body)}
    lines = [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"{ask.method} {ask.path} HTTP/1.1", *lines, "", ""]).encode() + body
