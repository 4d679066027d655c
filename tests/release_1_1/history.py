"""Two days in a casino that uses everything that Redfelt 1.1.0 can store. Only `make` runs it."""

import threading
from contextlib import suppress
from types import SimpleNamespace
from unittest import mock

from beexar import WalletError

from casino.times import DAY_MS, timestamp
from service.reports import generation
from tests.format_1.make import keep_the_books, make_reports, play_red_carpet, play_red_dog
from tests.service.clock.test_recovery import run_in_the_future
from tests.service.closes.kit import close, close_ended_days, recheck
from tests.service.launches.kit import launch, run_follower, with_chips
from tests.service.operator_wallet.kit import open_table, seated, send_outbox
from tests.service.reports.kit import ask, made
from tests.service.storage.kit import succeed
from tests.service.webhooks.test_delivery import Hook
from tests.wallet import served_wallet

WIDE_ID = "auth0|dee:1"


def replace_the_master_key(casino):
    leaked = casino.house.keyring.current_id
    succeed(casino.environ, "secrets", "rotate", "--wait", 0)
    succeed(casino.environ, "tlog", "replace-key")
    casino.wait(1000)
    now = timestamp(casino.clock.now)
    succeed(casino.environ, "secrets", "retire", leaked, "--at", now, "--wait", 0)
    casino.house.keyring.reload()


def correct_a_wrong_clock(casino):
    casino.table("early")
    casino.seated("fay", table="early")
    run_in_the_future(casino, DAY_MS // 2)
    succeed(casino.environ, "recover", "--clock", "--reason", "A flat battery.")


def play_at_copies(casino):
    """The original has one seat, so the second launch opens a shared copy."""
    settings = {"seats": 1, "min_round_ms": 1000}
    table = {"id": "solo", "game": "red_dog", "currency": "EUR", "name": "Tête-à-tête"}
    casino.operator.post("/v1/tables", table | {"settings": settings})
    launch(casino, "gus", "solo")
    shared, private = (
        with_chips(casino, "hal", "solo"),
        with_chips(casino, "ivy", "solo", private=True),
    )
    for player in (shared, private):
        casino.play([player], player.table)
    private.ok("DELETE", "/v1/me/session")
    casino.operator.patch("/v1/tables/solo", {"status": "closed"})
    run_follower(casino)
    casino.deposit(WIDE_ID, 500, reference="INV 2026/0042")


def abandon_a_match(casino):
    """No one hand reaches this target, so a hand is scheduled whatever the cards."""
    casino.table("abandoned", "red_carpet", target_score=250)
    players = [casino.seated(id, table="abandoned") for id in ("pat", "ray")]
    for player in players:
        player.act("bet", "abandoned", amount=100)
    for player in players:
        player.cash_out("abandoned")
    casino.wait(15_000)


def win(casino, player, table):
    player.act("bet", table, amount=100)
    casino.deal("4h Qs", table)
    player.act("stand", table)
    casino.deal("9c", table)


def park_a_win(casino, wallet, player):
    """Gives the path of the transfer."""
    wallet.ledger.refusing["win"] = WalletError.player_disabled()
    win(casino, player, "seamless")
    send_outbox(casino)
    del wallet.ledger.refusing["win"]
    newest = casino.operator.items("/v1/transfers", status="parked")[0]
    return f"/v1/players/{player.id}/transfers/{newest['id']}"


def play_from_the_operators_wallet(casino, wallet):
    """Every kind of transfer, and every way for one to end."""
    open_table(casino, "seamless", dealing="croupier", idle_ms=DAY_MS)
    wallet.ledger.balances["jo"] = 100
    jo = launch(casino, "jo", "seamless", wallet_session="jo's session")
    win(casino, jo, "seamless")
    send_outbox(casino)
    jo.act("bet", "seamless", amount=100)
    casino.deal("5c 6d", "seamless")
    send_outbox(casino)
    casino.operator.post(f"{park_a_win(casino, wallet, jo)}/retries")
    send_outbox(casino)
    casino.operator.post(f"{park_a_win(casino, wallet, jo)}/settlements", {"reason": "By bank."})
    jo.act("bet", "seamless", amount=100)
    casino.deal("4h Qs", "seamless")
    jo.act("stand", "seamless")
    casino.deal("2c", "seamless")
    send_outbox(casino)
    wallet.around = lambda route, handle: (500, b"{}")
    jo.refused("POST", jo.actions_path("seamless"), {"type": "bet", "amount": 100})
    wallet.around = lambda route, handle: handle()
    id = jo.post("/v1/tables/seamless/rounds/5/disputes", {"complaint": "A nine."})["id"]
    upheld = {"outcome": "upheld", "reason": "It was.", "award": 200}
    casino.operator.post(f"/v1/disputes/{id}/resolution", upheld)
    send_outbox(casino)


def fail_a_new_kind_of_report(casino):
    house, doomed = casino.house, ask(casino, "bets")
    with mock.patch.object(generation, "_run", side_effect=KeyboardInterrupt):
        for _ in range(generation.MAX_ATTEMPTS + 1):
            with suppress(KeyboardInterrupt):
                parts = house.handler, house.projector, house.keyring
                generation.make(*parts, doomed, threading.Event())


def fail_to_deliver_a_message(casino):
    with served_wallet() as failing:  # any server that answers 500 would do
        failing.around = lambda route, handle: (500, b"")
        receiver = SimpleNamespace(url=failing.settings["REDFELT_WALLET_URL"])
        hook = Hook(casino, receiver, events=["round.settled", "wallet.deposited"])
        casino.operator.post(f"{hook.path}/resumptions")
        casino.deposit("nia", 1)
        hook.deliver()


def the_first_day(casino, wallet):
    ann, bob = casino.player("ann", name="Ånn"), casino.player("bob")
    replace_the_master_key(casino)
    correct_a_wrong_clock(casino)
    casino.house.recovery.report_loss("A disk was put back.")
    play_red_dog(casino, ann, bob)
    play_at_copies(casino)
    play_from_the_operators_wallet(casino, wallet)
    play_red_carpet(casino, ann, bob)
    abandon_a_match(casino)
    keep_the_books(casino, ann, bob)
    casino.croupier = casino.staff("croupier")  # the first one's key was revoked
    for table in ("main", "dealt", "carpet", "abandoned", "early"):
        casino.operator.patch(f"/v1/tables/{table}", {"status": "closed"})
    casino.wait(DAY_MS)
    close_ended_days(casino)
    make_reports(casino)
    for kind in ("revenue", "bets", "player_statement", "significant_events", "payout_audit"):
        made(casino, kind)
    fail_a_new_kind_of_report(casino)


def the_second_day(casino, wallet):
    """Leaves a parked win, a pending win and an open round of each game. Gives their players."""
    casino.operator.post("/v1/closes")
    close(casino)
    recheck(casino)
    kim = seated(casino, wallet, "kim", table="seamless")
    park_a_win(casino, wallet, kim)
    win(casino, kim, "seamless")
    casino.table("open", deal_when_all_bet=False)
    cy = casino.seated("cy", table="open")
    cy.act("bet", "open", amount=100)
    open_table(casino, "match", "red_carpet", target_score=1)
    rivals = [seated(casino, wallet, id, table="match") for id in ("lu", "mo")]
    for player in rivals:
        player.act("bet", "match", amount=100)
    fail_to_deliver_a_message(casino)
    return [kim, cy, *rivals]
