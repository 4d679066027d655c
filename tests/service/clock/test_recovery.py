"""A start with a wrong clock, which no process can tell from downtime, and the way back."""

import threading

import pytest

from casino.times import DAY_MS, timestamp
from service.audit.log_audit import audit_log
from service.clock.sources import wall_clock
from service.commands.request import SYSTEM, Request
from service.reports.generation import make
from service.reports.requests import backlog, request_daily_reports
from service.signing.checkpoints import latest, sign_checkpoint
from service.storage import clock_recovery
from service.storage.clock_recovery import Recovered, recover_clock
from tests.kit import START
from tests.service.clock.kit import HOUR_MS, YEAR_MS, deposit, started
from tests.service.commands.kit import lose, refused_buy_in
from tests.service.storage.kit import through
from tests.workers.kit import run_task
from workers.consumers.timers import Timers


def run_in_the_future(casino, ahead_ms=YEAR_MS):
    """What the workers do at a start."""
    process = started(casino, ahead_ms)
    Timers(process.house.handler, process.house.process_metrics).step()
    sign_checkpoint(
        process.house.handler,
        process.house.recovery.loss_detector,
        process.house.keyring,
        Request(SYSTEM),
    )
    return process


def make_daily_reports(house, days):
    for _ in range(days):
        request_daily_reports(house.handler, house.config.reports)
        for id in backlog(house.handler).unfinished:
            make(house.handler, house.projector, house.keyring, id, threading.Event())


def findings(process):
    audit = audit_log(process.house.handler, process.house.projector, process.house.keyring)
    return audit.ok, [finding.code for finding in audit.findings]


def limit(player, **amounts):
    return player.ok("PUT", f"/v1/players/{player.id}/limits", {"currency": "EUR", **amounts})


def daily_limit(player):
    return player.get(f"/v1/players/{player.id}/limits")["limits"]["EUR"]["daily"]


@pytest.fixture
def ann(casino):
    casino.table(dealing="croupier")
    return casino.seated("ann", 200)


def test_an_exclusion_holds_after_a_start_a_year_ahead(casino, ann):
    bob = casino.player("bob")
    bob.post("/v1/players/bob/exclusions", {"days": 180})
    run_in_the_future(casino).player("bob").buy_in(100)
    process = started(casino)
    bob = process.player("bob", funds=0)
    assert refused_buy_in(bob, 100) == (409, "self_excluded")
    recover_clock(process.house.handler, "")
    assert refused_buy_in(bob, 100) == (409, "self_excluded")
    assert bob.wallet() == {"available": 20_000, "on_tables": 0}
    assert bob.get("/v1/players/bob")["exclusion"]["until"] == timestamp(START + 180 * DAY_MS)
    assert findings(process) == (True, ["wrong_clock"])


@pytest.mark.parametrize("ahead_ms", [8 * HOUR_MS, YEAR_MS])
def test_the_losses_of_the_true_day_still_count_and_end_with_it(casino, ann, ahead_ms):
    limit(ann, daily=300)
    lose(casino, ann, 150)
    ann.cash_out()
    ann.buy_in(100)
    lose(casino, ann, 50)
    run_in_the_future(casino, ahead_ms)
    process = started(casino)
    recover_clock(process.house.handler, "")
    ann = through(process, ann)
    assert refused_buy_in(ann, 101) == (409, "loss_limit_reached")
    ann.buy_in(100)
    casino.clock.now += 4 * HOUR_MS
    assert daily_limit(ann)["net_loss"] == 0
    assert findings(process) == (True, ["wrong_clock"])


@pytest.mark.parametrize(("asked", "now", "tomorrow"), [(50, 50, 50), (900, 300, 900)])
def test_a_limit_set_in_the_future_takes_effect_as_if_set_now(casino, ann, asked, now, tomorrow):
    limit(ann, daily=300)
    limit(run_in_the_future(casino).player("ann"), daily=asked)
    process = started(casino)
    recover_clock(process.house.handler, "")
    assert daily_limit(process.player("ann"))["amount"] == now
    casino.clock.now += DAY_MS
    assert daily_limit(process.player("ann"))["amount"] == tomorrow
    assert findings(process) == (True, ["wrong_clock"])


