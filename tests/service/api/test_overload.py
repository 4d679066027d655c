"""An overloaded process turns newcomers away, and those who are seated play on."""

import threading

import pytest

from service.api import overload
from service.api.overload import LoadShedder
from service.api.problems import TryLater
from service.settings.limits import OverloadSettings
from tests.kit import Player
from tests.running import eventually
from tests.service.api.live.kit import STREAM, updates_in

IDLE, BUSY, OVERLOADED = 0.001, 0.01, 0.2  # lags, in seconds


class Process:
    """A shedder under a clock of the test's."""

    def __init__(self, casino):
        self.now, self.waits = 1000.0, []
        self.shedder = LoadShedder(
            casino.house.handler, OverloadSettings(), lambda: self.now, self.waits.append
        )

    def lag(self, lag_s, seconds):
        for _ in range(round(seconds / overload.SAMPLE_EVERY_S)):
            self.now += overload.SAMPLE_EVERY_S
            self.shedder.record(lag_s)

    def admits(self, player="eve"):
        try:
            self.shedder.admit(player, "main")
        except TryLater:
            return False
        return True


@pytest.fixture
def process(casino):
    return Process(casino)


def overload_the_api(casino, monkeypatch):
    process = Process(casino)
    process.lag(OVERLOADED, 2)
    monkeypatch.setattr(casino.app.extensions["load_shedder"], "admit", process.shedder.admit)
    return process


def test_one_long_pause_is_no_overload(process):
    process.lag(30, overload.SAMPLE_EVERY_S)
    assert (process.admits(), process.waits) == (True, [])


def test_a_busy_process_lets_in_ten_newcomers_a_second_and_keeps_none_waiting_long(process):
    process.lag(BUSY, 5)
    assert [process.admits(f"early{number}") for number in range(30)] == [True] * 30
    assert process.waits == pytest.approx([number / 10 for number in range(30)])
    assert [process.admits(f"late{number}") for number in range(5)][1:] == [False] * 4


def test_one_player_cannot_fill_the_queue_of_a_busy_process(process):
    process.lag(BUSY, 5)
    for _ in range(100):
        process.admits("eve")
    assert process.admits("fay")
    assert process.waits[-2:] == pytest.approx([0.1, 0.2])


def test_a_crowd_that_makes_the_lag_itself_is_slowed_and_not_refused(process):
    for _ in range(5):
        process.lag(OVERLOADED, 0.5)
        assert process.admits()
        process.lag(IDLE, 3)  # while the crowd waits for its turns
    assert len(process.waits) == 5


def test_it_recovers_by_itself_once_the_lag_has_stayed_low(process):
    process.lag(OVERLOADED, 2)
    process.lag(IDLE, 9)
    assert not process.admits()
    process.lag(IDLE, 3)
    assert (process.admits(), process.waits) == (True, [])


def test_the_lag_is_how_late_a_sleep_ends(casino):
    now, release = [0.0], threading.Event()

    def sleep(seconds):
        now[0] += seconds + OVERLOADED
        if now[0] > 10:
            release.set()
            threading.Event().wait()

    shedder = LoadShedder(casino.house.handler, OverloadSettings(), lambda: now[0], sleep)
    shedder.start()
    eventually(release.is_set)
    with pytest.raises(TryLater):
        shedder.admit(None, "main")


def test_a_new_seat_is_refused_with_nothing_done_and_its_key_still_free(casino, monkeypatch):
    casino.table()
    casino.deposit("eve", 1000)
    eve, operator = casino.player("eve"), casino.operator
    process, position = overload_the_api(casino, monkeypatch), casino.house.log.position()

    def ask():
        headers = {"Idempotency-Key": "first"}
        yield eve.send("POST", "/v1/tables/main/buy-ins", json={"amount": 500}, headers=headers)
        yield eve.send("POST", "/v1/tables/main/seats", json={})
        yield operator.send("POST", "/v1/launches", json={"player": "fay", "table": "main"})

    for response in ask():
        assert (response.status_code, response.json["code"]) == (503, "overloaded")
        assert 10 <= int(response.headers["Retry-After"]) <= 30
    assert casino.house.log.position() == position
    process.lag(IDLE, 15)
    assert [response.status_code for response in ask()] == [200, 200, 201]


def test_a_spectators_stream_is_told_to_retry_much_later(casino, monkeypatch):
    casino.table()
    spectators = [casino.player("eve"), casino.auditor]
    overload_the_api(casino, monkeypatch)
    for spectator in spectators:
        response = spectator.send("GET", STREAM)
        problem, _, retry_ms = response.text.rpartition("retry: ")
        assert (response.status_code, '"overloaded"' in problem) == (200, True)
        assert 10_000 <= int(retry_ms) <= 60_000


def test_the_seated_and_their_croupier_reconnect_top_up_play_and_leave(casino, monkeypatch):
    casino.table()
    seated_elsewhere = casino.another_process().seated("ann")
    ann, croupier = Player(casino, seated_elsewhere.token, "ann"), casino.croupier
    casino.deposit("ann", 1)
    overload_the_api(casino, monkeypatch)
    for client in (ann, croupier):
        with client.send("GET", STREAM) as response:
            assert next(updates_in(response.response))["table"]["id"] == "main"
    assert ann.buy_in(1)["events"]
    assert ann.act("bet", amount=100)["events"]
    assert ann.post("/v1/tables/main/cash-outs", {})["events"]


def test_a_player_at_a_copy_is_launched_again_but_not_at_another_table(casino, monkeypatch):
    casino.table()
    casino.table("other")
    launch = {"player": "ann", "table": "main", "private": True}
    first = casino.operator.post("/v1/launches", launch)
    overload_the_api(casino, monkeypatch)
    assert casino.operator.post("/v1/launches", launch)["table"] == first["table"]
    refused = casino.operator.send("POST", "/v1/launches", json=launch | {"table": "other"})
    assert refused.json["code"] == "overloaded"
