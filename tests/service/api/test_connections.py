"""Slow and idle clients of a real gunicorn, with a short time limit and few connections."""

import http.client
import itertools
import select
import socket
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import flask
import pytest

from casino.refusals import Refusal
from service.api.body import receive_body
from service.api.problems import problem_response
from service.api.server import worker
from service.api.server.gunicorn import gunicorn_command, listen
from service.settings.api import ServerSettings
from tests.running import clean_environ, eventually

APPLICATION = "tests.service.api.test_connections:application()"
CAPACITY = 20
LARGE = 32 * 2**20  # more than the sockets' buffers hold


def application():
    """The server's side: Redfelt's worker and body parser, around the least that needs them."""
    worker.MIN_READ_RATE = 100 * LARGE
    app = flask.Flask("connections")
    app.extensions["heartbeat"] = SimpleNamespace(stop=lambda: None)
    app.register_error_handler(Refusal, problem_response)
    app.add_url_rule("/a/url", "url", lambda: flask.request.script_root + flask.request.scheme)
    app.add_url_rule("/echo", "echo", lambda: receive_body(flask.request), methods=["POST"])
    app.add_url_rule("/large", "large", lambda: bytes(LARGE))
    counter = itertools.count()
    app.add_url_rule("/count", "count", lambda: str(next(counter)))
    app.add_url_rule("/hold", "hold", hold)
    return app


def hold():
    """Stops the whole process, as a long computation would, until the test deletes a file."""
    file = Path(flask.request.args["file"])
    file.touch()
    while file.exists():
        pass
    return ""


class Server:
    def __init__(self, address, output):
        self.address, self.output = address, output

    def connect(self, sent=b""):
        connection = socket.create_connection(self.address, 30)
        connection.sendall(sent)
        return connection

    def get(self, path, headers=None):
        with closing(http.client.HTTPConnection(*self.address, timeout=30)) as connection:
            connection.request("GET", path, headers=headers or {})
            return connection.getresponse().read()

    def has_logged(self, word):
        return eventually(lambda: word in self.output.read_text())


@contextmanager
def serving(folder, *flags):
    output = folder / "server.out"
    with listen("127.0.0.1", 0) as listener, output.open("w") as log:
        command = gunicorn_command(ServerSettings(web_workers=1), listener, APPLICATION)
        how = {"env": clean_environ(), "pass_fds": [listener.fileno()]}
        with subprocess.Popen([*command, *flags], stdout=log, stderr=log, **how) as process:
            try:
                server = Server(listener.getsockname(), output)
                assert server.get("/a/url") == b"http"
                yield server
            finally:
                process.terminate()
    assert "Traceback" not in output.read_text()


@pytest.fixture
def impatient(tmp_path):
    with serving(tmp_path, "--keep-alive=1") as server:
        yield server


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("small"), f"--worker-connections={CAPACITY}") as server:
        yield server


def trickle(connection):
    """Never silent for long. Gives the server's last words."""
    with connection, suppress(ConnectionError):
        for _ in range(600):
            if select.select([connection], [], [], 0.05)[0]:
                return connection.recv(1000)
            connection.sendall(b"a")
        pytest.fail("The server never gave up.")
    return b""


def test_headers_and_bodies_that_trickle_run_out_of_time(impatient):
    assert trickle(impatient.connect(b"GET /a/url HTTP/1.1\r\nCookie: ")) == b""
    post = b"POST /echo HTTP/1.1\r\nHost: casino\r\nContent-Length: 5000\r\n\r\n"
    assert trickle(impatient.connect(post))[:12] in (b"HTTP/1.1 400", b"")  # a reset may beat it
    assert impatient.has_logged("slow_body")


def test_a_client_that_pipelines_its_requests_takes_turns_with_the_others(small, tmp_path):
    file, get = tmp_path / "held", b"GET %b HTTP/1.1\r\nHost: casino\r\n\r\n"
    with closing(http.client.HTTPConnection(*small.address, timeout=30)) as other:
        other.request("GET", "/count")
        before = int(other.getresponse().read())
        with small.connect(get % (b"/hold?file=" + bytes(file)) + get % b"/count" * 100):
            eventually(file.exists)
            other.request("GET", "/count")
            file.unlink()
            assert int(other.getresponse().read()) - before <= 3


def test_an_answer_that_is_not_read_runs_out_of_time(impatient):
    with impatient.connect(b"GET /large HTTP/1.1\r\nHost: casino\r\n\r\n") as connection:
        assert impatient.has_logged("slow_response")
        with connection.makefile("rb") as answer:
            assert len(answer.read()) < LARGE


@pytest.mark.parametrize(
    "sent",
    [b"", b"GET /a/u", b"POST /echo HTTP/1.1\r\nHost: casino\r\nContent-Length: 9\r\n\r\n{"],
    ids=["idle", "within the headers", "within the body"],
)
def test_the_connection_that_has_waited_longest_gives_way(small, sent):
    with ExitStack() as stack:
        held = [stack.enter_context(small.connect(sent)) for _ in range(CAPACITY + 10)]
        assert small.get("/a/url") == b"http"
        closed = select.select(held, [], [], 0)[0]
        assert held[0] in closed
        assert held[-1] not in closed
    assert small.has_logged("gave_way")


def test_forwarder_headers_from_loopback_are_ignored(small):
    for headers in (
        {"SCRIPT_NAME": "/a"},
        {"SCRIPT_NAME": "/elsewhere", "PATH_INFO": "/large"},
        {"X-Forwarded-Proto": "https", "X-Forwarded-Ssl": "off"},
    ):
        assert small.get("/a/url", headers) == b"http"
