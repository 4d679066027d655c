"""Play from the operator's wallet, against `beexar`'s side of the protocol."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from beexar import WalletError

from casino.refusals import Refusal
from events.append import OUTBOX
from service.commands import transfers
from service.commands.aggregate_types import PLAYERS
from service.commands.request import SYSTEM, Request
from service.commands.stakes import PlaceStake
from service.operator_wallet.outbox import Outbox
from service.projections.rebuild import rebuild
from service.settings import SetupError
from service.settings.wallet import WalletSettings
from tests.kit import Player
from tests.running import eventually
from tests.service.commands.kit import lose
from tests.service.operator_wallet.kit import (
    casino,
    open_table,
    running_outbox,
    seated,
    send_outbox,
    wallet,
)

__all__ = ["casino", "wallet"]


@pytest.fixture
def ann(casino, wallet):
    """She sits beside Bob, who does not bet, so betting stays open."""
    open_table(casino, dealing="croupier")
    ann = seated(casino, wallet, "ann")
    seated(casino, wallet, "bob")
    return ann


def refused(player, type, key=None, **values):
    return player.refused("POST", player.actions_path(), {"type": type, **values}, key=key)


def close_betting(casino):
    casino.wait(15_000)


def settled(casino, wallet):
    """Every call so far, once nothing is pending and every round is closed."""
    assert send_outbox(casino)
    assert casino.house.log.due_between(OUTBOX, 0, 2**52, 1) == []
    assert wallet.ledger.open_rounds == set()
    return wallet.ledger.calls


def stake_of(player):
    return sum(bet["amount"] for bet in player.view()["round"]["bets"])


@pytest.mark.parametrize(
    ("game", "settings", "rounds"),
    [("red_dog", {"min_bet": 100}, 20), ("red_carpet", {"target_score": 1, "rake_bps": 500}, 2)],
)
def test_the_wallets_balances_are_the_rounds_results(casino, wallet, game, settings, rounds):
    open_table(casino, game=game, **settings)
    players = [seated(casino, wallet, id, 100_000) for id in ("ann", "bob", "cyd")]
    with running_outbox(casino):
        casino.play(players, rounds=rounds)
        shown = {each.id: each.get("/v1/tables/main/balance")["balance"] for each in players}
    due = Counter(dict.fromkeys(shown, 10_000_000))
    for round in casino.operator.items("/v1/tables/main/rounds"):
        due.update({each["player"]: each["returned"] - each["staked"] for each in round["results"]})
    assert shown == dict(due) == {id: wallet.ledger.cents(id) for id in shown}
    assert set(shown.values()) != {10_000_000}
    assert casino.operator.items("/v1/tables/main/ledger")[-1]["house"] == 30_000_000 - due.total()
    settled(casino, wallet)


@pytest.mark.parametrize(
    ("cards", "closing"),
    [("5c 6d", ("win", 100)), ("5c 9d 7h", ("win", 450)), ("5c 9d 2h", ("finish", 0))],
)
def test_a_push_and_a_win_are_credited_and_a_loss_is_finished(casino, wallet, ann, cards, closing):
    ann.act("bet", amount=100)
    close_betting(casino)
    casino.deal(cards[:5])
    if raised := cards[5:]:
        ann.act("raise", amount=50)
        casino.deal(raised)
    assert settled(casino, wallet) == [("bet", 100), *[("bet", 50)] * bool(raised), closing]


def test_a_bet_can_be_raised_repeated_lowered_and_withdrawn(casino, wallet, ann):
    for amount in (100, 250, 250, 40):
        ann.act("bet", amount=amount)
        send_outbox(casino)
        assert wallet.ledger.cents("ann") == 10_000 - amount == 10_000 - stake_of(ann)
    ann.act("withdraw")
    rollbacks = [("rollback", amount) for amount in (100, 150, 40)]
    assert settled(casino, wallet) == [("bet", 100), ("bet", 150), ("bet", 40), *rollbacks]


@pytest.mark.parametrize("how", ["void", "cash out", "exclude", "pause"])
def test_a_stake_that_is_not_played_is_rolled_back(casino, wallet, ann, how):
    ann.act("bet", amount=100)
    operator = casino.operator
    {
        "void": lambda: operator.post("/v1/tables/main/rounds/1/void", {"reason": "A slip."}),
        "cash out": ann.cash_out,
        "exclude": lambda: ann.post("/v1/players/ann/exclusions", {"days": 1}),
        "pause": lambda: operator.patch("/v1/tables/main", {"status": "paused"}),
    }[how]()
    assert settled(casino, wallet) == [("bet", 100), ("rollback", 100)]


def test_a_refused_debit_is_a_409_that_needs_no_rollback(casino, wallet, ann):
    assert refused(ann, "bet", amount=10_001) == (409, "insufficient_funds")
    wallet.ledger.refusing["bet"] = WalletError.invalid_player()
    assert refused(ann, "bet", amount=100) == (409, "wallet_declined")
    assert (stake_of(ann), settled(casino, wallet)) == (0, [])


@pytest.mark.parametrize("booked", [False, True])
@pytest.mark.parametrize(
    "response",
    [
        None,
        (500, b"Oops"),
        (200, b"<html>"),
        (200, b'{"balance": "1"}'),
        (400, b"{}"),
        (200, b" " * 70_000),
    ],
    ids=["hang-up", "500", "html", "unconfirmed", "no code", "too long"],
)
def test_an_unknown_outcome_costs_the_bet_and_never_money(casino, wallet, ann, booked, response):
    wallet.around = lambda route, handle: (booked and handle(), response)[1]
    assert refused(ann, "bet", amount=100) == (409, "wallet_unavailable")
    assert not send_outbox(casino)
    wallet.around = lambda route, handle: handle()
    assert settled(casino, wallet)[-1] == ("rollback", 100 * booked)
    assert (stake_of(ann), wallet.ledger.cents("ann")) == (0, 10_000)


def test_a_bet_that_the_wallet_meets_after_its_rollback_is_refused_there(casino, wallet, ann):
    process, late = casino.another_process(REDFELT_WALLET_TIMEOUT_MS="50"), []
    release = threading.Event()
    wallet.around = lambda route, handle: (release.wait(30), late.append(handle()))[1]
    assert refused(Player(process, ann.token, "ann"), "bet", amount=100)[1] == "wallet_unavailable"
    wallet.around = lambda route, handle: handle()
    settled(casino, wallet)
    release.set()
    assert (eventually(lambda: late)[0][0], wallet.ledger.cents("ann")) == (400, 10_000)


@pytest.mark.parametrize("refusal", [None, WalletError.game_forbidden()])
def test_a_bet_that_we_gave_up_is_not_reported_as_declined(casino, wallet, ann, refusal):
    def give_up_first(route, handle):
        wallet.around = lambda route, handle: handle()
        casino.clock.now += 8000
        if refusal:
            wallet.ledger.refusing["bet"] = refusal
            response = handle()
        send_outbox(casino)
        return response if refusal else handle()

    wallet.around = give_up_first
    assert refused(ann, "bet", amount=100) == (409, "wallet_unavailable")
    [kept] = casino.support.items("/v1/tables/main/rounds/1/refusals")
    assert kept["wallet"]["detail"] == ("game_forbidden" if refusal else "already_rolled_back")
    assert (stake_of(ann), wallet.ledger.cents("ann")) == (0, 10_000)


def test_a_raise_that_is_confirmed_after_the_deadline_is_rolled_back_first(casino, wallet):
    open_table(casino, dealing="croupier")
    ann = seated(casino, wallet, "ann")
    ann.act("bet", amount=100)
    casino.deal("5c 9d")

    def slowly(route, handle):
        wallet.around = lambda route, handle: handle()
        response = handle()
        casino.wait(15_000)
        casino.deal("7h")
        send_outbox(casino)
        return response

    wallet.around = slowly
    body = {"type": "raise", "amount": 50}
    assert ann.refused("POST", "/v1/tables/main/rounds/1/actions", body) == (409, "round_over")
    assert settled(casino, wallet) == [("bet", 100), ("bet", 50), ("rollback", 50), ("win", 300)]


def test_the_debit_of_a_process_that_died_is_rolled_back(casino, wallet, ann, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(PlaceStake, "__call__", lambda *_: 1 / 0)
        assert refused(ann, "bet", amount=100) == (500, "internal_error")
    send_outbox(casino)
    assert wallet.ledger.cents("ann") == 9900
    casino.clock.now += 8000
    assert settled(casino, wallet) == [("bet", 100), ("rollback", 100)]


def test_a_repeated_request_is_debited_once_even_while_the_first_is_under_way(casino, wallet, ann):
    ann.ok("PUT", "/v1/players/ann/limits", {"currency": "EUR", "daily": 150})
    path, bet = ann.actions_path(), {"type": "bet", "amount": 100}
    twin, repeats = Player(casino.another_process(), ann.token, "ann"), []
    with ThreadPoolExecutor() as threads:

        def repeat_meanwhile(route, handle):
            repeats.append(threads.submit(twin.post, path, bet, key="once"))
            return handle()

        wallet.around = repeat_meanwhile
        first = ann.post(path, bet, key="once")
    assert [first] == [each.result() for each in repeats] == [ann.post(path, bet, key="once")]
    assert wallet.ledger.calls == [("bet", 100)]


def test_a_refusal_is_repeated_too(casino, wallet, ann):
    assert refused(ann, "bet", "once", amount=20_000) == (409, "insufficient_funds")
    wallet.ledger.balances["ann"] = 1000
    assert refused(ann, "bet", "once", amount=20_000) == (409, "insufficient_funds")


def test_a_slow_wallet_holds_up_nobody_else_at_the_table(casino, wallet, ann):
    cyd = seated(casino, wallet, "cyd")

    def meanwhile(route, handle):
        wallet.around = lambda route, handle: handle()
        cyd.act("bet", amount=7)
        return handle()

    wallet.around = meanwhile
    ann.act("bet", amount=100)
    assert wallet.ledger.calls == [("bet", 7), ("bet", 100)]


def test_no_debit_goes_before_what_the_player_is_owed(casino, wallet, ann):
    ann.act("bet", amount=100)
    ann.act("withdraw")
    hurried = Player(casino.another_process(REDFELT_WALLET_TIMEOUT_MS="20"), ann.token, "ann")
    assert refused(hurried, "bet", amount=100) == (409, "wallet_unavailable")
    assert hurried.refused("GET", "/v1/tables/main/balance") == (409, "wallet_unavailable")
    with running_outbox(casino):
        ann.act("bet", amount=10_000)
    assert wallet.ledger.calls == [("bet", 100), ("rollback", 100), ("bet", 10_000)]


def test_a_refused_win_is_parked_blocks_nothing_and_is_paid_once_when_retried(casino, wallet, ann):
    ann.act("bet", amount=100)
    close_betting(casino)
    wallet.ledger.refusing["win"] = WalletError.invalid_player()
    casino.deal("5c 6d")
    assert send_outbox(casino)
    ann.act("bet", amount=10)
    ann.act("withdraw")
    handler = casino.house.handler
    parked = next(iter(handler.current(PLAYERS, "ann").state.transfers.values()))
    assert (parked.parked, parked.transfer.amount) == (True, 100)
    send_outbox(casino)
    wallet.ledger.refusing.clear()
    transfers.retry(handler, Request(SYSTEM), "ann", parked.transfer.id)
    assert settled(casino, wallet) == [("bet", 100), ("bet", 10), ("rollback", 10), ("win", 100)]


def test_loss_limits_count_stakes_and_losses_before_each_debit(casino, wallet):
    open_table(casino, dealing="croupier")
    open_table(casino, "side", dealing="croupier")
    ann = seated(casino, wallet, "ann")
    ann.post("/v1/tables/side/seats", {})
    ann.ok("PUT", "/v1/players/ann/limits", {"currency": "EUR", "daily": 500})
    lose(casino, ann, 200)
    send_outbox(casino)
    ann.act("bet", "side", amount=200)
    assert refused(ann, "bet", amount=101) == (409, "loss_limit_reached")
    ann.act("bet", amount=100)
    assert wallet.ledger.cents("ann") == 9500


def test_an_excluded_player_gets_no_seat_and_nobody_buys_in(casino, wallet, ann):
    buy_in = ann.refused("POST", "/v1/tables/main/buy-ins", {"amount": 1}, key="k")
    assert buy_in == (409, "no_buy_in")
    ann.post("/v1/players/ann/exclusions", {"days": 1})
    assert ann.refused("POST", "/v1/tables/main/seats", {}) == (409, "self_excluded")


def test_an_award_is_credited_to_the_operators_wallet(casino, wallet, ann):
    ann.act("bet", amount=100)
    close_betting(casino)
    casino.deal("5c 6d")
    id = ann.post("/v1/tables/main/rounds/1/disputes", {"complaint": "A card fell."})["id"]
    verdict = {"outcome": "upheld", "reason": "It did.", "award": 250}
    casino.operator.post(f"/v1/disputes/{id}/resolution", verdict)
    assert settled(casino, wallet) == [("bet", 100), ("win", 100), ("win", 250)]
    assert ann.wallet() == {"available": 0, "on_tables": 0}


def test_a_parked_rollback_is_not_sent_to_a_round_that_has_closed(casino, wallet, ann):
    ann.act("bet", amount=100)
    wallet.around = lambda route, handle: None
    refused(ann, "bet", amount=150)
    wallet.around = lambda route, handle: handle()
    wallet.ledger.refusing["rollback"] = WalletError.invalid_player()
    close_betting(casino)
    casino.deal("5c 6d")
    send_outbox(casino)
    handler = casino.house.handler
    (id,) = handler.current(PLAYERS, "ann").state.transfers
    with pytest.raises(Refusal, match="Settle it instead"):
        transfers.retry(handler, Request(SYSTEM), "ann", id)
    transfers.settle(handler, Request(SYSTEM), "ann", id, "The wallet never had the bet.")
    assert handler.current(PLAYERS, "ann").state.transfers == {}


def test_a_transfer_that_a_fast_clock_put_off_is_sent_when_the_clock_is_right(casino, wallet, ann):
    ann.act("bet", amount=100)
    ann.act("withdraw")
    house = casino.house
    house.log.reschedule(OUTBOX, "player/ann", casino.clock.now + 86_400_000)
    with closing(Outbox(house.handler, house.wallet)) as outbox:
        outbox.bring_forward()
    assert settled(casino, wallet) == [("bet", 100), ("rollback", 100)]


def test_a_rebuild_restores_the_outbox(casino, wallet, ann):
    ann.act("bet", amount=100)
    ann.act("withdraw")
    casino.house.store.call("UNLINK", casino.house.store.key(OUTBOX))
    rebuild(casino.house.handler)
    assert settled(casino, wallet) == [("bet", 100), ("rollback", 100)]


def test_a_table_cannot_use_a_wallet_that_is_not_set_up(casino):
    process = casino.another_process(REDFELT_WALLET_URL="")
    body = {"id": "main", "game": "red_dog", "currency": "EUR", "wallet": "operator"}
    assert process.operator.refused("POST", "/v1/tables", body) == (422, "invalid_value")


@pytest.mark.parametrize(
    "url", ["http://wallet.test/\n", "http://wallet..test", "http://:pw@wallet.test", "http://w/#"]
)
def test_a_wallet_url_that_cannot_be_called_is_refused_at_the_start(url):
    with pytest.raises(SetupError, match="REDFELT_WALLET_URL is not usable"):
        WalletSettings(wallet_url=url, wallet_secret="a secret").check()
