"""Real processes of Redfelt 1.0.0, from git's history, beside today's on one store."""

import itertools
import json
import random
import subprocess

from service.demo.bots import choose
from tests.kit import Player
from tests.running import REDFELT, Up, free_port
from tests.served import Served
from tests.upgrade.kit import assert_included, check_out_1_0_0, finished_report


def play(casinos, players, table, rounds):
    """Each action goes to another version than the one before."""
    rng, turns = random.Random(1), itertools.cycle(casinos)
    last = players[0].view(table)["round"]["number"] + rounds
    for player in itertools.islice(itertools.cycle(players), 5000):
        view = player.view(table)
        if view["round"]["number"] >= last:
            return view["last_round"]
        if action := choose(view, rng):
            path = f"/v1/tables/{table}/rounds/{view['round']['number']}/actions"
            Player(next(turns), player.token, player.id).post(path, action)
    raise AssertionError("The bots did not finish.")


def audit(up):
    command = [*REDFELT, "audit", "--json", "--data-dir", up.folder]
    done = subprocess.run(command, env=up.environ, capture_output=True, text=True)
    return json.loads(done.stdout)["findings"]


def archive_all(up):
    command = [*REDFELT, "archive", "--older-than", "0", "--data-dir", up.folder]
    subprocess.run(command, env=up.environ, capture_output=True, check=True)


def test_play_goes_on_through_a_rolling_upgrade_from_1_0_0(environ, tmp_path, monkeypatch):
    old_source = check_out_1_0_0(tmp_path / "1.0.0")
    monkeypatch.chdir(tmp_path)  # Python looks for modules in the current folder first
    shared = environ | {
        "REDFELT_SECRETS_FILE": str(tmp_path / "secrets.json"),
        "REDFELT_WEBHOOK_ALLOW_PRIVATE": "true",
        "REDFELT_PULSE_MS": "500",
        "REDFELT_ARCHIVE_URL": str(tmp_path / "archive"),
    }
    with Up(tmp_path / "old", **shared, PYTHONPATH=str(old_source)) as old_up:
        old = Served(old_up)
        old.table()
        old.table("salon", "red_carpet", target_score=1, result_ms=0, decision_ms=600_000)
        players = [old.seated(id) for id in ("ann", "bob")]
        for player in players:
            player.buy_in(1000, "salon")
        players[0].act("bet", amount=10)
        hook = {"url": f"http://127.0.0.1:{free_port()}/", "events": ["dispute.opened"]}
        resume = f"/v1/webhooks/{old.operator.post('/v1/webhooks', hook)['id']}/resumptions"
        assert old.operator.refused("POST", resume) == (404, "route_not_found")

        (tmp_path / "new").mkdir()
        (tmp_path / "new" / "operator.key").write_text(old_up.operator_key)
        with Up(tmp_path / "new", **shared) as new_up:
            new = Served(new_up)
            assert play([old, new], players, "main", 6)["rules_version"] == 1
            assert play([old, new], players, "salon", 1)["rules_version"] == 1
            assert new.operator.refused("POST", resume) == (503, "unavailable")
            for path in ("/v1/tables", "/v1/players/ann/ledger", "/v1/tables/main/rounds"):
                assert_included(old.operator.get(path), new.operator.get(path))
            assert finished_report(new, "payout_audit")["ok"]
            paid = old.deposit("ann", 5, reference="once")
            archive_all(new_up)
            assert old.deposit("ann", 5, reference="once") == paid
            old.deposit("ann", 5, reference="after")
            assert audit(old_up) == []

            assert old_up.stop() == 0
            new.operator.post(resume)
            players = [Player(new, player.token, player.id) for player in players]
            assert play([new], players, "main", 1)["rules_version"] == 1
            assert play([new], players, "main", 1)["rules_version"] == 2
            assert finished_report(new, "payout_audit")["ok"]
            archive_all(new_up)
            assert_included(paid, new.deposit("ann", 5, reference="once"))
            assert audit(new_up) == []
