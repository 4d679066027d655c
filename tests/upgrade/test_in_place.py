"""A casino that real 1.0.0 processes ran is stopped mid-round, and upgraded as the runbook says.

The tests share that casino. None depends on what another does to it.
"""

import itertools
import json
import random
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from casino.times import timestamp
from service.clock.sources import wall_clock
from service.demo.bots import choose
from service.projections.states import STATE_EVERY
from service.settings.store import StoreSettings
from service.storage.private_redis import PrivateRedis
from tests.kit import Client, Player
from tests.running import REDFELT, Up, eventually
from tests.served import Served
from tests.service.launches.kit import launch
from tests.service.storage.kit import succeed
from tests.upgrade.kit import assert_included, check_out_1_0_0, finished_report

PATIENT = dict.fromkeys(("betting_ms", "betting_wait_ms", "decision_ms"), 600_000)
HISTORY = ("/v1/tables/dealt/rounds", "/v1/tables/dealt/ledger", "/v1/players/cy/ledger")


def run_1_0_0(up, *words):
    command = [*REDFELT, *map(str, words)]
    done = subprocess.run(command, env=up.environ, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def play_until(players, table, is_far_enough):
    rng = random.Random(1)
    for player in itertools.islice(itertools.cycle(players), 5000):
        view = player.view(table)
        if is_far_enough(view["round"]):
            return view
        if action := choose(view, rng):
            player.post(player.actions_path(table), action)
    raise AssertionError("The bots did not finish.")


def play_and_archive(casino):
    """Cy loses 100 in `dealt/1`. Ann and Bob play both games."""
    casino.table(**PATIENT)
    casino.table("dealt", dealing="croupier", dealing_ms=600_000, **PATIENT)
    casino.table("salon", "red_carpet", target_score=1, result_ms=0, **PATIENT)
    key = run_1_0_0(casino.up, "keys", "create", "--role", "croupier", "--name", "Dee")
    casino.croupier = Client(casino, key.strip())
    players = {id: casino.player(id, funds=0) for id in ("ann", "bob", "cy")}
    for id in players:
        casino.deposit(id, 10_000, reference=f"psp-{id}")
    ann, bob, cy = players.values()
    for _ in range(STATE_EVERY):  # so that the read models keep a past state of the table
        cy.buy_in(100, "dealt")
    cy.act("bet", "dealt", amount=100)
    casino.deal("4h Qs", "dealt")
    cy.act("stand", "dealt")
    casino.deal("2c", "dealt")
    for table in ("main", "salon"):
        ann.buy_in(2000, table)
        bob.buy_in(2000, table)
        play_until([ann, bob], table, lambda round: round["number"] == 2)
    report = finished_report(casino, "ledger")
    run_1_0_0(casino.up, "archive", "--older-than", 0)
    return players, report


def run_the_old_casino(casino):
    """Leaves a round of each game open, with cards dealt. Gives what its users saw and kept."""
    players, report = play_and_archive(casino)
    both = [players["ann"], players["bob"]]
    play_until(both, "main", lambda round: round["phase"] == "raising")
    play_until(both, "salon", lambda round: round.get("turn"))
    return SimpleNamespace(
        players=players,
        report=report,
        open={table: both[0].view(table)["round"] for table in ("main", "salon")},
        history={path: casino.operator.get(path) for path in HISTORY},
        keys=casino.anyone.get("/.well-known/jwks.json"),
        checkpoint=casino.operator.post("/v1/checkpoints"),
        stopped_at=timestamp(wall_clock()),
    )


def upgrade(casino, settings):
    """Steps 4 to 6 of "Upgrading" in docs/operating.md."""
    succeed(settings, "rebuild")
    assert "No findings." in succeed(settings, "audit")

    def tree_has_caught_up():
        metrics = casino.operator.send("GET", "/metrics").text
        return "redfelt_tlog_lag_seconds 0.0\n" in metrics

    eventually(tree_has_caught_up)


@pytest.fixture(scope="module")
def casino(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrade")
    source, settings = check_out_1_0_0(folder / "1.0.0"), {"REDFELT_DATA_DIR": str(folder / "data")}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        with Up(folder / "data", **settings, PYTHONPATH=str(source)) as old_up:
            old = run_the_old_casino(Served(old_up))
            run_1_0_0(old_up, "backup", folder / "before.backup")
            shutil.copy(folder / "data" / "secrets.json", folder)
            assert old_up.stop() == 0
        assert list((folder / "data" / "archive").rglob("log/*.gz"))
        with Up(folder / "data", **settings) as up:
            casino = Served(up)
            upgrade(casino, settings)
            old.up, old.backup = old_up, folder / "before.backup"
            casino.old, casino.environ, casino.folder = old, settings, folder
            casino.players = {id: Player(casino, it.token, id) for id, it in old.players.items()}
            yield casino


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(json.dumps(content))
        return tmp_path / name

    return save


def verdict(casino, saved, *words):
    """With no casino, and only the public keys that were kept from 1.0.0."""
    keys = saved("keys.json", casino.old.keys)
    return json.loads(succeed({}, "verify", *words, "--keys", keys, "--json"))


def old_period(casino):
    return {"to": casino.old.stopped_at}


def test_its_history_and_reports_read_as_they_did(casino):
    for path, then in casino.old.history.items():
        assert_included(then, casino.operator.get(path))
    assert_included(
        casino.old.report, casino.operator.get(f"/v1/reports/{casino.old.report['id']}")
    )


@pytest.mark.parametrize("table", ["main", "salon"])
def test_an_open_round_goes_on_where_it_was_and_the_next_has_the_new_rules(casino, table):
    players, then = [casino.players["ann"], casino.players["bob"]], casino.old.open[table]
    assert_included(then, players[0].view(table)["round"])
    for number, rules_version in ((then["number"], 1), (then["number"] + 1, 2)):
        view = play_until(players, table, lambda round, number=number: round["number"] > number)
        ended = view["last_round"]
        assert (ended["status"], ended["rules_version"]) == ("settled", rules_version)
        assert casino.operator.get(f"/v1/tables/{table}/rounds/{number}/audit")["ok"]


@pytest.mark.parametrize("table", ["main", "salon"])
def test_an_archived_round_gets_a_receipt_that_proves_it_is_in_the_log(casino, saved, table):
    receipt = casino.players["ann"].get(f"/v1/tables/{table}/rounds/1/receipt")
    assert receipt["proof"]
    assert verdict(casino, saved, saved("receipt.json", receipt))["ok"]


def test_the_old_history_is_closed_and_audited_from_that_close(casino):
    position = casino.operator.post("/v1/closes")["position"]

    def made():
        return [it for it in casino.operator.items("/v1/closes") if it["position"] >= position]

    assert eventually(made)[0]["ok"]
    assert "No findings." in succeed(casino.environ, "audit", "--from", "latest")


def test_an_export_of_the_old_period_is_verified_offline(casino, saved, tmp_path):
    casino.deposit("dee", 1)  # shows that the log has passed the period
    succeed(casino.environ, "export", tmp_path / "export.gz", "--to", casino.old.stopped_at)
    found = verdict(casino, saved, tmp_path / "export.gz")
    assert (found["ok"], found["signer_confirmed"], found["from_position"]) == (True, True, 0)
    assert found["rounds"] >= 3


def test_a_checkpoint_that_1_0_0_signed_still_matches(casino, saved):
    kept = "--checkpoint", saved("checkpoint.json", casino.old.checkpoint)
    told = succeed(casino.environ, "audit", *kept, "--keys", saved("keys.json", casino.old.keys))
    assert "No findings." in told


def test_the_new_reports_cover_the_old_rounds(casino):
    def result(kind, **body):
        report = finished_report(casino, kind, **old_period(casino), **body)
        assert report["ok"], report
        return report["result"]

    (revenue,) = result("revenue", table="dealt")["currencies"]
    assert (revenue["staked"], revenue["gross_gaming_revenue"]) == (100, 100)
    assert {"dealt/1", "main/1", "salon/1"} <= {bet["round"] for bet in result("bets")["bets"]}
    statement = result("player_statement", player="cy")
    assert [bet["round"] for bet in statement["bets"]] == ["dealt/1"]
    assert statement["transactions"][0]["reference"] == "psp-cy"


def test_the_running_revenue_counts_the_old_rounds(casino):
    (reported,) = finished_report(casino, "revenue")["result"]["currencies"]
    (running,) = casino.operator.get("/v1/revenue")["currencies"]
    assert sum(day["staked"] for day in running["days"]) == reported["staked"]


def test_the_feeds_begin_with_the_first_commit(casino):
    positions = [commit["position"] for commit in casino.operator.items("/v1/events")]
    assert positions == list(range(1, len(positions) + 1))
    assert len(positions) > casino.old.checkpoint["position"]
    assert [it["id"] for it in casino.operator.items("/v1/players")][:3] == ["ann", "bob", "cy"]


def test_the_lobby_filters_the_old_tables(casino):
    def listed(**filters):
        return {table["id"] for table in casino.players["cy"].items("/v1/tables", **filters)}

    assert listed(game="red_dog") == {"main", "dealt"}
    assert listed(game="red_carpet", status="open") == {"salon"}


def test_an_old_player_is_launched_at_a_private_copy_of_an_old_table(casino):
    bob = launch(casino, "bob", private=True)
    bob.buy_in(500, bob.table)
    view = play_until([bob], bob.table, lambda round: round["number"] == 2)
    assert (view["copy_of"], view["last_round"]["status"]) == ("main", "settled")


def test_staff_and_players_see_what_was_done_before(casino):
    (action,) = casino.operator.items("/v1/staff-actions", table="salon")
    assert action["events"][0]["type"] == "table.created"
    assert "Dee" in [key["name"] for key in casino.operator.items("/v1/keys")]
    cy = casino.players["cy"]
    (round,) = cy.items("/v1/players/cy/rounds")
    assert (round["cards"], round["result"]["outcome"]) == (["4h", "Qs", "2c"], "loss")
    assert cy.get("/v1/me/session")["results"]["EUR"]["net"] == -100


def test_an_archived_round_is_disputed_and_corrected(casino, saved):
    round, cy = "/v1/tables/dealt/rounds/1", casino.players["cy"]

    def owed():
        return casino.operator.get(f"{round}/corrections", cards="4h,Qs,9d")["seats"][0]["amount"]

    before, amount = cy.wallet()["available"], owed()
    id = cy.post(f"{round}/disputes", {"complaint": "It was a nine."})["id"]
    upheld = {"outcome": "upheld", "reason": "It was.", "award": amount}
    casino.operator.post(f"/v1/disputes/{id}/resolution", upheld)
    assert (amount, owed(), cy.wallet()["available"] - before) == (200, 0, 200)
    evidence = saved("evidence.json", casino.operator.get(f"{round}/evidence"))
    assert verdict(casino, saved, evidence)["ok"]


def test_old_payments_are_reconciled(casino, tmp_path):
    rows = [f"psp-{id},{id},deposit,EUR,100.00" for id in casino.players]
    (file := tmp_path / "paid.csv").write_text(
        "\n".join(["reference,player,type,currency,amount", *rows])
    )
    told = succeed(casino.environ, "reconcile", file, "--to", casino.old.stopped_at, "--json")
    assert json.loads(told)["matched"] == 3


def test_an_old_reference_is_not_booked_again_once_the_archive_has_taken_it(casino):
    succeed(casino.environ, "archive", "--older-than", 0)
    before = casino.players["ann"].wallet()
    casino.deposit("ann", 10_000, reference="psp-ann")
    assert casino.players["ann"].wallet() == before
    assert "No findings." in succeed(casino.environ, "audit")


def new_folder(casino, tmp_path):
    """A data folder with only the secrets that were copied before the upgrade."""
    (folder := tmp_path / "data").mkdir(mode=0o700)
    shutil.copy(casino.folder / "secrets.json", folder)
    return folder


def test_the_backup_of_1_0_0_and_an_incremental_one_are_restored_together(casino, tmp_path):
    casino.deposit("eve", 1)
    succeed(casino.environ, "backup", tmp_path / "since.backup", "--since", casino.old.backup)
    folder = new_folder(casino, tmp_path)
    with PrivateRedis(StoreSettings(data_dir=str(folder))).running():
        copy = {"REDFELT_DATA_DIR": str(folder)}
        succeed(copy, "restore", casino.old.backup, tmp_path / "since.backup")
        audit = json.loads(succeed(copy, "audit", "--json"))
    assert audit["findings"] == []
    assert audit["commits"] > casino.old.checkpoint["position"]


def test_going_back_is_restoring_the_earlier_backup_with_1_0_0(casino, tmp_path):
    elsewhere = "--data-dir", new_folder(casino, tmp_path)
    run_1_0_0(casino.old.up, "restore", casino.old.backup, *elsewhere)
    assert "No findings." in run_1_0_0(casino.old.up, "audit", *elsewhere)
