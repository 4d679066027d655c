"""Pages, times and filters."""

import pytest

LEDGER = "/v1/players/ann/ledger"


def test_every_list_is_the_same_whatever_the_page_size(casino):
    for id in ("main", "side", "back"):
        casino.table(id)
    casino.play([casino.seated("ann")], rounds=5)
    paths = [
        f"/v1/tables/main/{more}" for more in ("events", "ledger", "rounds", "rounds/1/replay")
    ]
    for path in [*paths, "/v1/tables", "/v1/games", LEDGER, "/v1/players/ann/rounds"]:
        whole = casino.auditor.get(path)
        assert (whole["next"], len(whole["items"]) > 1) == (None, True)
        assert [casino.auditor.items(path, limit=n) for n in (1, 2)] == [whole["items"]] * 2


@pytest.mark.parametrize(
    ("query", "amounts"),
    [
        ({"from": "2026-01-05T20:15:02Z", "to": "2026-01-05T20:15:04Z"}, [2, 3]),
        ({"from": "2026-01-05T21:15:03+01:00", "order": "newest"}, [4, 3]),
        ({"from": "2026-01-05T21:15:03 01:00"}, [3, 4]),
        ({"to": "2026-01-05t20:15:02.0001z"}, [1, 2]),
        ({"from": "0001-01-01T00:00:00+23:00", "to": "9999-12-31T23:59:59-23:00"}, [1, 2, 3, 4]),
    ],
)
def test_from_is_included_and_to_is_not(casino, query, amounts):
    for amount in (1, 2, 3, 4):
        casino.clock.now += 1000
        casino.deposit("ann", amount)
    assert [e["amount"] for e in casino.support.items(LEDGER, limit=1, **query)] == amounts


def test_a_bad_query_is_pointed_at(casino):
    backwards = "to=2026-01-01T00:00:00Z&from=2026-01-02T00:00:00Z"
    queries = ["limit=0", "limit=501", "limit=1&limit=2", "cursor=x", "cursor=%D9%A1", "colour=red"]
    for query in [*queries, "from=2026-01-05", "to=2026-02-30T00:00:00Z", backwards]:
        (error,) = casino.support.send("GET", f"{LEDGER}?{query}").json["errors"]
        assert (error["in"], error["pointer"]) == ("query", "/" + query.partition("=")[0])


def test_the_lobby_is_filtered_across_pages(casino):
    for id, game in enumerate(["red_dog", "red_carpet"] * 3):
        casino.table(str(id), game)
    casino.operator.patch("/v1/tables/3", {"status": "paused"})
    found = casino.croupier.items("/v1/tables", game="red_carpet", status="open", limit=1)
    assert [table["id"] for table in found] == ["1", "5"]


def test_an_old_version_is_the_view_as_it_was(casino):
    casino.table()
    ann = casino.player("ann")
    views = [ann.buy_in(1)["table"] for _ in range(70)]
    ann.get("/v1/tables")  # which projects the state kept at version 64
    assert [ann.get("/v1/tables/main", version=v["version"]) for v in views[60:]] == views[60:]
    assert ann.refused("GET", "/v1/tables/main?version=72") == (404, "version_not_found")
