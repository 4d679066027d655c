"""`redfelt up` as real processes, through crashes and outages."""

import http.client
import itertools
import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import requests

from service.settings.store import StoreSettings
from service.storage.private_redis import PrivateRedis
from tests.running import REDFELT, Up, eventually
from tests.served import Served


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    with Up(tmp_path_factory.mktemp("up") / "casino", REDFELT_WEB_WORKERS="2") as up:
        yield up


@pytest.fixture
def casino(up):
    return Served(up)


def redfelt(up, *words):
    command = [*REDFELT, *words, "--data-dir", up.folder]
    return subprocess.run(command, env=up.environ, capture_output=True, text=True, timeout=120)


def processes(up):
    """Those of `up`'s own group that still live: pid, parent and command line."""
    listing = ["ps", "-A", "-ww", "-o", "pgid=,stat=,pid=,ppid=,args="]
    rows = [
        line.split(None, 4) for line in subprocess.check_output(listing, text=True).splitlines()
    ]
    ours = [row for row in rows if int(row[0]) == up.process.pid and not row[1].startswith("Z")]
    return [(int(pid), int(parent), command) for _, _, pid, parent, command in ours]


def child(up, word):
    found = (
        pid for pid, parent, line in processes(up) if parent == up.process.pid and word in line
    )
    return next(found, None)


def redis_pid(up):
    return int((up.folder / "redis" / "redis.pid").read_text())


def is_ready(casino):
    with suppress(requests.ConnectionError):
        return casino.anyone.send("GET", "/readyz").status_code == 200


def test_fifty_concurrent_repeats_have_one_effect(casino):
    casino.table("fifty")
    player, start = casino.player("fifty"), threading.Barrier(50)

    def repeat(_):
        start.wait()
        while True:
            answer = player.send("POST", "/v1/tables/fifty/buy-ins", {"amount": 100}, key="once")
            if answer.status_code != 503:  # which asks for a repeat
                return answer.status_code, answer.data

    with ThreadPoolExecutor(50) as threads:
        ((status, _),) = set(threads.map(repeat, range(50)))
    assert (status, player.wallet()) == (200, {"available": 9900, "on_tables": 100})


DEPOSIT = b'{"reference": "a", "currency": "EUR", "amount": 5}'


def chunk(content):
    return b"%x\r\n%s\r\n" % (len(content), content)


CHUNKED = {
    "whole": (chunk(DEPOSIT[:9]) + chunk(DEPOSIT[9:]) + chunk(b""), 201),
    "too-large": (chunk(DEPOSIT) + chunk(b" " * 65_536) + chunk(b""), 413),
    "bad-size": (chunk(DEPOSIT) + b"zz\r\n", 400),
    "bad-trailer": (chunk(DEPOSIT) + b"0\r\nno colon\r\n\r\n", 400),
    "cut-off": (chunk(DEPOSIT), 400),
}


@pytest.mark.parametrize("name", CHUNKED)
def test_a_chunked_body_counts_only_if_it_is_whole_and_small_enough(up, casino, name):
    sent, status = CHUNKED[name]
    with closing(http.client.HTTPConnection("127.0.0.1", int(up.port), timeout=60)) as connection:
        connection.putrequest("POST", f"/v1/players/{name}/deposits")
        connection.putheader("Authorization", f"Bearer {up.operator_key}")
        connection.putheader("Content-Type", "application/json")
        connection.putheader("Transfer-Encoding", "chunked")
        connection.endheaders(sent)
        connection.sock.shutdown(1)
        answer = connection.getresponse()
        assert (answer.status, "code" in json.load(answer)) == (status, status != 201)
    known = casino.operator.send("GET", f"/v1/players/{name}").status_code == 200
    assert known == (status == 201)


def test_commands_work_beside_it_but_a_second_up_does_not(up, casino):
    key = redfelt(up, "keys", "create", "--role", "auditor", "--name", "books").stdout.strip()
    casino.anyone.ok("GET", "/v1/tables", headers={"Authorization": f"Bearer {key}"})
    second = redfelt(up, "up", "--port", "0")
    assert (second.returncode, "already running" in second.stderr) == (2, True)


