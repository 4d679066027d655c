import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from casino.dispute import decide
from casino.dispute.events import Author, DisputeOpened
from service.commands.aggregate_types import DISPUTES
from service.commands.request import SYSTEM, Request
from service.demo.bots import choose
from tests.kit import Client
from tests.service.commands.kit import commits_of, lose, send_at_once
from tests.service.reports.kit import void

OPEN = "/v1/tables/main/rounds/1/disputes"
WORDS = {"complaint": "I pressed raise.\nIt did not count."}
UPHELD = {"outcome": "upheld", "reason": "Our delay.", "award": 100}
REJECTED = {"outcome": "rejected", "reason": "It came too late."}


@pytest.fixture
def ann(casino):
    """She has played round 1, and her raise came 1 ms late."""
    casino.table(dealing="croupier", decision_ms=1000)
    ann = casino.seated("ann")
    ann.act("bet", amount=100)
    casino.deal("4h Qs")
    casino.clock.now += 1001
    ann.refused("POST", ann.actions_path(), {"type": "raise", "amount": 100})
    casino.deal("9c")
    return ann


def expire_refusals(casino):
    casino.house.store.call("UNLINK", *casino.house.store.keys("refused:"))


def test_support_walks_from_a_complaint_to_a_resolution(casino, ann):
    evening = {"from": "2026-01-05T20:30:00+01:00", "to": "2026-01-05T21:30:00+01:00"}
    [record] = casino.support.items("/v1/players/ann/rounds", **evening)
    assert record["id"] == "main/1"
    opened = casino.support.post(OPEN, WORDS | {"player": "ann"})
    assert (opened["status"], opened["round"]) == ("open", "main/1")
    path = f"/v1/disputes/{opened['id']}"
    casino.support.post(f"{path}/notes", {"note": "One millisecond late."})
    assert casino.support.refused("POST", f"{path}/resolution", UPHELD) == (403, "forbidden")
    resolved = casino.operator.send("POST", f"{path}/resolution", UPHELD)
    assert commits_of(casino, resolved) == [f"dispute/{opened['id']}", "player/ann"]
    assert ann.wallet()["available"] == 9100
    [paid] = ann.get("/v1/tables/main/rounds/1")["adjustments"]
    assert (paid["dispute"], paid["amount"]) == (opened["id"], 100)
    assert casino.auditor.get(f"/v1/players/ann/transactions/{paid['reference']}")["amount"] == 100
    assert casino.auditor.get(path)["notes"][0]["author"] == {"role": "support", "id": "support"}
    for seen in (ann.get(path), *ann.items("/v1/disputes")):
        assert seen["status"] == "upheld"
        assert "millisecond" not in str(seen)
    assert casino.cli("rebuild").exit_code == 0


def test_a_dispute_keeps_the_refused_actions_after_they_expire(casino, ann):
    refusals = casino.support.items("/v1/tables/main/rounds/1/refusals")
    id = ann.post(OPEN, WORDS)["id"]
    expire_refusals(casino)
    assert casino.support.get(f"/v1/disputes/{id}")["refusals"] == refusals
    [late] = refusals
    assert (late["deadline"][-7:], late["time"][-7:]) == ("01.000Z", "01.001Z")


def test_an_award_is_paid_once_however_often_it_is_asked_for(casino, ann):
    path = f"/v1/disputes/{ann.post(OPEN, WORDS)['id']}/resolution"
    answers = send_at_once(*[(casino.operator, "POST", path, UPHELD, None)] * 4)
    assert [answer.status_code for answer in answers] == [200] * 4
    for other in (UPHELD | {"award": 101}, REJECTED):
        assert casino.operator.refused("POST", path, other) == (409, "already_resolved")
    assert ann.wallet()["available"] == 9100


