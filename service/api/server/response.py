"""gunicorn's response, changed to send headers and body in one write, and to wait only in `flush`.

Nearly every response fits in the socket's buffer, and so needs no timer for a slow client.
"""

import os
import time
from email.utils import formatdate
from functools import lru_cache

from gunicorn.http.wsgi import Response


class SingleWriteResponse(Response):  # type: ignore[misc]
    _unsent = b""  # goes out in front of the next write

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def send_headers(self) -> None:
        if self.headers_sent:  # type: ignore[has-type]
            return
        self.headers_sent = True
        connection = "close" if self.should_close() else "keep-alive"
        lines = [
            f"HTTP/1.{self.req.version[1]} {self.status}",
            f"Date: {_date(int(time.time()))}",
            f"Connection: {connection}",
            *map(": ".join, self.headers),
        ]
        if self.chunked:
            lines.append("Transfer-Encoding: chunked")
        self._unsent = ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")
        self.headers.clear()  # a live stream would keep them for hours

    def try_write(self, data: bytes) -> bool:
        """Adds to a body that has begun, and returns whether everything has been sent."""
        self._unsent += b"%X\r\n%b\r\n" % (len(data), data) if self.chunked else data
        try:
            # gevent's own `send` would wait for room.
            self._unsent = self._unsent[os.write(self.sock.fileno(), self._unsent) :]
        except OSError:
            return False  # `flush` waits for room, or meets the error again
        return not self._unsent

    def flush(self) -> None:
        """Waits until the client has taken what is unsent."""
        unsent, self._unsent = self._unsent, b""
        self.sock.sendall(unsent)

    def close(self) -> None:
        self.send_headers()
        if self._unsent or self.chunked:
            self.try_write(b"")  # an empty chunk ends the body

    def _emit_body(self, data: bytes) -> None:
        self.try_write(data)


@lru_cache(maxsize=1)
def _date(seconds: int) -> str:
    return formatdate(seconds, usegmt=True)
