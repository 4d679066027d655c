from casino.event import STAFF
from tests.casino.red_dog.kit import Raise, Stand, raising


def test_a_view_is_enough_to_draw_the_table_and_its_buttons():
    table = raising("4h Qs 9c")
    asked = table.version
    table.play("bob", Raise(30))
    view = table.view("ann")
    assert view["round"] == {
        "number": 1,
        "phase": "raising",
        "deadline": "2026-01-01T00:00:15.000Z",
        "waiting_until": None,
        "commitment": table.round.commitment,
        "bets": [
            {"seat": 1, "amount": 100, "raised": 0, "answered": False},
            {"seat": 2, "amount": 100, "raised": 30, "answered": True},
        ],
        "cards": ["4h", "Qs"],
        "spread": 7,
        "pays": 1,
    }
    assert view["you"]["actions"] == [
        {"type": "raise", "decision": asked, "min": 1, "max": 100},
        {"type": "stand", "decision": asked},
    ]


def test_a_record_holds_the_cards_and_each_seats_result():
    table = raising("4h Qs 9c")
    table.play("ann", Raise(100))
    table.wait(1250)
    table.play("bob", Stand())
    record = table.view()["last_round"]
    assert (record["id"], record["status"], record["void"]) == ("main/1", "settled", None)
    assert record["opened_at"] == "2026-01-01T00:00:00.000Z"
    assert record["ended_at"] == "2026-01-01T00:00:01.250Z"
    assert record["cards"] == ["4h", "Qs", "9c"]
    assert record["results"] == [
        {"seat": 1, "outcome": "win", "bet": 100, "raised": 100, "staked": 200, "returned": 400},
        {"seat": 2, "outcome": "win", "bet": 100, "raised": 0, "staked": 100, "returned": 200},
    ]
    assert [r["player"] for r in table.view(STAFF)["last_round"]["results"]] == ["ann", "bob"]
