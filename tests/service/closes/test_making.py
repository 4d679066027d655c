"""Which closes are made, and what they say."""

import hashlib

import jwt
import pytest

from casino.times import DAY_MS, timestamp
from events.subscription import LogWentBack
from service.audit.closes.reading import Closes
from service.closes import making, schedule
from service.storage.clock_recovery import recover_clock
from tests.service.audit.forgery import commits_of, played, rewritten, upheld
from tests.service.clock.kit import HOUR_MS, YEAR_MS, deposit, started
from tests.service.closes.kit import (
    MIDNIGHT,
    audit,
    close,
    close_ended_days,
    codes,
    day,
    days_of_play,
    from_latest,
)
from tests.service.storage.kit import lose_before_next_command, own_casino, through


def is_due(casino):
    return schedule.is_close_due(casino.house.handler, "UTC")


@pytest.mark.parametrize(("zone", "offset_ms"), [("UTC", 0), ("Asia/Tokyo", 15 * HOUR_MS)])
def test_a_store_without_closes_gets_one_for_each_past_day(casino, zone, offset_ms):
    days_of_play(casino, 3)
    casino.deposit("ann", 1)
    times = [commit["time"] for commit in commits_of(casino)]

    closes = close_ended_days(casino, zone)

    midnights = [MIDNIGHT + offset_ms + days * DAY_MS for days in (1, 2, 3)]
    assert [each.position for each in closes] == [sum(t < end for t in times) for end in midnights]
    assert close_ended_days(casino, zone) == []
    assert (audit(casino).closes, audit(casino).findings) == (3, [])


def test_a_day_is_closed_a_minute_after_midnight_even_if_nobody_played(casino):
    casino.table()
    for days in (1, 2):
        casino.clock.now = MIDNIGHT + days * DAY_MS + 59_999
        assert not is_due(casino)
        casino.clock.now += 1
        assert is_due(casino)
        assert len(close_ended_days(casino)) == 1


def test_closes_are_listed_newest_first_each_signed_and_naming_the_one_before(casino):
    auditor = casino.auditor
    days_of_play(casino, 3)
    close_ended_days(casino)
    listed = auditor.items("/v1/closes", limit=2)
    key = jwt.PyJWK(casino.anyone.get("/.well-known/jwks.json")["keys"][0])
    claims = jwt.decode(listed[0]["jws"], key, ["EdDSA"])

    assert [each["number"] for each in listed] == [3, 2, 1]
    assert [each["previous"] for each in listed] == [*(x["position"] for x in listed[1:]), None]
    assert (claims["position"], claims["ok"]) == (listed[0]["position"], True)
    assert claims["previous"]["sha256"] == hashlib.sha256(listed[1]["jws"].encode()).hexdigest()
    assert listed[0]["earliest"] == timestamp(claims["earliest"])
    assert day(2).start <= claims["earliest"] < claims["latest"] < day(2).end


def test_a_close_has_every_balance_and_the_hash_of_a_checkpoint(casino):
    casino.table(deal_when_all_bet=False)
    casino.seated("ann", 1000).act("bet", amount=100)
    checkpoint = casino.operator.post("/v1/checkpoints")
    house = casino.house
    (signed,) = making.make_due_closes(
        house.handler,
        house.recovery.loss_detector,
        house.keyring,
        "UTC",
        position=checkpoint["position"],
    )
    assert signed.hash == checkpoint["hash"]
    assert Closes(house.log, house.keyring).state(signed).accounts["EUR"] == {
        "outside": -10_000,
        "stack:main:ann": 900,
        "stake:main:ann": 100,
        "wallet:ann": 9000,
    }


def test_requests_that_wait_share_a_close_and_a_repeat_asks_for_no_other(casino):
    played(casino, rounds=1)
    assert casino.support.refused("POST", "/v1/closes") == (403, "forbidden")
    casino.auditor.post("/v1/closes")
    asked = casino.operator.post("/v1/closes", key="one")
    casino.deposit("ann", 5)
    assert [each.position for each in close_ended_days(casino)] == [asked["position"]]
    assert casino.operator.post("/v1/closes", key="one") == asked
    assert not is_due(casino)


