"""A loopback proxy that can lose replies, after the server has done what was asked."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """`worth_losing` is given a request and the start of its reply.

    `hold` is given a client's address before anything is passed on, and may block.
    """

    def __init__(self, upstream_port, worth_losing=None, hold=lambda source: None):
        self._hold = hold
        self._upstream, self._worth_losing = ("127.0.0.1", upstream_port), worth_losing
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self.to_lose, self.lost = 0, 0
        _in_thread(self._accept)

    def close(self):
        _cut(self._listener)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, (source, _) = self._listener.accept()
                _in_thread(self._join, client, source)

    def _join(self, client, source):
        with client, suppress(OSError), socket.create_connection(self._upstream) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request = []
            replying = _in_thread(self._reply, server, client, source, request)
            with suppress(OSError):
                while piece := client.recv(65536):
                    self._hold(source)
                    request.append(piece)
                    server.sendall(piece)
            _cut(server)
            replying.join()

    def _reply(self, server, client, source, request):
        with suppress(OSError):
            while piece := server.recv(65536):
                self._hold(source)
                if self.to_lose > 0 and request and self._worth_losing(request[0], piece):
                    self.to_lose -= 1
                    self.lost += 1
                    break
                request.clear()
                client.sendall(piece)
        _cut(client)


def is_commit(request, reply):
    """Reads use the same script, but send no commit."""
    return b'"salt":' in request and b"appended" in reply


def _cut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


def _in_thread(work, *given):
    thread = threading.Thread(target=work, args=given, daemon=True)
    thread.start()
    return thread
