"""Running the API under gunicorn."""

import errno
import os
import socket
import sys

from service.settings import SetupError
from service.settings.api import ServerSettings

SPARE_CONNECTIONS = 2000  # for ordinary requests, in a process that is full of streams
MAX_DEFAULT_WORKERS = 8
GRACE_S = 10
CLIENT_TIMEOUT_S = 75  # for the headers, again for the body, and again for the response
MIN_READ_RATE = 32 * 1024  # a response gets one more second for each this many bytes
MAX_REQUEST_LINE = 4094
MAX_HEADER = 8190
UNTIL_SENT = "redfelt.until_sent"  # in the environ: an ExitStack that closes after the response
TRY_WRITE = "redfelt.try_write"  # in the environ: `SingleWriteResponse.try_write`
API = "service.api.server.wsgi:application()"


def listen(host: str, port: int) -> socket.socket:
    """Binds the socket for gunicorn, which itself would only log a busy port and keep trying."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is in use. Stop what is using it, or choose another with --port."
            ) from None
        raise SetupError(f"Cannot listen on {host} port {port}: {error}.") from None


def default_workers() -> int:
    return min(os.cpu_count() or 1, MAX_DEFAULT_WORKERS)


def gunicorn_command(
    settings: ServerSettings, listener: socket.socket, application: str = API
) -> list[str]:
    workers = settings.web_workers or default_workers()
    return [
        *python("gunicorn"),
        f"--bind=fd://{listener.fileno()}",
        f"--workers={workers}",
        "--worker-class=service.api.server.worker.Worker",
        f"--worker-connections={settings.max_streams + SPARE_CONNECTIONS}",
        f"--graceful-timeout={GRACE_S}",
        f"--keep-alive={CLIENT_TIMEOUT_S}",
        f"--limit-request-line={MAX_REQUEST_LINE}",
        f"--limit-request-field_size={MAX_HEADER}",
        # Or a header from loopback could set SCRIPT_NAME, PATH_INFO or the scheme.
        "--forwarded-allow-ips=",
        "--forwarder-headers=",
        "--logger-class=service.api.server.log.ServerLog",
        "--no-control-socket",
        "--config=python:service.api",  # or it would run a gunicorn.conf.py that it found here
        application,
    ]


def python(module: str) -> list[str]:
    """The command that runs a module. -P keeps the current folder from shadowing our packages."""
    return [sys.executable, "-P", "-m", module]
