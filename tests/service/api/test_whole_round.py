"""The main job, from deposit to withdrawal."""

import pytest


def test_a_raised_win_reaches_the_wallet_and_both_ledgers(casino):
    casino.table(dealing="croupier")
    ann = casino.seated("ann", 1000)
    ann.act("bet", amount=100)
    casino.deal("4h Qs")
    ann.act("raise", amount=100)
    assert ann.wallet() == {"available": 9000, "on_tables": 1000}
    record = casino.deal("9c")["table"]["last_round"]
    ann.cash_out()

    assert record["results"] == [
        {"seat": 1, "outcome": "win", "bet": 100, "raised": 100, "staked": 200, "returned": 400}
    ]
    assert ann.wallet() == {"available": 10_200, "on_tables": 0}
    assert [
        (e["type"], e["amount"], e["balance"]) for e in ann.items("/v1/players/ann/ledger")
    ] == [
        ("wallet.deposited", 10_000, 10_000),
        ("seat.bought_in", 1000, 10_000),
        ("bet.placed", 100, 10_000),
        ("bet.raised", 100, 10_000),
        ("payout.made", 200, 10_000),
        ("payout.made", 200, 10_200),
        ("seat.cashed_out", 1200, 10_200),
    ]
    last = casino.auditor.items("/v1/tables/main/ledger")[-1]
    assert (last["on_table"], last["house"]) == (0, -200)


@pytest.mark.parametrize("game", ["red_dog", "red_carpet"])
def test_a_replay_ends_with_the_rounds_own_record(casino, game):
    casino.table(game=game)
    players = [casino.seated("ann"), casino.seated("bob")]
    record = casino.play(players)
    casino.play(players)

    steps = players[0].items("/v1/tables/main/rounds/1/replay")

    assert steps[0]["events"][0]["type"] == "round.opened"
    assert steps[-1]["events"][-1]["type"] == "round.settled"
    assert steps[-1]["table"]["last_round"] == record
    assert players[0].items("/v1/tables/main/rounds")[-1] == record
    assert casino.cli("rebuild").exit_code == 0
