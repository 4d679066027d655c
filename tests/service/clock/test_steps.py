"""A clock that steps under a running process."""

import pytest

from events.commit import header
from service.clock.dating import ClockWrong
from service.clock.sources import COMPARE_EVERY_MS, CheckedClock, wall_clock
from service.process.heartbeat import ProcessStatus
from service.settings.process import ClockSettings
from tests.running import eventually
from tests.service.clock.kit import HOUR_MS, YEAR_MS, deposit, started
from tests.service.storage.kit import through
from workers.consumers.timers import Timers

STEPS = [8 * HOUR_MS, -8 * HOUR_MS, YEAR_MS, -YEAR_MS, 30_000]


@pytest.mark.parametrize("step_ms", STEPS)
def test_nothing_is_written_under_a_step_and_play_goes_on_when_the_clock_is_back(casino, step_ms):
    casino.table(betting_ms=500, deal_when_all_bet=False)
    ann, process = casino.seated("ann"), started(casino)
    assert deposit(process).status_code == 201
    position = casino.house.log.position()
    process.clock.set(step_ms)
    Timers(process.house.handler, process.house.process_metrics).step()
    refused = deposit(process)
    assert (refused.status_code, refused.json["code"]) == (503, "unavailable")
    assert "clock stepped" in refused.json["detail"]
    assert through(process, ann).view()["you"]["stack"] == 1000
    assert casino.house.log.position() == position
    casino.clock.now += 2000
    process.clock.set(0)
    through(process, ann).act("bet", amount=10)
    assert casino.house.log.next_due(1) == [("table/main", casino.clock.now + 500)]


def test_a_deadline_that_falls_under_a_step_waits(casino):
    casino.table(idle_ms=1000)
    ann, process = casino.seated("ann"), started(casino)
    process.clock.set(HOUR_MS)
    casino.clock.now += 1000
    with pytest.raises(ClockWrong, match="stepped forward by 60 minutes"):
        Timers(process.house.handler, process.house.process_metrics).step()
    assert ann.wallet()["on_tables"] == 1000
    process.clock.set(0)
    Timers(process.house.handler, process.house.process_metrics).step()
    assert ann.wallet()["on_tables"] == 0


def test_a_step_that_redis_shares_is_a_correction_once_it_has_lasted(casino):
    process = started(casino)
    assert deposit(process).status_code == 201
    process.clock.set(8 * HOUR_MS)
    assert deposit(process).status_code == 503
    casino.clock.now += 29_999
    assert deposit(process).status_code == 503
    casino.clock.now += 1
    assert deposit(process).status_code == 201
    assert (
        header(casino.house.log.read_stream("player/ann", 1)[0]).time
        == casino.clock.now + 8 * HOUR_MS
    )


def test_a_step_away_from_redis_is_never_a_correction(casino):
    process = started(casino)
    process.clock.error_ms = 8 * HOUR_MS
    assert deposit(process).status_code == 503
    casino.clock.now += HOUR_MS
    assert deposit(process).status_code == 503


@pytest.mark.parametrize(("error_ms", "side"), [(-HOUR_MS, "behind"), (HOUR_MS, "ahead of")])
def test_a_clock_far_from_that_of_redis_writes_nothing_until_the_moment_it_is_right(
    casino, error_ms, side
):
    process = started(casino, error_ms)
    process.clock.redis_error_ms = 0
    assert f"60 minutes {side} Redis's" in deposit(process).json["detail"]
    assert process.anyone.refused("GET", "/readyz?scope=process") == (503, "clock_wrong")
    process.clock.error_ms = 0
    assert deposit(process).status_code == 201


def test_one_command_compares_the_clocks_and_later_ones_heed_what_it_found(casino, monkeypatch):
    clock = started(casino).clock
    assert clock.problem() is None
    casino.clock.now += COMPARE_EVERY_MS - 1
    meanwhile = []

    def slow_redis_time():
        monkeypatch.undo()
        clock.redis_error_ms = HOUR_MS
        meanwhile.append(clock.problem())
        return clock._redis_time()

    monkeypatch.setattr(clock, "_redis_time", slow_redis_time)
    assert "behind Redis's" in clock.problem()
    assert meanwhile == [None]
    assert "behind Redis's" in clock.problem()


def test_a_leap_second_is_followed(casino):
    process = started(casino)
    process.clock.set(-1000)
    assert deposit(process).status_code == 201
    assert process.clock() == casino.clock.now - 1000


def test_a_repeated_request_gets_its_answer_under_a_step(casino):
    casino.table()
    process = started(casino)
    ann = through(process, casino.player("ann"))
    first = ann.post("/v1/tables/main/buy-ins", {"amount": 100}, key="once")
    process.clock.set(HOUR_MS)
    assert ann.post("/v1/tables/main/buy-ins", {"amount": 100}, key="once") == first


def test_the_real_clock_agrees_with_the_real_redis_and_one_an_hour_off_does_not(casino):
    log, settings = casino.house.log, ClockSettings()
    assert CheckedClock(log, settings).problem() is None
    fast = CheckedClock(log, settings, wall=lambda: wall_clock() + HOUR_MS)
    assert "60 minutes ahead of Redis's" in fast.problem()


def test_a_process_that_writes_nothing_follows_a_correction_too(casino):
    process = started(casino, -8 * HOUR_MS)
    process.clock.redis_error_ms = 0
    assert process.clock.problem()
    process.clock.error_ms = 0
    heartbeat = process.house.heartbeat(ProcessStatus)
    heartbeat.start()
    try:
        eventually(lambda: process.clock() == casino.clock.now)
    finally:
        heartbeat.stop()
