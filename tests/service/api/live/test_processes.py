"""Streams from real gunicorn processes, to a script and to a browser."""

import os
import re
import signal
import socket
import threading
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from service.clock.sources import wall_clock
from service.settings.store import StoreSettings
from service.storage.private_redis import PrivateRedis
from tests.browser import browser, pages  # noqa: F401
from tests.kit import Casino
from tests.running import eventually
from tests.service.api.live.kit import STREAM, serving, until, updates_in


@pytest.fixture
def ann(casino):
    casino.clock.now = wall_clock()  # the servers have the real one
    casino.table()
    return casino.seated("ann")


def get(server, client, path=STREAM, **headers):
    headers["Authorization"] = f"Bearer {client.token}"
    return requests.get(server.url + path, headers=headers, stream=True, timeout=60)


def read(response):
    return updates_in(response.iter_content(None))


def test_nothing_is_lost_or_repeated_when_a_client_moves_between_processes(casino, ann):
    answers, seen, last = [], [], ann.view()["version"]
    buying = threading.Thread(target=lambda: answers.extend(ann.buy_in(1) for _ in range(90)))
    with serving(casino) as one, serving(casino) as two:
        for server in (one, two):
            get(server, ann, "/readyz").close()
        buying.start()
        while len(seen) < 90:
            one, two = two, one
            with get(one, ann, **{"Last-Event-ID": str(last)}) as response:
                got = until(read(response), last + min(10, 90 - len(seen)))
            seen += [update for update in got if update["events"]]
            last = got[-1]["version"]
        buying.join()
    assert seen == answers


def test_a_full_server_says_retry_serves_requests_and_stops_without_waiting(casino, ann, capfd):
    limits = {"REDFELT_MAX_STREAMS": "2", "REDFELT_MAX_STREAMS_PER_PLAYER": "1"}
    with serving(casino, **limits, REDFELT_HEARTBEAT_MS="60000") as server:
        with get(server, ann) as closed_tab:
            next(read(closed_tab))
        streams = [read(get(server, client)) for client in (ann, casino.auditor)]
        assert [next(updates)["events"] for updates in streams] == [[], []]
        refused = get(server, casino.support)
        assert refused.status_code == 200
        assert "streams_full" in refused.text
        assert "\nretry: " in refused.text
        kept_alive = requests.Session()
        assert kept_alive.get(f"{server.url}/healthz", timeout=60).status_code == 200

        server.send_signal(signal.SIGTERM)
        assert [list(updates) for updates in streams] == [[], []]  # a cut would raise
        assert server.wait(60) == 0
        kept_alive.close()
    assert not re.search("Traceback|graceful timeout", capfd.readouterr().err)


def narrow_connection(server):
    """A connection that holds few unread bytes. Small segments keep the server's buffer small."""
    connection = HTTPConnection("127.0.0.1", server.port)
    connection.sock = socket.socket()
    connection.sock.settimeout(60)
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    connection.sock.connect(("127.0.0.1", server.port))
    return closing(connection)


def test_a_slow_client_gets_every_update_in_order_and_can_reuse_its_connection(casino, ann):
    with serving(casino) as server, narrow_connection(server) as connection:
        connection.request("GET", STREAM, headers={"Authorization": f"Bearer {ann.token}"})
        slow, quick = updates_in(iter(connection.getresponse().read1, b"")), read(get(server, ann))
        assert next(slow)["version"] == next(quick)["version"]

        answers = [ann.buy_in(1) for _ in range(95)]
        assert until(quick, answers[-1]["version"]) == answers  # the slow client holds up nobody
        assert until(slow, answers[-1]["version"]) == answers
        assert ann.buy_in(1) == next(slow)

        ann.send("DELETE", "/v1/me/session")
        assert list(slow) == []
        connection.request("GET", "/healthz")
        assert connection.getresponse().status == 200


def starve(server):
    """Leaves the server a fifth of its time for a few seconds, as a crowded machine would."""
    for _ in range(23):
        os.killpg(server.pid, signal.SIGSTOP)
        try:
            time.sleep(0.08)
        finally:
            os.killpg(server.pid, signal.SIGCONT)
        time.sleep(0.02)


def test_a_process_that_lags_turns_a_spectator_away_but_not_a_seated_player(casino, ann):
    def is_turned_away(client):
        with get(server, client) as response:
            return b'"overloaded"' in next(response.iter_content(None))

    with serving(casino) as server:
        assert not is_turned_away(ann)
        eventually(lambda: starve(server) or is_turned_away(casino.auditor))
        assert not is_turned_away(ann)


def test_a_stream_outlives_a_restart_of_redis(tmp_path):
    private = PrivateRedis(StoreSettings(data_dir=str(tmp_path)))
    environ = {"REDFELT_REDIS_URL": private.url, "REDFELT_DATA_DIR": str(tmp_path)}
    with private.running(), Casino.opened(environ) as casino:
        casino.table()
        ann = casino.seated("ann")
        with ann.send("GET", STREAM) as response:
            updates = updates_in(response.response)
            next(updates)
            casino.house.store.redis.shutdown()
            eventually(lambda: not private.is_running())
            private.ensure()
            answers = [ann.buy_in(1), ann.buy_in(2)]
            assert until(updates, answers[-1]["version"]) == answers


@contextmanager
def another_origin():
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as site:
        threading.Thread(target=site.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


FOLLOW = """async ([stream, token]) => {
  const headers = {Authorization: `Bearer ${token}`};
  const {ticket} = await (await fetch(`${stream}-tickets`, {method: "POST", headers})).json();
  window.seen = [];
  new EventSource(`${stream}?ticket=${ticket}`).onmessage = (m) => seen.push(JSON.parse(m.data));
}"""


def test_a_plain_event_source_on_another_origin_resumes_after_a_restart(casino, ann, pages):  # noqa: F811
    with another_origin() as origin:
        page = pages(origin)
        with serving(casino, REDFELT_CORS_ORIGINS=origin) as server:
            page.evaluate(FOLLOW, [server.url + STREAM, ann.token])
            page.wait_for_function("seen.length == 1")
            answers = [ann.buy_in(1)]
            page.wait_for_function("seen.length == 2")
        answers += [ann.buy_in(2), ann.buy_in(3)]
        with serving(casino, server.port, REDFELT_CORS_ORIGINS=origin):
            page.wait_for_function("seen.length == 4")
            answers.append(ann.buy_in(4))
            page.wait_for_function("seen.length == 5")
            assert page.evaluate("seen.slice(1)") == answers
            page.close()
