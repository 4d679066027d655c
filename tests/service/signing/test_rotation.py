"""Rotating the master key."""

import shutil

import pytest

from service.signing import jws
from service.signing.claims import RECEIPT, Receipt
from service.signing.keyring import Keyring
from service.webhooks.endpoints import all_webhooks, secret_of
from tests.kit import Client
from tests.running import eventually
from tests.service.monitoring.kit import add_webhook


def rotate(casino):
    return casino.cli("secrets", "rotate", "--wait", "0")


def listed(casino):
    return [line.split()[1] for line in casino.cli("secrets", "list").stdout.splitlines()[1:]]


def sealing_key(casino):
    return casino.house.history.table("main").table.round.sealed_seed.key_id


@pytest.fixture
def elsewhere(casino, tmp_path):
    """A process with a copy of the secrets, as on another machine."""
    copy = shutil.copy(casino.house.keyring.path, tmp_path / "copy.json")
    return casino.another_process(REDFELT_SECRETS_FILE=str(copy))


def test_a_running_process_takes_the_new_key_and_all_that_the_old_one_made_still_works(casino):
    casino = casino.another_process(REDFELT_WEBHOOK_ALLOW_PRIVATE="true")
    house, old = casino.house, casino.house.keyring.current_id
    casino.table()
    ann = casino.seated("ann")
    casino.play([ann])
    receipt = ann.get("/v1/tables/main/rounds/1/receipt")["jws"]
    stream = f"/v1/tables/main/stream?ticket={ann.post('/v1/tables/main/stream-tickets')['ticket']}"
    id = add_webhook(casino)
    secret = secret_of(house.keyring, all_webhooks(house.handler)[id].created)
    casino.app.extensions["heartbeat"].beat()

    assert rotate(casino).exit_code == 0
    assert (listed(casino), house.keyring.path.stat().st_mode & 0o777) == (
        ["earlier", "current"],
        0o600,
    )
    eventually(lambda: house.keyring.current_id != old)
    restarted = casino.another_process()
    assert sealing_key(casino) == old
    assert restarted.play([type(ann)(restarted, ann.token, "ann")])["status"] == "settled"
    assert sealing_key(casino) == house.keyring.current_id
    assert jws.verify(
        receipt, RECEIPT, Receipt, jws.keys_without_retirements(restarted.house.keyring)
    ).confirmed
    assert secret_of(restarted.house.keyring, all_webhooks(house.handler)[id].created) == secret
    with restarted.anyone.send("GET", stream) as answer:
        assert answer.status_code == 200
    assert casino.cli("audit").exit_code == 0


def test_a_key_is_not_used_until_every_live_process_holds_it(casino, elsewhere):
    ours, theirs = casino.house.keyring, elsewhere.house.keyring
    old, heartbeat = ours.current_id, elsewhere.app.extensions["heartbeat"]
    heartbeat.beat()
    for _ in range(2):
        waiting = rotate(casino)
        assert (waiting.exit_code, str(theirs.path) in waiting.stdout) == (1, True)
    assert (listed(casino), Keyring(ours.path).current_id) == (["current", "next"], old)

    shutil.copy(ours.path, theirs.path)
    theirs.reload()
    heartbeat.beat()
    assert rotate(casino).exit_code == 0
    ours.reload()
    casino.table()
    assert (sealing_key(casino), theirs.current_id) == (ours.ids[1], old)
    assert elsewhere.play([elsewhere.seated("ann")])["status"] == "settled"


def test_a_process_that_missed_a_rotation_says_so_and_loses_nothing(casino, elsewhere):
    assert rotate(casino).exit_code == 0
    casino.house.keyring.reload()
    casino.table()
    ann, new = casino.seated("ann"), casino.house.keyring.current_id
    bet = ("POST", ann.actions_path(), {"type": "bet", "amount": 100})

    refused = Client(elsewhere, ann.token).send(*bet)
    assert (refused.status_code, new in refused.json["detail"]) == (503, True)
    assert ann.view()["round"]["phase"] == "betting"
    assert elsewhere.anyone.refused("GET", "/readyz?scope=process") == (503, "master_key_missing")
    for done in (rotate(elsewhere), elsewhere.cli("secrets", "list")):
        assert (done.exit_code, new in done.stderr) == (2, True)

    shutil.copy(casino.house.keyring.path, elsewhere.house.keyring.path)
    Client(elsewhere, ann.token).ok(*bet)


@pytest.mark.parametrize(
    "spoil",
    [lambda path: path.write_text('{"form'), lambda path: path.unlink(), Keyring.create],
    ids=["half-copied", "gone", "another-casinos"],
)
def test_a_spoilt_file_leaves_a_running_process_its_keys(tmp_path, spoil):
    keyring = Keyring.create(tmp_path / "secrets.json")
    before = keyring.ids
    spoil(keyring.path)
    keyring.reload()
    assert (keyring.ids, keyring.current_id) == (before, before[0])
