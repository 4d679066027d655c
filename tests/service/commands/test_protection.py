import pytest

from casino.times import DAY_MS
from tests.service.commands.kit import commits_of, lose, refused_buy_in, send_at_once

LIMITS, EXCLUSIONS = "/v1/players/ann/limits", "/v1/players/ann/exclusions"


@pytest.fixture
def ann(casino):
    casino.table(dealing="croupier")
    casino.table("side", dealing="croupier")
    return casino.player("ann")


def limit(client, **amounts):
    return client.ok("PUT", LIMITS, {"currency": "EUR", **amounts})["limits"].get("EUR")


def test_net_loss_plus_all_open_buy_ins_may_reach_the_limit_but_not_pass_it(casino, ann):
    limit(ann, daily=500)
    ann.buy_in(200)
    lose(casino, ann, 150)
    ann.cash_out()
    ann.buy_in(300, "side")
    assert refused_buy_in(ann, 51) == (409, "loss_limit_reached")
    ann.buy_in(50)
    shown = casino.support.get("/v1/players/ann")["limits"]
    assert shown == ann.get(LIMITS)["limits"]
    daily = shown["EUR"]["daily"]
    assert (daily["net_loss"], daily["open_buy_ins"], daily["remaining"]) == (150, 350, 0)
    assert ann.wallet() == {"available": 9500, "on_tables": 350}


def test_buy_ins_that_race_at_two_tables_cannot_pass_the_limit_together(casino, ann):
    limit(ann, weekly=100)
    paths = [f"/v1/tables/{table}/buy-ins" for table in ("main", "side")]
    answers = send_at_once(*[(ann, "POST", path, {"amount": 60}, "k") for path in paths])
    assert sorted(answer.status_code for answer in answers) == [200, 409]


def test_lowering_cashes_out_only_if_need_be_and_only_in_that_currency(casino, ann):
    casino.table("dollars", currency="USD")
    casino.deposit("ann", 900, "USD")
    ann.buy_in(900, "dollars")
    ann.buy_in(300)
    limit(ann, monthly=300)
    assert ann.wallet()["on_tables"] == 300
    limit(ann, monthly=299)
    assert ann.get("/v1/players/ann")["tables"] == ["dollars"]
    assert ann.wallet() == {"available": 10_000, "on_tables": 0}


@pytest.mark.parametrize("looser", [200, None])
def test_even_an_operator_raises_or_removes_a_limit_only_after_24_hours(casino, ann, looser):
    limit(ann, daily=100)
    pending = limit(casino.operator, daily=looser)["daily"]["pending"]
    assert pending == {"amount": looser, "effective_at": "2026-01-06T20:15:00.000Z"}
    casino.clock.now += DAY_MS - 1
    ann = casino.player("ann", funds=0)
    assert refused_buy_in(ann, 101) == (409, "loss_limit_reached")
    casino.clock.now += 1
    assert ann.buy_in(200)["table"]["you"]["stack"] == 200


def test_an_exclusion_cashes_out_everywhere_in_one_append_and_allows_withdrawal(casino, ann):
    ann.buy_in(100)
    ann.buy_in(200, "side")
    casino.seated("bob")
    ann.act("bet", amount=50)
    response = ann.send("POST", EXCLUSIONS, {"days": 1})
    assert set(commits_of(casino, response)) == {"player/ann", "table/main", "table/side"}
    assert ann.get("/v1/players/ann")["exclusion"] == response.json
    assert refused_buy_in(ann, 1) == (409, "self_excluded")
    everything = {"reference": "w", "currency": "EUR", "all": True}
    assert casino.operator.post("/v1/players/ann/withdrawals", everything)["amount"] == 10_000
    casino.clock.now += DAY_MS
    assert casino.player("ann").buy_in(1)["table"]["you"]["stack"] == 1


@pytest.mark.parametrize(("before", "after"), [("", "4h Qs 9c"), ("4h Qs", "9c")])
def test_a_stake_in_play_is_settled_but_cannot_be_raised(casino, ann, before, after):
    ann.buy_in(1000)
    ann.act("bet", amount=100)
    if before:
        casino.deal(before)
    ann.post(EXCLUSIONS, {"permanent": True})
    for card in after.split():
        assert ann.view()["you"]["actions"] == []
        assert ann.refused("POST", ann.actions_path(), {"type": "raise", "amount": 1})[0] == 409
        casino.deal(card)
    assert ann.wallet() == {"available": 10_100, "on_tables": 0}


def test_no_stale_process_or_race_lets_a_stake_in_after_an_exclusion(casino, ann):
    casino.seated("bob")
    ann.buy_in(100)
    path, bet = ann.actions_path(), {"type": "bet", "amount": 10}
    send_at_once(
        (ann, "POST", path, bet, None),
        (ann, "POST", "/v1/tables/side/buy-ins", {"amount": 10}, "k"),
        (ann, "POST", EXCLUSIONS, {"days": 7}, None),
    )
    assert ann.refused("POST", path, bet) == (409, "not_seated")
    assert ann.wallet() == {"available": 10_000, "on_tables": 0}


def test_an_exclusion_comes_after_a_cash_out_that_was_overdue(casino, ann):
    ann.buy_in(100)
    casino.clock.now += ann.view()["settings"]["idle_ms"]
    assert casino.operator.send("POST", EXCLUSIONS, {"days": 1}).status_code == 201
    assert casino.operator.get("/v1/players/ann")["tables"] == []


def test_an_exclusion_can_be_lengthened_but_never_shortened(casino, ann):
    first = ann.post(EXCLUSIONS, {"days": 30}, key="k")
    assert ann.send("POST", EXCLUSIONS, {"until": first["until"]}).status_code == 200
    assert casino.operator.refused("POST", EXCLUSIONS, {"days": 29}) == (409, "exclusion_stands")
    assert ann.post(EXCLUSIONS, {"permanent": True})["until"] is None
    assert ann.refused("POST", EXCLUSIONS, {"days": 36_500}) == (409, "exclusion_stands")
    assert ann.post(EXCLUSIONS, {"days": 30}, key="k") == first


def test_bad_limits_and_exclusions_change_nothing(casino, ann):
    position = casino.house.log.position()
    for body in ({}, {"permanent": False}, {"days": 0}, {"until": "2020-01-01T00:00:00Z"}):
        assert ann.refused("POST", EXCLUSIONS, body) == (422, "invalid_value")
    for body in ({}, {"daily": -1}, {"daily": 1, "currency": "NOPE"}):
        assert ann.refused("PUT", LIMITS, {"currency": "EUR"} | body)[0] == 422
    assert casino.house.log.position() == position


def test_a_bet_under_a_limit_reads_and_writes_one_stream(casino, ann, monkeypatch):
    limit(ann, daily=100)
    ann.buy_in(100)
    log, appends = casino.house.log, []
    append = log.append
    monkeypatch.setattr(log, "append", lambda sent: appends.append(sent) or append(sent))
    ann.act("bet", amount=10)
    assert [[s.name for s in sent.streams] for sent in appends if sent.commits] == [["table/main"]]