def test_a_rejection_has_a_reason_and_no_award(casino, ann):
    path = f"/v1/disputes/{ann.post(OPEN, WORDS)['id']}/resolution"
    for bad in (REJECTED | {"award": 1}, {"outcome": "rejected"}):
        assert casino.operator.refused("POST", path, bad) == (422, "invalid_value")
    assert casino.operator.post(path, REJECTED)["status"] == "rejected"
    assert ann.wallet()["available"] == 9000


def test_a_repeated_opening_gets_the_first_answer(casino, ann):
    first = ann.post(OPEN, WORDS, key="k")
    casino.operator.post(f"/v1/disputes/{first['id']}/resolution", REJECTED)
    assert ann.post(OPEN, WORDS, key="k") == first
    assert len(ann.items("/v1/disputes")) == 1


def test_only_its_players_dispute_a_round_and_each_sees_only_their_own(casino, ann):
    id, bob = ann.post(OPEN, WORDS)["id"], casino.seated("bob")
    assert bob.refused("POST", OPEN, WORDS) == (409, "not_in_round")
    assert bob.refused("POST", OPEN, WORDS | {"player": "ann"}) == (403, "forbidden")
    assert bob.refused("GET", f"/v1/disputes/{id}") == (404, "dispute_not_found")
    assert bob.refused("GET", "/v1/disputes?player=ann") == (403, "forbidden")
    assert bob.items("/v1/disputes") == []


def test_a_player_whose_only_bet_was_refused_can_dispute_the_round(casino, ann):
    bob = casino.seated("bob")
    bob.refused("POST", "/v1/tables/main/rounds/1/actions", {"type": "bet", "amount": 5})
    assert [refusal["code"] for refusal in bob.post(OPEN, WORDS)["refusals"]] == ["round_over"]


def test_disputes_are_listed_by_status_and_player_a_page_at_a_time(casino, ann):
    ids = [ann.post(OPEN, WORDS)["id"] for _ in range(3)]
    bobs = casino.seated("bob").post("/v1/tables/main/rounds/2/disputes", WORDS)["id"]
    casino.operator.post(f"/v1/disputes/{ids[1]}/resolution", REJECTED)

    def listed(**query):
        return [item["id"] for item in casino.support.items("/v1/disputes", limit=1, **query)]

    assert listed(status="open") == [bobs, ids[2], ids[0]]
    assert listed(status="rejected") == [ids[1]]
    assert listed(player="ann", order="oldest") == ids


def test_the_limit_on_a_round_holds_in_a_race_and_a_resolution_makes_room(casino, ann):
    answers = send_at_once(*[(ann, "POST", OPEN, WORDS, None)] * 5)
    assert sorted(answer.status_code for answer in answers) == [201, 201, 201, 409, 409]
    casino.operator.post(f"/v1/disputes/{ann.items('/v1/disputes')[0]['id']}/resolution", REJECTED)
    assert ann.post(OPEN, WORDS)["status"] == "open"


def test_a_player_has_only_so_many_disputes_open(casino, ann, monkeypatch):
    monkeypatch.setattr(decide, "MAX_OPEN", 1)
    lose(casino, ann, 10)
    ann.post("/v1/tables/main/rounds/2/disputes", WORDS)
    assert ann.refused("POST", OPEN, WORDS) == (409, "too_many_disputes")


