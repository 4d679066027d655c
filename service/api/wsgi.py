"""What each gunicorn worker loads, after gevent has patched the standard library."""

import os

from flask import Flask

from service.api.app import create_app
from service.logs import configure_logs
from service.startup import reopen_house


def application() -> Flask:
    configure_logs()
    return create_app(reopen_house(os.environ))
