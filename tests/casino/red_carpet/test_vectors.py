import pytest

from casino.red_carpet.events import CardsReceived, HandStarted, LotShown
from tests.casino.red_carpet.kit import PLAYERS, CarpetTable, vectors

SHUFFLES = [each for each in vectors("shuffle") if each["game"] == "red_carpet"]


def hand_as_written(hand, held):
    shown = [
        each | {"cards": " ".join(each["cards"]), "held": held[hand["number"], each["seat"]]}
        for each in hand["shown"]
    ]
    return hand | {"shown": shown}


@pytest.mark.parametrize("script", vectors("red_carpet_matches")["matches"])
def test_a_scripted_match_comes_out_as_written(script):
    table = CarpetTable(
        script["seats"], id="salon", server_seed=script["server_seed"], **script["settings"]
    )
    table.bet(client_seeds=script["client_seeds"])
    held = {}
    for move in script["bids"].split():
        table.bids(move)
        if table.round.phase == "selecting":
            for seat in script["seats"]:
                held[table.round.play.hand, seat] = " ".join(table.held(seat))
            table.finish_hand()

    record = table.view()["last_round"]
    assert record["id"] == script["round_id"]
    assert [hand_as_written(hand, held) for hand in record["hands"]] == script["hands"]
    assert {str(each["seat"]): each["score"] for each in record["scores"]} == script["totals"]
    assert table.stack(PLAYERS[script["winner"]]) == 900 + 100 * len(script["seats"])


@pytest.mark.parametrize("shuffle", SHUFFLES, ids=lambda each: f"hand {each['hand']}")
def test_dealer_cards_and_lots_follow_the_published_shuffle(shuffle):
    seats = (1, 3, 4)
    table = CarpetTable(seats, id="salon", server_seed=shuffle["server_seed"])
    assert table.round.commitment == shuffle["commitment"]
    table.bet(client_seeds=shuffle["client_seeds"])
    assert table.round.play.dealer == seats[shuffle["first_dealer_index_of_3_players"]]
    for _ in range(shuffle["hand"] - 1):
        table.finish_hand()
    table.pass_out()

    events = table.events()
    this_hand = events[events.index(table.events(HandStarted)[-1]) :]
    cards = [c for e in this_hand if isinstance(e, CardsReceived | LotShown) for c in e.cards]
    assert cards[:32] == shuffle["top_cards"].split()
