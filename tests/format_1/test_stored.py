"""What 1.0.0 wrote, every later version reads. Mend the code, never the files in this folder."""

import itertools
import json
import shutil
from contextlib import contextmanager

import pytest

from events.disk import write_private
from service.settings.config import Config
from tests.format_1.kit import (
    HERE,
    NAMESPACE,
    assert_answers,
    events_in,
    frozen,
    frozen_bytes,
    load_store,
    stored_types,
)
from tests.kit import Casino, Client, Clock, Player, open_store
from tests.service.storage.kit import succeed

SCENE, ANSWERS = frozen("scene.json"), frozen("answers.json.gz")
KEYS = ("--keys", HERE / "jwks.json")


@pytest.fixture
def environ(environ, tmp_path):
    write_private(tmp_path / "casino" / "secrets.json", frozen_bytes("secrets.json"))
    environ |= {"REDFELT_NAMESPACE": NAMESPACE, "REDFELT_ARCHIVE_URL": str(tmp_path / "archive")}
    yield environ
    store = open_store(Config(environ))
    store.call("UNLINK", *store.keys(""))
    store.close()


@contextmanager
def opened(environ, scene=SCENE):
    casino = Casino(environ, Clock(scene["now"]), itertools.count(1_000_000))
    casino.auditor = Client(casino, scene["tokens"]["auditor"])
    try:
        yield casino
    finally:
        casino.house.store.close()


def assert_as_it_was(casino):
    assert_answers(casino.auditor, ANSWERS)
    for round in ("main/1", "main/3", "dealt/1", "carpet/1", "carpet/2"):
        assert succeed(casino.environ, "replay", round).startswith(round)
    told = succeed(casino.environ, "audit", "--checkpoint", HERE / "checkpoint.json", *KEYS)
    assert "No findings." in told
    (report,) = (r for r in casino.auditor.items("/v1/reports") if r["kind"] == "evidence")
    evidence = casino.auditor.send("GET", f"/v1/reports/{report['id']}?format=evidence")
    assert evidence.data == frozen_bytes("evidence.json.gz")


def test_the_frozen_casino_holds_every_event_type_of_format_1():
    events = events_in(HERE / "casino.backup")
    assert {event["type"] for event in events} == stored_types(HERE)
    assert {event["game"] for event in events if "game" in event} == {"red_dog", "red_carpet"}


def test_its_backup_is_restored_replayed_and_audited(environ):
    assert "Open rounds voided" in succeed(environ, "restore", HERE / "casino.backup")
    with opened(environ) as casino:
        assert_as_it_was(casino)
        view = casino.auditor.view("open")
        assert (view["last_round"]["status"], view["seats"][0]["stack"]) == ("voided", 1000)


def test_its_redis_and_archive_are_read_in_place_and_its_open_round_goes_on(environ):
    shutil.copytree(HERE / "archive", environ["REDFELT_ARCHIVE_URL"])
    store = open_store(Config(environ))
    load_store(store, frozen("redis.json.gz"))
    store.close()
    with opened(environ) as casino:
        assert casino.house.log.catalogue.reach()[0] > 0
        assert_as_it_was(casino)
        for _ in range(2):  # betting closes, and the raise times out
            casino.wait(15_000)
        played = Player(casino, SCENE["tokens"]["cy"], "cy").view("open")["last_round"]
        assert (played["number"], played["status"]) == (1, "settled")
        casino.house.projector.caught_up()
        succeed(environ, "rebuild")
        succeed(environ, "audit")


def test_its_evidence_is_verified_with_its_keys_and_a_receipt(tmp_path):
    (evidence := tmp_path / "evidence.json").write_bytes(frozen_bytes("evidence.json.gz"))
    told = succeed({}, "verify", evidence, *KEYS, "--receipt", HERE / "receipt.json", "--json")
    verdict = json.loads(told)
    assert (verdict["ok"], verdict["signer_confirmed"], verdict["receipts"]) == (True, True, 1)
    assert verdict["rounds"] > 5