def test_of_two_processes_that_close_at_once_one_records_each_close(casino):
    days_of_play(casino, 3)
    house = casino.another_process().house
    slow = making.make_due_closes(house.handler, house.recovery.loss_detector, house.keyring, "UTC")
    next(slow)
    assert [each.number for each in close_ended_days(casino)] == [2, 3]
    assert list(slow) == []
    assert (audit(casino).closes, audit(casino).findings) == (3, [])


def test_no_close_of_lost_commits_is_recorded_or_used(tmp_path):
    with own_casino(tmp_path) as (casino, redis):
        casino.deposit("ann", 100)
        kept, size = close(casino), redis.size()
        casino.deposit("ann", 7)
        assert close(casino).number == 2
        lose_before_next_command(casino, redis, size)
        with pytest.raises(LogWentBack):
            close(casino)
        for _ in range(4):
            casino.deposit("ann", 1)

        result = from_latest(casino)
        assert (result.from_position, result.findings) == (kept.position, [])
        after = close(casino)
        accounts = Closes(casino.house.log, casino.house.keyring).state(after).accounts
        assert (after.number, accounts["EUR"]["wallet:ann"]) == (2, 104)


def test_a_close_made_under_a_fast_clock_hides_nothing_and_holds_nothing_up(casino):
    days_of_play(casino, 1)
    fast = started(casino, YEAR_MS)
    deposit(fast)
    ahead = close(fast)
    uncorrected = from_latest(casino)
    assert (uncorrected.ok, uncorrected.findings) == (False, audit(casino).findings)

    recover_clock(started(casino).house.handler, "")
    for _ in range(3):
        casino.deposit("ann", 1)
        casino.wait(DAY_MS)
        newest = close_ended_days(casino)[-1]
    casino.deposit("ann", 1)

    result = audit(casino, day(4))
    assert (result.from_position, result.ok) == (newest.position, True)
    assert (codes(result), result.findings) == ({"wrong_clock"}, audit(casino).findings)
    assert audit(casino, day(366)).from_position < ahead.position


@pytest.mark.parametrize("closed", ["before the correction", "after it"])
def test_a_note_may_follow_a_dispute_that_a_fast_clock_resolved(casino, closed):
    ann, _ = played(casino, rounds=1)
    fast = started(casino, 3 * HOUR_MS)
    dispute = upheld(fast, through(fast, ann))
    if closed == "before the correction":
        close(fast)
    recover_clock(started(casino).house.handler, "")
    if closed == "after it":
        close(casino)
    started(casino).operator.post(f"/v1/disputes/{dispute}/notes", {"note": "Paid."})
    assert close(casino).findings == []
    assert audit(casino).ok


def test_a_stream_that_1_0_0_left_in_the_future_does_not_take_a_close_for_each_commit(casino):
    for _ in range(2):
        for player in ("ann", "bob") * 5:
            casino.deposit(player, 1)
        casino.clock.now += DAY_MS
    with rewritten(casino) as commits:
        for commit in commits:
            commit["time"] += YEAR_MS * (commit["stream"] == "player/ann")
    closes = close_ended_days(casino.another_process())
    assert len(closes) <= 6
    assert audit(casino).closes == len(closes)


def test_the_command_closes_the_log_and_an_audit_starts_there(casino):
    assert "nothing to close" in casino.cli("close").output
    played(casino, rounds=1)
    assert "no close that early" in casino.cli("audit", "--from", "latest").output
    assert "No finding stands" in casino.cli("close").output
    position = casino.operator.items("/v1/closes")[0]["position"]
    for start in ("latest", str(position)):
        done = casino.cli("audit", "--from", start)
        assert (done.exit_code, f"close at position {position}," in done.output) == (0, True)
    for start in ("", "-1", "yesterday", "1e3", "9" * 30):
        done = casino.cli("audit", "--from", start)
        assert (done.exit_code, "GET /v1/closes" in done.output) == (2, True)
