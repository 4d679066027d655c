"""What each gunicorn worker loads, after gevent has patched the standard library."""

import os
import signal
from types import FrameType

from flask import Flask

from service.api.app import create_app
from service.api.live.capacity import raise_open_files_limit
from service.api.live.feed import Feed
from service.api.server import ServerSettings
from service.logs import configure_logs
from service.startup import reopen_house


def application() -> Flask:
    configure_logs()
    house = reopen_house(os.environ)
    raise_open_files_limit(house.settings(ServerSettings))
    app = create_app(house)
    _end_streams_on_sigterm(app.extensions["feed"])
    return app


def _end_streams_on_sigterm(feed: Feed) -> None:
    """gunicorn waits for open requests, and a stream would never finish."""
    gunicorns = signal.getsignal(signal.SIGTERM)

    def on_signal(number: int, frame: FrameType | None) -> None:
        feed.closing = True
        if callable(gunicorns):
            gunicorns(number, frame)

    signal.signal(signal.SIGTERM, on_signal)
