"""What each gunicorn worker loads, after gevent has patched the standard library."""

import os
import signal
from types import FrameType

from flask import Flask

from events.cache_follower import CacheFollower
from service.api.app import create_app
from service.api.live.capacity import raise_open_files_limit
from service.api.live.feed import Feed
from service.commands.aggregate_types import TABLES
from service.settings.config import Config
from service.startup import reopen_house


def application() -> Flask:
    house = reopen_house(Config(os.environ))
    raise_open_files_limit(house.config.server)
    house.handler.on_conflict = CacheFollower(house.handler.cache, TABLES).note_conflict
    app = create_app(house)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        _end_streams_on(number, app.extensions["feed"])
    app.extensions["heartbeat"].start()
    app.extensions["load_shedder"].start()
    return app


def _end_streams_on(stop: signal.Signals, feed: Feed) -> None:
    """Ends the live streams on a signal. gunicorn would wait for them, and they never finish."""
    gunicorn_handler = signal.getsignal(stop)

    def on_signal(number: int, frame: FrameType | None) -> None:
        feed.closing = True
        if callable(gunicorn_handler):
            gunicorn_handler(number, frame)

    signal.signal(stop, on_signal)