def test_commits_from_the_future_are_named_and_do_not_spread(casino, ann):
    assert casino.croupier
    first = casino.house.log.position() + 1
    run_in_the_future(casino)
    process, last = started(casino), casino.house.log.position()
    assert "365 days ahead of the clock" in deposit(process, "bob").json["detail"]
    ready = process.anyone.send("GET", "/readyz").json
    assert ready["code"] == "clock_wrong"
    assert f"position {last} is dated {timestamp(START + YEAR_MS)}" in ready["detail"]
    assert "redfelt_log_ahead_seconds 3.1536e+07" in process.operator.send("GET", "/metrics").text
    audit = audit_log(process.house.handler, process.house.projector, process.house.keyring)
    assert not audit.ok
    assert f": 3, from position {first} to {last}." in audit.findings[0].detail
    assert recover_clock(process.house.handler, "A flat battery.") == Recovered(
        3, players=1, tables=1
    )
    assert (
        f": 3, from position {first} to {last}."
        in audit_log(process.house.handler, process.house.projector, process.house.keyring)
        .findings[0]
        .detail
    )
    assert "redfelt_clock_ok 1.0" in process.operator.send("GET", "/metrics").text
    assert recover_clock(process.house.handler, "") == Recovered()


def test_a_table_from_the_future_takes_nobody_though_later_commits_are_in_the_present(casino, ann):
    """As 1.0.0 left such a log, since it went on writing."""
    run_in_the_future(casino)
    bob, process = casino.player("bob"), started(casino)
    assert refused_buy_in(through(process, bob), 100) == (503, "unavailable")
    assert "newest checkpoint" in process.anyone.send("GET", "/readyz").json["detail"]
    recover_clock(process.house.handler, "")
    through(process, bob).buy_in(100)
    assert findings(process) == (True, ["wrong_clock"])


def test_a_sign_in_by_a_player_from_the_future_stops_nobody_else(casino, ann):
    run_in_the_future(casino)
    casino.player("bob")
    casino.operator.post("/v1/players/ann/sessions", {})
    assert deposit(started(casino), "bob").status_code == 201


def test_sign_ins_neither_spread_the_wrong_date_nor_hide_it(casino, ann):
    casino.player("bob")
    run_in_the_future(casino)
    for _ in range(12):
        started(casino).operator.post("/v1/players/bob/sessions", {})
    process = started(casino)
    assert deposit(process, "bob").status_code == 503
    assert recover_clock(process.house.handler, "").players == 1


@pytest.mark.parametrize("error_ms", [0, YEAR_MS], ids=["afterwards", "meanwhile"])
@pytest.mark.parametrize(("earlier_days", "days"), [(0, 7), (180, 180)])
def test_an_exclusion_for_a_week_is_counted_from_the_true_time(
    casino, ann, error_ms, earlier_days, days
):
    if earlier_days:
        ann.post("/v1/players/ann/exclusions", {"days": earlier_days})
    run_in_the_future(casino)
    started(casino, error_ms).operator.post("/v1/players/ann/exclusions", {"days": 7})
    process = started(casino)
    recover_clock(process.house.handler, "")
    shown = process.operator.get("/v1/players/ann")["exclusion"]
    assert shown == {"since": timestamp(START), "until": timestamp(START + days * DAY_MS)}
    assert findings(process) == (True, ["wrong_clock"])


def test_an_exclusion_up_to_a_date_is_taken_while_the_log_is_ahead(casino, ann):
    run_in_the_future(casino)
    process, until = started(casino), timestamp(START + 7 * DAY_MS)
    assert process.operator.post("/v1/players/ann/exclusions", {"until": until})["until"] == until
    recover_clock(process.house.handler, "")
    assert process.operator.get("/v1/players/ann")["exclusion"]["until"] == until
    assert findings(process) == (True, ["wrong_clock"])


def test_a_player_who_is_dated_ahead_during_the_correction_is_corrected_too(
    casino, ann, monkeypatch
):
    casino.player("bob")
    run_in_the_future(casino)
    process, record = started(casino), clock_recovery._record

    def exclude_first(*arguments):
        monkeypatch.undo()
        process.operator.post("/v1/players/bob/exclusions", {"days": 1})
        return record(*arguments)

    monkeypatch.setattr(clock_recovery, "_record", exclude_first)
    assert recover_clock(process.house.handler, "").players == 2
    assert deposit(process, "bob").status_code == 201
    assert findings(process) == (True, ["wrong_clock"])


