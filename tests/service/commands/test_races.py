"""Commands that meet each other, a deadline, or the death of their process."""

import itertools

import pytest
from redis import ConnectionError

from tests.kit import Clock
from tests.service.commands.kit import at_once, elsewhere
from workers.consumers.timers import Timers


def events(casino, table="main"):
    return [e for u in casino.operator.items(f"/v1/tables/{table}/events") for e in u["events"]]


def test_of_a_buy_in_and_a_withdrawal_of_the_same_money_exactly_one_succeeds(casino):
    casino.table()
    operator = elsewhere(casino.operator)
    for id in ("ann", "bob", "cat", "dan", "eve"):
        player = casino.player(id, 100)
        withdrawal = {"reference": "out", "currency": "EUR", "amount": 100}
        bought, withdrawn = at_once(
            lambda p=player: p.send("POST", "/v1/tables/main/buy-ins", {"amount": 100}, key="in"),
            lambda p=id, w=withdrawal: operator.send("POST", f"/v1/players/{p}/withdrawals", w),
        )
        assert (bought.status_code, withdrawn.status_code) in [(200, 409), (409, 201)]
        assert player.wallet() == {"available": 0, "on_tables": 100 * (bought.status_code == 200)}


def test_a_deadline_fired_by_two_workers_while_the_player_answers_pays_once(casino):
    casino.table()
    ann, raced = casino.seated("ann"), 0
    workers = [casino.another_process().house for _ in range(2)]
    for worker in workers:
        worker.clock = worker.handler.clock = Clock(casino.clock.now + 15_000)
    while raced < 5:
        casino.clock.now += 20_000
        path = ann.actions_path()
        if ann.post(path, {"type": "bet", "amount": 10})["table"]["round"]["phase"] == "raising":
            raced, seen = raced + 1, len(events(casino))
            answer, *_ = at_once(
                lambda path=path: ann.send("POST", path, {"type": "raise", "amount": 10}),
                *(Timers(worker.handler, worker.process_metrics).step for worker in workers),
            )
            decision = {200: "bet.raised", 409: "bet.stood"}[answer.status_code]
            assert [event["type"] for event in events(casino)[seen:]] == [
                *(decision, "cards.dealt", "payout.made", "round.settled", "round.opened")
            ]


def test_a_void_that_meets_the_last_card_pays_or_refunds_but_never_both(casino):
    casino.table(dealing="croupier")
    ann, operator = casino.seated("ann"), elsewhere(casino.operator)
    for number in range(1, 6):
        ann.act("bet", amount=100)
        casino.deal("5c")
        path = f"/v1/tables/main/rounds/{number}"
        answers = at_once(
            lambda p=path: casino.croupier.send(
                "POST", f"{p}/cards", {"position": 2, "card": "6d"}
            ),
            lambda p=path: operator.send("POST", f"{p}/void", {"reason": "Recovery."}),
        )
        assert sorted(answer.status_code for answer in answers) == [200, 409]
        assert ann.view()["you"]["stack"] == 1000


@pytest.mark.parametrize("reached_redis", [False, True])
def test_a_void_cut_off_at_any_call_refunds_all_three_bets_or_none(casino, reached_redis):
    outcomes = set()
    for fatal in itertools.count():
        table = f"t{fatal}"
        casino.table(table, dealing="croupier")
        for id in ("ann", "bob", "cat"):
            casino.seated(id, 1000, table)
        for id in ("ann", "bob", "cat"):
            casino.player(id, 0).act("bet", table, amount=100)
        doomed = elsewhere(casino.operator)
        cut_off(doomed.casino.house.store.redis, fatal, reached_redis)
        answer = doomed.send("POST", f"/v1/tables/{table}/rounds/1/void", {"reason": "Misdeal."})
        view = casino.operator.view(table)
        outcomes.add((view["round"]["number"], *(seat["stack"] for seat in view["seats"])))
        if answer.status_code != 503:
            break
    assert outcomes == {(1, 900, 900, 900), (2, 1000, 1000, 1000)}


def cut_off(redis, fatal, reached_redis):
    """From one call on, the process is as good as dead."""
    execute, calls = redis.execute_command, itertools.count()

    def dying(*command, **options):
        number = next(calls)
        if number < fatal:
            return execute(*command, **options)
        if number == fatal and reached_redis:
            execute(*command, **options)
        raise ConnectionError

    redis.execute_command = dying


def test_a_driver_that_sends_every_append_twice_changes_nothing(casino, monkeypatch):
    append = casino.house.log.append
    monkeypatch.setattr(casino.house.log, "append", lambda r: [append(r), append(r)][1])
    casino.table(dealing="croupier")
    ann = casino.seated("ann")
    ann.act("bet", amount=100)
    assert ann.view()["version"] == 3
    assert ann.wallet() == {"available": 9000, "on_tables": 1000}


def test_a_stale_process_never_refuses_wrongly(casino):
    casino.table()
    ann = casino.player("ann", 10)
    stale = elsewhere(ann)
    stale.wallet()
    casino.deposit("ann", 990)
    assert stale.buy_in(1000)["table"]["you"]["stack"] == 1000


def test_a_new_process_can_cash_out_a_player_it_has_never_loaded(casino):
    casino.table()
    ann = casino.seated("ann")
    casino.another_process().wait(600_000)
    assert ann.wallet() == {"available": 10_000, "on_tables": 0}
