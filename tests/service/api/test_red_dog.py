"""Red Dog over HTTP, where other game servers went wrong."""

import pytest

ROUND = "/v1/tables/main/rounds/1"


@pytest.fixture
def ann(casino):
    casino.table(dealing="croupier")
    return casino.seated("ann", 100)


def test_an_amount_that_is_not_a_whole_positive_number_is_named_and_appends_nothing(casino, ann):
    position = casino.house.log.position()
    for amount in ("0", "-1", "1.5", "1.0", "5.6e-14", '"100"', "true", "null", "1e400", 10**400):
        body = f'{{"type": "bet", "amount": {amount}}}'
        answer = ann.send("POST", f"{ROUND}/actions", data=body, content_type="application/json")
        cause = (400, "40 digits") if amount == 10**400 else (422, "amount: ")
        assert (answer.status_code, cause[1] in answer.json["detail"]) == (cause[0], True)
    assert casino.house.log.position() == position


def test_consecutive_cards_push_with_no_third_card(casino, ann):
    ann.act("bet", amount=100)
    assert casino.deal("5c 6d")["table"]["last_round"]["cards"] == ["5c", "6d"]
    assert ann.view()["you"]["stack"] == 100


def test_a_bet_of_the_whole_stack_is_charged_once_and_never_asked_to_raise(casino, ann):
    ann.act("bet", amount=100)
    casino.deal("4h Qs")
    assert ann.view()["you"]["actions"] == []
    casino.deal("2c")
    assert ann.wallet() == {"available": 9900, "on_tables": 0}


@pytest.mark.parametrize(("after_ms", "status"), [(-1, 200), (0, 409), (1, 409)])
def test_a_deadline_holds_to_the_millisecond_with_no_worker(casino, ann, after_ms, status):
    ann.act("bet", amount=10)
    casino.deal("4h Qs")
    casino.clock.now += 15_000 + after_ms
    answer = ann.send("POST", f"{ROUND}/actions", {"type": "raise", "amount": 10})
    assert answer.status_code == status


def test_a_late_raise_is_a_stand_by_timeout_and_support_sees_it_refused(casino, ann):
    ann.act("bet", amount=10)
    deadline = casino.deal("4h Qs")["table"]["round"]["deadline"]
    casino.clock.now += 15_001
    ann.refused("POST", f"{ROUND}/actions", {"type": "raise", "amount": 10})

    stood = ann.items(f"{ROUND}/replay")[-1]["events"][0]
    (refused,) = casino.support.items(f"{ROUND}/refusals")
    assert (stood["type"], stood["data"]["by"]) == ("bet.stood", "timeout")
    assert (refused["seat"], refused["deadline"]) == (1, deadline)
    assert refused["action"] == {"type": "raise", "amount": 10}
    assert casino.player("bob").items(f"{ROUND}/refusals") == []


def test_only_a_players_newest_twenty_refusals_are_kept(casino, ann):
    for amount in range(1, 26):
        ann.refused("POST", f"{ROUND}/actions", {"type": "raise", "amount": amount})
    kept = casino.support.items(f"{ROUND}/refusals", limit=7)
    assert [each["action"]["amount"] for each in kept] == list(range(6, 26))


def test_an_update_names_the_request_that_appended_it(casino, ann):
    answer = ann.send("POST", f"{ROUND}/actions", {"type": "bet", "amount": 10})
    cause = casino.support.items(f"{ROUND}/replay")[-1]["cause"]
    assert (cause["request_id"], cause["actor"]) == (answer.headers["X-Request-Id"], "ann")