def test_a_round_from_the_future_is_voided_and_deadlines_run_again(casino):
    casino.table(betting_ms=500, deal_when_all_bet=False)
    early = started(casino, YEAR_MS).seated("ann")
    early.act("bet", amount=100)
    process = started(casino)
    recover_clock(process.house.handler, "")
    assert through(process, early).refused("GET", "/v1/me") == (401, "unauthorized")
    ann = process.player("ann", funds=0)
    assert ann.wallet() == {"available": 10_000, "on_tables": 0}
    voided = process.operator.get("/v1/tables/main/rounds/1/audit")
    assert (voided["ok"], [each["code"] for each in voided["findings"]]) == (True, ["wrong_clock"])
    ann.buy_in(100)
    ann.act("bet", amount=10)
    assert casino.house.log.next_due(1) == [("table/main", casino.clock.now + 500)]
    assert findings(process) == (True, ["wrong_clock"])


def test_checkpoints_and_the_daily_reports_that_were_made_early_are_made_again(casino, ann):
    casino.clock.now += DAY_MS
    make_daily_reports(casino.house, 1)
    reached = backlog(casino.house.handler).daily_until
    make_daily_reports(run_in_the_future(casino).house, 2)
    process = started(casino)
    recover_clock(process.house.handler, "")
    run_task(process.house, "checkpoints")
    assert latest(process.house.handler).signed_at == casino.clock.now
    assert not request_daily_reports(process.house.handler, process.house.config.reports)
    casino.clock.now += DAY_MS
    make_daily_reports(process.house, 2)
    assert backlog(process.house.handler).daily_until == reached + DAY_MS
    assert findings(process) == (True, ["wrong_clock"])


def test_a_second_smaller_episode_is_corrected_too(casino, ann):
    for ahead_ms in (YEAR_MS, 8 * HOUR_MS):
        run_in_the_future(casino, ahead_ms)
        process = started(casino)
        assert deposit(process, "bob").status_code == 503
        assert recover_clock(process.house.handler, "").tables == 1
        through(process, ann).buy_in(100)
    assert findings(process) == (True, ["wrong_clock", "wrong_clock"])


def test_an_interrupted_correction_is_finished_by_the_next(casino, ann, monkeypatch):
    run_in_the_future(casino)
    process = started(casino)
    with monkeypatch.context() as patched:
        patched.setattr(clock_recovery, "_correct_player", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            recover_clock(process.house.handler, "")
    assert deposit(process).status_code == 503
    assert findings(process) == (False, ["wrong_clock", "wrong_clock"])
    assert recover_clock(process.house.handler, "") == Recovered(0, players=1, tables=1)
    assert deposit(process).status_code == 201
    assert findings(process) == (True, ["wrong_clock"])


@pytest.mark.parametrize("behind_ms", [8 * HOUR_MS, YEAR_MS])
def test_a_start_with_a_slow_clock_takes_no_money_but_excludes_for_the_full_time(
    casino, ann, behind_ms
):
    process = started(casino, -behind_ms)
    assert deposit(process, "bob").status_code == 503
    process.operator.post("/v1/players/bob/sessions", {})
    excluded = process.operator.post("/v1/players/bob/exclusions", {"days": 180})
    assert excluded["until"] == timestamp(START + 180 * DAY_MS)
    process = started(casino)
    assert deposit(process, "bob").status_code == 201
    assert findings(process) == (True, [])


def test_the_command_corrects_and_says_what_it_did(casino):
    casino.clock.now = wall_clock()
    casino.table()
    casino.seated("ann")
    run_in_the_future(casino)
    assert casino.cli("audit").exit_code == 1
    done = casino.cli("recover", "--clock", "--reason", "A flat battery.")
    assert done.output == (
        "Corrected. Commits from the future: 3. Players put right: 1. Tables put right: 1.\n"
    )
    audit = casino.cli("audit")
    assert (audit.exit_code, "wrong_clock" in audit.output) == (0, True)
    assert "Nothing is dated ahead" in casino.cli("recover", "--clock").output