def test_a_frozen_redis_is_a_503_and_then_all_is_well(up, casino):
    body = {"reference": "a", "currency": "EUR", "amount": 5}
    os.kill(redis_pid(up), signal.SIGSTOP)
    try:
        answer = casino.operator.send("POST", "/v1/players/frozen/deposits", body)
        assert casino.anyone.get("/healthz") == {"status": "ok"}
    finally:
        os.kill(redis_pid(up), signal.SIGCONT)
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
    casino.operator.post("/v1/players/frozen/deposits", body)
    assert casino.operator.get("/v1/players/frozen")["wallets"]["EUR"]["available"] == 5


def test_a_dead_redis_is_a_503_and_whatever_dies_is_started_again(up, casino):
    os.kill(up.process.pid, signal.SIGSTOP)  # so that the outage lasts until we have seen it
    try:
        os.kill(redis_pid(up), signal.SIGKILL)
        eventually(lambda: not is_ready(casino))
        answer = casino.operator.send("GET", "/v1/tables")
        doomed = {pid for pid, _, command in processes(up) if "gunicorn" in command}
        for word in ("timers", "gunicorn"):
            os.kill(child(up, word), signal.SIGKILL)
    finally:
        os.kill(up.process.pid, signal.SIGCONT)
    assert (answer.status_code, answer.json["code"]) == (503, "unavailable")
    assert "sock" not in answer.text

    eventually(lambda: doomed.isdisjoint(pid for pid, _, _ in processes(up)))
    eventually(lambda: up.output.read_text().count("A process died") == 3 and is_ready(casino))
    casino.table("idle", idle_ms=50)
    casino.seated("idler", 100, "idle")
    eventually(lambda: not casino.operator.view("idle")["seats"])


def test_after_kill_9_of_everything_each_acknowledged_command_is_there(up, casino):
    casino.table("crash", decision_ms=600_000, betting_ms=600_000)
    ann, acknowledged = casino.seated("ann", 1000, "crash"), []
    while (update := ann.act("bet", "crash", amount=1))["table"]["round"]["phase"] != "raising":
        pass
    round = update["table"]["round"]

    def deposit_until_it_dies():
        with suppress(requests.RequestException, AssertionError):
            for number in itertools.count():
                casino.deposit("saver", 1, reference=str(number))
                acknowledged.append(number)

    with ThreadPoolExecutor(1) as thread:
        saving = thread.submit(deposit_until_it_dies)
        try:
            eventually(lambda: len(acknowledged) >= 10 or saving.done())
        finally:
            up.kill()
    eventually(lambda: not processes(up))
    up.start()

    saved = casino.operator.get("/v1/players/saver")["wallets"]["EUR"]["available"]
    assert len(acknowledged) >= 10
    assert saved - len(acknowledged) in (0, 1)  # one more may have been stored, unacknowledged
    assert ann.view("crash")["round"] == round
    record = ann.act("stand", "crash")["table"]["last_round"]
    assert (record["status"], record["cards"][:2]) == ("settled", round["cards"])
    assert redfelt(up, "rebuild").returncode == 0


@pytest.mark.parametrize(
    "stop",
    [lambda pid: os.kill(pid, signal.SIGTERM), lambda pid: os.killpg(pid, signal.SIGINT)],
    ids=["SIGTERM", "Ctrl-C"],
)
def test_a_signal_stops_everything(up, stop):
    if up.process.poll() is not None:
        up.start()
    stop(up.process.pid)
    assert up.process.wait(60) == 0
    eventually(lambda: not processes(up))
    assert not PrivateRedis(StoreSettings(data_dir=str(up.folder))).is_running()


def test_a_core_is_left_to_redis_and_the_workers(tmp_path):
    with Up(tmp_path / "casino", REDFELT_WEB_WORKERS="") as up:
        [gunicorn] = {line for _, _, line in processes(up) if "gunicorn" in line}
    assert f" --workers={max(1, min(os.cpu_count(), 8) - 1)} " in gunicorn
