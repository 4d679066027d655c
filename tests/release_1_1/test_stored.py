"""What 1.1.0 wrote, every later version reads. Mend the code, never the files in frozen/."""

import json
import shutil
from contextlib import closing

import pytest

from events.disk import write_private
from service.settings.config import Config
from tests.format_1.kit import assert_answers, events_in, frozen, load_store, stored_types
from tests.format_1.surface import gone
from tests.format_1.test_stored import opened
from tests.kit import Client, Player, open_store
from tests.release_1_1.kit import BACKUPS, FROZEN, NAMESPACE, digests, policy_file
from tests.release_1_1.surface import metrics
from tests.service.closes.kit import close, from_latest
from tests.service.operator_wallet.kit import send_outbox, wallet
from tests.service.storage.kit import succeed
from tests.service.tlog.kit import compared, root_of_log
from tests.service.witnesses.kit import FakeWitness

__all__ = ["wallet"]  # a fixture

SCENE = frozen("scene.json", FROZEN)
KEYS = ("--keys", FROZEN / "jwks.json")
POLICY = ("--policy", FROZEN / "policy.txt")


@pytest.fixture
def witness():
    with FakeWitness("w") as witness:
        yield witness


@pytest.fixture
def environ(environ, wallet, witness, tmp_path):
    write_private(tmp_path / "casino" / "secrets.json", (FROZEN / "secrets.json").read_bytes())
    environ |= wallet.settings | {
        "REDFELT_NAMESPACE": NAMESPACE,
        "REDFELT_ARCHIVE_URL": str(tmp_path / "archive"),
        "REDFELT_WITNESS_POLICY": policy_file(witness, tmp_path),
    }
    yield environ
    with closing(open_store(Config(environ))) as store:
        store.unlink(store.keys(""))


@pytest.fixture
def casino(environ, tmp_path):
    """The casino in place: its Redis, its archive and its data folder."""
    shutil.copytree(FROZEN / "archive", tmp_path / "archive")
    shutil.copytree(FROZEN / "tlog", tmp_path / "casino" / "tlog")
    with closing(open_store(Config(environ))) as store:
        load_store(store, frozen("redis.json.gz", FROZEN))
    with opened(environ, SCENE) as casino, closing(casino.house.wallet):
        casino.operator = Client(casino, SCENE["tokens"]["operator"])
        yield casino


def player(casino, id):
    return Player(casino, SCENE["tokens"][id], id)


def assert_same_bytes(casino, name):
    then = frozen(name, FROZEN)
    assert digests(casino.auditor, then) == then


def assert_clean(casino, *flags):
    """The casino's clock was wrong once, which the audit goes on reporting as corrected."""
    audit = json.loads(succeed(casino.environ, "audit", "--json", *flags))
    assert {(it["code"], it["corrected"]) for it in audit["findings"]} <= {("wrong_clock", True)}


def assert_as_it_was(casino):
    assert_answers(casino.auditor, frozen("answers.json.gz", FROZEN))
    assert_same_bytes(casino, "downloads.json")
    assert_clean(casino, "--checkpoint", FROZEN / "checkpoint.json", *KEYS)
    assert_clean(casino, "--from", "latest")


def test_the_frozen_casino_holds_every_event_type_and_new_field_of_1_1():
    events = events_in(*BACKUPS)
    types = {event["type"] for event in events}
    fields = {f"{event['type']}#{field}" for event in events for field in event}
    assert types == stored_types(FROZEN)
    assert set(SCENE["new_events"]) <= types | fields
    kinds = {event["transfer"]["type"] for event in events if "transfer" in event}
    assert kinds == {"debit", "credit", "rollback", "finish"}


def test_its_archive_holds_every_kind_of_file_but_tiles():
    """Tiles reach the archive only after 65,536 commits."""
    (home,) = (FROZEN / "archive" / NAMESPACE).iterdir()
    kinds = {"archive.json", "log", "index", "keys", "models", "files", "roots"}
    assert {path.name for path in home.iterdir()} == kinds


def test_it_is_read_in_place(casino):
    assert_answers(casino.operator, frozen("answers_in_place.json.gz", FROZEN))
    assert_same_bytes(casino, "tree.json")
    assert_as_it_was(casino)
    succeed(casino.environ, "rebuild")


def test_its_chain_of_backups_is_restored(environ):
    assert "Open rounds voided" in succeed(environ, "restore", *BACKUPS)
    with opened(environ, SCENE) as casino:
        assert_as_it_was(casino)
        assert casino.auditor.view("match")["last_round"]["status"] == "voided"


def test_it_plays_on_pays_what_it_owed_and_keeps_its_metrics(casino, wallet):
    (parked,) = casino.operator.items("/v1/transfers", status="parked")
    assert send_outbox(casino)
    assert wallet.ledger.cents("kim") == 200  # the pending win
    casino.operator.post(f"/v1/players/kim/transfers/{parked['id']}/retries")
    assert send_outbox(casino)
    assert wallet.ledger.cents("kim") == 400

    match = casino.play([player(casino, "lu"), player(casino, "mo")], "match")
    for _ in range(2):  # betting closes, and the raise times out
        casino.wait(15_000)
    round = player(casino, "cy").view("open")["last_round"]
    assert [(it["number"], it["status"]) for it in (match, round)] == [(1, "settled")] * 2

    booked = casino.deposit("auth0|dee:1", 500, reference="INV 2026/0042")
    assert booked["available"] == 500  # the archive knew the reference
    assert casino.house.tlog.update().root == root_of_log(casino)
    assert compared(casino, (FROZEN / "tlog.checkpoint").read_text()).relation == "same"
    assert close(casino).position == from_latest(casino).from_position
    assert_clean(casino)
    assert gone(FROZEN / "metrics.txt", metrics(casino)) == []


def verdict(name, *flags):
    return json.loads(succeed({}, "verify", FROZEN / name, *KEYS, *flags, "--json"))


def test_its_exports_are_verified_offline():
    kept = "--receipt", FROZEN / "receipt.json", "--checkpoint", FROZEN / "tlog.checkpoint"
    whole, later = verdict("whole.export", *POLICY, *kept), verdict("from_a_close.export", *POLICY)
    assert (whole["ok"], whole["log"]["witnessed"], whole["receipts"]) == (True, True, 1)
    assert whole["rounds"] > 10
    assert later["ok"]
    assert later["opening_close"] in whole["closes"]


def test_its_receipt_and_its_evidence_of_a_dispute_are_verified_offline():
    assert verdict("receipt.json", *POLICY, "--receipt", FROZEN / "commitment.json")["ok"]
    assert verdict("evidence.json")["ok"]
    assert frozen("evidence.json", FROZEN)["disputes"]
