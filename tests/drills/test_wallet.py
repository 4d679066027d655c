"""A short run of the `wallet` scenario. `make drills` has every fault of it."""

from collections import Counter

from casino.player.transfer import Transfer
from service.operator_wallet import protocol
from tests.drills.drill import Plan, drill
from tests.drills.planted import WALLET_BUGS_CAUGHT_AS
from tests.drills.scenarios.wallet.server import UnreliableWallet
from tests.wallet import SECRET

SMALL = {"scenario": "wallet", "apis": 1, "workers": (("timers", "projector", "jobs"),)}


def test_the_wallets_books_match_the_log_through_faults_and_kills(tmp_path):
    faults = (
        "wallet hangs",
        "wallet fails after booking",
        "wallet books bets late",
        "wallet refuses wins",
        "API killed at debit answered",
        "worker killed at credit answered",
    )
    verdict = drill(Plan(1, 300, len(faults), only=faults, **SMALL), tmp_path)
    assert not verdict.findings, str(verdict)
    assert set(verdict.faults) == set(faults), str(verdict)
    for total in ("debits staked", "debits rolled back", "wins paid"):
        assert verdict.totals[total], str(verdict)


def test_bugs_planted_in_the_calls_to_the_wallet_are_each_found(tmp_path):
    bugs, only = tuple(WALLET_BUGS_CAUGHT_AS), ("wallet fails after booking",)
    verdict = drill(Plan(1, 250, 8, bugs=bugs, only=only, **SMALL), tmp_path)
    assert set(WALLET_BUGS_CAUGHT_AS.values()) <= set(verdict.codes), str(verdict)


def test_a_parked_win_that_was_booked_is_excused_only_if_each_parking_had_its_refusal():
    wallet = UnreliableWallet()
    win = Transfer(
        id="win",
        type="credit",
        table="main",
        game="red_dog",
        round=1,
        round_id="main/1/bet",
        currency="EUR",
        decimals=2,
        amount=200,
        finished=True,
    )

    def send():
        request = protocol.transfer_request("ann", win, None)
        signature = protocol.headers(request, SECRET)["X-REQUEST-SIGN"]
        return wallet.handle(request.route, request.body, signature)[0]

    wallet.ledger.to_refuse["win"] = 1
    assert (send(), wallet.paid_while_parked(["win"], Counter(win=1))) == (400, set())
    assert (send(), wallet.paid_while_parked(["win"], Counter(win=1))) == (200, {"win"})
    assert wallet.paid_while_parked(["win"], Counter(win=2)) == set()