def test_of_30_disputes_at_once_exactly_20_stand_counting_those_without_a_claim(casino, ann):
    for number in range(2, 32):
        casino.operator.post(f"/v1/tables/main/rounds/{number}/void", {"reason": "Next."})
    paths = [f"/v1/tables/main/rounds/{number}/disputes" for number in range(2, 32)]

    def open_as_1_0_0_did(work):
        opened = DisputeOpened("old", "ann", "main", 1, Author("player", "ann"), (), "EUR", "Hm.")
        work.emit(DISPUTES, "old", [opened])
        return work.outcome(DISPUTES, "old")

    casino.house.handler.run(Request(SYSTEM), "open_dispute", "dispute/old", open_as_1_0_0_did)
    processes = [casino.another_process() for _ in range(5)]
    clients = [Client(process, ann.token) for process in processes if process.app] * 6

    def outcome(client, path):
        while (answer := client.send("POST", path, WORDS, key=path)).status_code in (429, 503):
            pass  # a busy machine can run a request out of time, and the client repeats it
        return answer.json.get("code", "opened")

    with ThreadPoolExecutor(30) as pool:
        outcomes = Counter(pool.map(outcome, clients, paths))
    assert outcomes == {"opened": 19, "too_many_disputes": 11}
    assert len(ann.items("/v1/disputes")) == 20
    casino.operator.post("/v1/disputes/old/resolution", REJECTED)
    assert ann.post(OPEN, WORDS)["status"] == "open"
    assert casino.cli("audit").exit_code == 0


@pytest.fixture
def never_read(casino, monkeypatch):
    """Once called, any reading of a round's commits in turn fails the request."""
    return lambda: monkeypatch.setattr(casino.house.history, "steps", None)


def test_who_sat_in_a_round_is_known_without_reading_it(casino, never_read):
    casino.table()
    casino.table("other")
    casino.seated("before").cash_out()
    casino.seated("throughout")
    void(casino)
    casino.seated("visitor").cash_out()
    casino.seated("elsewhere", table="other")
    casino.seated("late")
    void(casino)
    casino.seated("after")
    never_read()
    path = "/v1/tables/main/rounds/2/disputes"
    for player in ("throughout", "visitor", "late"):
        assert casino.support.post(path, WORDS | {"player": player})["status"] == "open"
    for player in ("before", "elsewhere", "after"):
        refusal = casino.support.refused("POST", path, WORDS | {"player": player})
        assert refusal == (409, "not_in_round")


def test_a_refused_action_does_not_let_a_stranger_have_the_round_read(casino, ann, never_read):
    bob = casino.player("bob")
    bob.refused("POST", "/v1/tables/main/rounds/1/actions", {"type": "stand"})
    never_read()
    [refusal] = bob.post(OPEN, WORDS)["refusals"]
    assert (refusal["seat"], refusal["deadline"]) == (None, None)


def test_a_dispute_past_a_limit_is_refused_without_reading_the_round(casino, ann, never_read):
    for _ in range(decide.MAX_OPEN_PER_ROUND):
        ann.post(OPEN, WORDS)
    never_read()
    assert ann.refused("POST", OPEN, WORDS) == (409, "too_many_disputes")


def test_hidden_cards_reach_neither_staff_nor_the_disputes_log_until_the_round_ends(casino):
    casino.table(game="red_carpet")
    ann, bob = casino.seated("ann"), casino.seated("bob")
    for player in (ann, bob):
        player.post(player.actions_path(), choose(player.view(), random.Random(1)))
    cards = ["As", "Kh", "Qd", "Jc"]
    early = {"type": "select", "cards": cards, "decision": 0}
    assert ann.refused("POST", ann.actions_path(), early) == (409, "not_your_turn")
    id = ann.post(OPEN, WORDS)["id"]
    path = f"/v1/disputes/{id}"
    noted = casino.support.post(f"{path}/notes", {"note": "Looking."})
    for seen in (noted, casino.support.get(path), *casino.support.items("/v1/disputes")):
        assert seen["refusals"][0]["action"] == {"type": "select", "decision": 0}
    assert not any(b"cards" in e.body for e in casino.house.log.read_stream(f"dispute/{id}", 0))
    assert ann.get(path)["refusals"][0]["action"]["cards"] == cards

    casino.operator.post("/v1/tables/main/rounds/1/void", {"reason": "Disputed."})
    casino.operator.post(f"{path}/resolution", REJECTED)
    expire_refusals(casino)
    assert [kept["action"]["cards"] for kept in casino.support.get(path)["refusals"]] == [cards]
