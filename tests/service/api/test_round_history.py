"""A player's night as they and the staff look back on it, and putting a round right."""

import pytest

from service.projections.adjustments import MAX_SHOWN
from tests.service.audit.forgery import upheld, won_at_croupier

ROUND = "/v1/tables/main/rounds/1"


@pytest.fixture
def ann(casino):
    """She staked 150 on 4h Qs 9c, and got 300."""
    return won_at_croupier(casino)


def test_a_players_rounds_have_their_result_disputes_and_refused_actions(casino, ann):
    bob = casino.seated("bob")
    assert bob.refused("POST", f"{ROUND}/actions", {"type": "bet", "amount": 5})[0] == 409
    first = upheld(casino, ann)
    second = ann.post(f"{ROUND}/disputes", {"complaint": "Again."})["id"]
    bobs = bob.post(f"{ROUND}/disputes", {"complaint": "I was in time."})["id"]

    (own,) = ann.items("/v1/players/ann/rounds")
    assert own["result"] == {"outcome": "win", "staked": 150, "returned": 300, "net": 150}
    assert [(each["id"], each["award"]) for each in own["disputes"]] == [
        (first, 25),
        (second, None),
    ]
    assert "refused" not in own

    (whole,) = casino.support.items("/v1/tables/main/rounds")
    marked = {each["id"] for each in whole["disputes"]}
    of_round = {each["id"] for each in casino.support.items("/v1/disputes", round="main/1")}
    assert (marked, of_round, whole["refused"]) == ({first, second, bobs}, marked, 1)
    assert casino.support.items("/v1/disputes", round="main/2") == []
    for outsider in (casino.player("eve"), casino.croupier):
        assert not outsider.get(ROUND).keys() & {"disputes", "refused"}


def test_a_round_where_a_players_only_bet_was_refused_is_found(casino, ann):
    bob, path = casino.seated("bob"), "/v1/players/bob/refused-rounds"
    for _ in range(2):
        assert bob.refused("POST", bob.actions_path(), {"type": "bet", "amount": 5000})[0] == 409
    assert casino.support.items("/v1/players/bob/rounds") == []
    (found,) = casino.support.items(path)
    assert (found["id"], found["refused"]) == ("main/2", 2)
    assert casino.support.items(path, to=found["time"]) == []


def test_each_ledger_line_explains_itself(casino, ann):
    dispute = upheld(casino, ann)
    ann.act("bet", amount=10)
    casino.operator.post("/v1/tables/main/rounds/2/void", {"reason": "A card fell."})
    ann.act("bet", amount=20)
    casino.deal("4h Qs")
    ann.act("stand")
    casino.deal("Ac")
    lines = {each["type"]: each for each in casino.support.items("/v1/players/ann/ledger")}
    lost, award = lines["payout.made"], lines["wallet.adjusted"]
    assert (lost["outcome"], lost["staked"], lost["returned"]) == ("loss", 20, 0)
    assert (award["reason"], award["dispute"], award["author"]["id"]) == (
        "It was.",
        dispute,
        "operator",
    )
    assert lines["bet.refunded"]["reason"] == "A card fell."
    assert not any("author" in each for each in ann.items("/v1/players/ann/ledger"))


def test_a_payout_is_corrected_in_either_direction_until_nothing_is_left(casino, ann):
    def left(**query):
        (seat,) = casino.support.get(f"{ROUND}/corrections", **query)["seats"]
        return seat["outcome"], seat["amount"]

    assert left(cards="4h,Qs,9d") == ("win", 0)
    assert left(cards="4h 6s 5d") == ("win", 600)
    assert left() == ("void", -150)
    assert left(cards="4h,Qs,Kd") == ("loss", -300)
    body = {"reference": "fix", "currency": "EUR", "reason": "Misread.", "round": "main/1"}
    casino.operator.post("/v1/players/ann/adjustments", body | {"amount": -300})
    assert left(cards="4h,Qs,Kd") == ("loss", 0)
    for cards in ("4h", "4h,Qs", "4h,5s,9d", "4h,Qs,XX", ","):
        assert casino.support.refused("GET", f"{ROUND}/corrections?cards={cards}")[0] == 422
    still_open = "/v1/tables/main/rounds/2/corrections"
    assert casino.support.refused("GET", still_open) == (409, "round_not_over")


def test_a_correction_allows_for_adjustments_that_the_round_no_longer_lists(casino, ann):
    def adjust(player, reference, amount, round="main/1"):
        body = {"reference": reference, "currency": "EUR", "reason": "Misread.", "round": round}
        casino.operator.post(f"/v1/players/{player}/adjustments", body | {"amount": amount})

    upheld(casino, ann)  # awards 25
    adjust("ann", "taken", -40)
    adjust("ann", "elsewhere", 7, round="main/2")
    casino.player("bob")
    for number in range(MAX_SHOWN):
        adjust("bob", f"bob-{number}", 1)
    adjust("ann", "given", 3)
    (seat,) = casino.support.get(f"{ROUND}/corrections")["seats"]
    assert (seat["adjusted"], seat["amount"]) == (-12, -138)
