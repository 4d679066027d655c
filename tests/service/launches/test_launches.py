"""Where a launch seats a player, and when it is refused."""

from collections import Counter
from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest

from casino.table import copies
from casino.times import timestamp
from service.access import launches
from tests.service.commands.kit import at_once, elsewhere
from tests.service.launches.kit import IDLE_MS, change, launch, refusal, stored, with_chips
from tests.service.storage.kit import assert_clean


def start_match(casino, *ids):
    for player in [with_chips(casino, id) for id in ids]:
        player.act("bet", player.table, amount=100)


def test_a_launch_creates_and_seats_the_player_and_gives_an_address(casino):
    casino.table()
    process = casino.another_process(REDFELT_PUBLIC_URL="https://games.example/")
    links = {"return_url": "https://[::1]:8443/?a=1&b=%20#c", "cashier_url": "http://pay.example"}
    body = {"player": "auth0|7", "table": "main", "name": "Ann", "locale": "pt-BR", **links}
    answer = process.operator.post("/v1/launches", body)
    address, _, fragment = answer["url"].partition("#")
    assert address == "https://games.example/play"
    assert {name: value for name, (value,) in parse_qs(fragment).items()} == {
        "token": answer["token"],
        "table": "main",
        "locale": "pt-BR",
        "launched": "1",
        **links,
    }
    lasts_ms = casino.house.config.sessions.session_ms
    assert answer["expires_at"] == timestamp(casino.clock.now + lasts_ms)
    (seat,) = casino.operator.view()["seats"]
    assert (seat["player"], seat["name"], seat["stack"]) == ("auth0|7", "Ann", 0)


def test_without_a_public_url_the_address_has_the_requests_origin(casino):
    casino.table()
    assert urlsplit(launch(casino, "ann").url)[:3] == ("http", "localhost", "/play")


def test_a_full_table_overflows_to_copies_and_a_freed_seat_is_filled_first(casino, monkeypatch):
    monkeypatch.setattr(launches, "TABLES_AT_ONCE", 2)
    casino.table(seats=2, min_bet=5)
    players = [launch(casino, f"p{number}") for number in range(5)]
    main, _, first, _, second = tables = [player.table for player in players]
    assert tables == ["main", main, first, first, second]
    assert len(set(tables)) == 3
    view = players[4].view(second)
    assert (view["copy_of"], view["name"]) == ("main", "main")
    assert view["settings"] == casino.operator.view()["settings"]
    players[2].cash_out(first)
    assert launch(casino, "eve").table == first


def test_a_red_carpet_match_in_progress_overflows_although_it_has_free_seats(casino):
    casino.table(game="red_carpet")
    start_match(casino, "ann", "bob")
    start_match(casino, "cat", "dan")
    tables = [launch(casino, id).table for id in ("ann", "cat", "dan", "eve")]
    assert (tables[0], tables[1], len(set(tables))) == ("main", tables[2], 3)
    assert stored(casino, tables[1]).round.phase != "betting"
    assert_clean(casino)


def test_a_red_dog_deal_in_progress_does_not_overflow(casino):
    casino.table(dealing="croupier")
    with_chips(casino, "ann").act("bet", amount=100)
    assert launch(casino, "bob").table == "main"


def test_a_player_who_is_leaving_a_match_is_seated_elsewhere(casino):
    casino.table(game="red_carpet")
    start_match(casino, "ann", "bob")
    assert launch(casino, "ann").cash_out()["table"]["you"]["leaving"]
    assert launch(casino, "ann").table != "main"


def test_the_next_launch_finds_the_same_seat_although_the_original_has_room(casino):
    casino.table(seats=1)
    ann, bob = launch(casino, "ann"), with_chips(casino, "bob")
    ann.cash_out()
    again = launch(casino, "bob")
    assert (again.table, again.token == bob.token) == (bob.table, False)
    assert again.view(bob.table) == bob.view(bob.table)
    assert again.view(bob.table)["you"]["stack"] == 1000


def test_the_next_private_launch_finds_the_same_table_long_after_the_seat_was_freed(casino):
    casino.table()
    ann = with_chips(casino, "ann", private=True)
    played = casino.play([ann], ann.table)
    casino.wait(IDLE_MS)
    assert ann.view(ann.table)["seats"] == []
    again = launch(casino.another_process(), "ann", private=True)
    view = again.view(ann.table)
    assert (again.table, view["last_round"], view["you"]["seat"]) == (ann.table, played, 1)
    assert view["settings"]["seats"] == 1
    assert launch(casino, "bob", private=True).table not in (ann.table, "main")
    assert_clean(casino)


@pytest.mark.parametrize("private", [False, True])
def test_a_launch_renews_a_seat_that_is_about_to_be_freed(casino, private):
    casino.table(seats=1)
    first = launch(casino, "ann", private=private)
    casino.wait(IDLE_MS - 500)
    again = launch(casino, "ann", private=private)
    casino.wait(IDLE_MS - 500)
    assert (again.table, again.view(again.table)["you"]["seat"]) == (first.table, 1)
    assert_clean(casino)


def test_a_launch_leaves_alone_a_seat_with_chips_or_with_time_left(casino):
    casino.table()
    with_chips(casino, "ann")
    casino.wait(IDLE_MS // 2)
    launch(casino, "bob")
    casino.wait(IDLE_MS // 2 - 500)
    before = casino.operator.view()
    launch(casino, "ann")
    launch(casino, "bob")
    assert casino.operator.view() == before


def test_racing_launches_fill_each_table_before_the_next(casino):
    casino.table(seats=3)
    operators = [elsewhere(casino.operator) for _ in range(3)]
    calls = [partial(launch, casino, f"p{n}", operator=operators[n % 3]) for n in range(8)]
    seated = Counter(player.table for player in at_once(*calls))
    assert seated == dict(zip(copies.shared_tables("main"), [3, 3, 2], strict=False))
    assert {table: len(stored(casino, table).seats) for table in seated} == seated
    assert_clean(casino)


@pytest.mark.parametrize("private", [False, True])
def test_racing_launches_of_one_player_take_one_seat(casino, private):
    casino.table(seats=1)
    operators = [elsewhere(casino.operator) for _ in range(3)]
    sessions = at_once(
        *(partial(launch, casino, "ann", operator=each, private=private) for each in operators)
    )
    (table,) = {session.table for session in sessions}
    for session in sessions:
        assert session.get("/v1/players/ann")["tables"] == [table]


def test_a_stranger_at_a_one_seat_table_keeps_nobody_out_and_is_stood_when_idle(casino):
    casino.table(seats=1)
    eve = launch(casino, "eve")
    ann = with_chips(casino, "ann")
    assert casino.play([ann], ann.table)["status"] == "settled"
    casino.wait(IDLE_MS - 1000)
    eve.post("/v1/tables/main/seats", {})
    casino.wait(1000)
    assert launch(casino, "bob").table == "main"


def test_at_eight_tables_a_launch_gives_up_the_oldest_seat_without_chips(casino):
    names = [f"t{number}" for number in range(10)]
    for name in names:
        casino.table(name)
    ann = casino.seated("ann", table="t0")
    for name in names[1:9]:
        casino.wait(1)
        launch(casino, "ann", name)
    assert ann.get("/v1/players/ann")["tables"] == ["t0", *names[2:9]]
    for name in names[2:9]:
        ann.buy_in(1, name)
    assert refusal(casino, table="t9") == (409, "too_many_tables")
    assert_clean(casino)


def test_the_copies_of_a_table_are_limited_and_those_seated_still_launch(casino, monkeypatch):
    few = dict(list(copies.shared_tables("main").items())[:2])
    monkeypatch.setattr(copies, "shared_tables", lambda original: few)
    casino.table(seats=1)
    assert [launch(casino, id).table for id in ("bob", "cat", "cat")] == ["main", *[*few][1:] * 2]
    assert refusal(casino) == (409, "table_full")


@pytest.mark.parametrize("private", [False, True])
def test_a_paused_table_seats_players_and_a_closed_one_does_not(casino, private):
    casino.table(seats=1)
    launch(casino, "bob")
    change(casino, "paused")
    ann = launch(casino, "ann", private=private)
    table = stored(casino, ann.table)
    assert (table.copy_of, table.status, table.round) == ("main", "paused", None)
    change(casino, "closed")
    assert refusal(casino, private=private) == (409, "table_closed")
    change(casino, "open")
    assert launch(casino, "ann", private=private).view(ann.table)["status"] == "open"
    assert_clean(casino)


@pytest.mark.parametrize("private", [False, True])
def test_an_excluded_player_gets_no_session_seat_or_table(casino, private):
    casino.table()
    casino.player("ann").post("/v1/players/ann/exclusions", {"days": 1})
    change(casino, "paused")
    position = casino.house.log.position()
    assert refusal(casino, private=private) == (409, "self_excluded")
    assert casino.house.log.position() == position


def test_only_an_original_is_launched_and_only_red_dog_in_private(casino):
    casino.table()
    casino.table("carpet", "red_carpet")
    copy = launch(casino, "ann", private=True).table
    assert refusal(casino, table="nowhere") == (404, "table_not_found")
    assert refusal(casino, table=copy) == (422, "invalid_value")
    assert refusal(casino, table="carpet", private=True) == (422, "invalid_value")


def test_an_unrelated_table_with_a_copys_id_is_not_taken_for_it(casino):
    casino.table()
    casino.table(copies.private_id("main", "ann"), "red_carpet")
    assert refusal(casino, private=True) == (409, "table_exists")


BAD_URLS = [
    "javascript:alert(1)",
    "data:text/html,hello",
    "//casino.example",
    "/lobby",
    "https://",
    "https://casino.example@other.example/",
    "https://casino.example\\.other.example/",
    "https://casino.example:99999/",
    "https://[1.2]/",
    "https://casino.example/a b",
    "https://casino.example/\n",
    "https://cäsino.example/",
    "https://casino.example/" + "a" * 2000,
    7,
]
BAD_VALUES = {
    "return_url": BAD_URLS,
    "cashier_url": BAD_URLS,
    "locale": ["", "d", "de_DE", "de-x", "de-DE-DE", "<b>", "de\n"],
    "wallet_session": ["", "a\nb", "a" * 1025],
    "private": ["true", 1],
}


def test_a_bad_value_is_refused_by_name(casino):
    casino.table()
    for name, values in BAD_VALUES.items():
        for value in values:
            body = {"player": "ann", "table": "main", name: value}
            answer = casino.operator.send("POST", "/v1/launches", body)
            assert answer.status_code == 422, (name, value)
            assert {error["pointer"] for error in answer.json["errors"]} == {f"/{name}"}
    assert casino.operator.refused("GET", "/v1/players/ann") == (404, "player_not_found")


def test_sitting_down_with_no_chips_counts_as_having_sat_in_the_round(casino):
    casino.table()
    launch(casino, "ann")
    casino.player("bob")
    history = casino.house.history
    assert history.sat_in(history.round("main", 1), "ann")
    assert not history.sat_in(history.round("main", 1), "bob")
