"""Retiring a leaked key."""

import json
import shutil
from types import SimpleNamespace

import pytest
from joserfc.jwk import KeySet
from structlog.testing import capture_logs

from casino.refusals import Refusal
from casino.times import timestamp
from events.backup.incremental import check_chain
from service.access.roles import Caller
from service.api.live import tickets
from service.commands.request import SYSTEM, Request
from service.settings import SetupError
from service.signing import jws
from service.signing.claims import CHECKPOINT, Checkpoint
from service.signing.keyring import KeyMissing, Keyring
from service.signing.retirement import load_retirements, sync_retirements
from service.storage.backup.seals import require_secrets
from service.webhooks import endpoints
from tests.kit import START
from tests.service.signing.kit import rotate
from tests.service.storage.kit import beside, copy_of, refusal, run, succeed

LEAK = timestamp(START + 60_000)


def retire(casino, key, at=LEAK):
    return succeed(casino.environ, "secrets", "retire", key, "--at", at, "--wait", 0)


def published(casino):
    return casino.anyone.get("/.well-known/jwks.json")


def dates(casino):
    return [key.get("retired_at") for key in published(casino)["keys"]]


def machine_with_todays_file(casino, tmp_path):
    copy = shutil.copy(casino.house.keyring.path, tmp_path / "copy.json")
    return casino.another_process(REDFELT_SECRETS_FILE=str(copy))


def test_the_date_is_published_by_every_machine_in_keys_that_other_libraries_accept(
    casino, tmp_path
):
    old = rotate(casino)
    before, elsewhere = published(casino)["keys"], machine_with_todays_file(casino, tmp_path)
    retire(casino, before[0]["kid"], "2026-01-05T21:16:00+01:00")

    assert published(elsewhere)["keys"] == [before[0] | {"retired_at": LEAK}, before[1]]
    assert len(KeySet.import_key_set(published(elsewhere)).keys) == 2
    listed = succeed(elsewhere.environ, "secrets", "list").splitlines()[1].split()
    assert (listed[0], listed[1], listed[-1]) == (old, "retired", LEAK)
    rotate(casino)
    assert Keyring(casino.house.keyring.path).retired == {old: START + 60_000}
    assert "No findings." in succeed(casino.environ, "audit")


def test_only_an_earlier_key_is_retired_and_its_date_only_moves_back(casino):
    def refused(key, at=LEAK):
        return refusal(casino.environ, "secrets", "retire", key, "--at", at)

    assert "secrets rotate" in refused(casino.house.keyring.current_id)
    old = rotate(casino)
    assert "no master key '-nope'" in refused("-nope")
    assert "in the future" in refused(old, "9999-01-01T00:00:00Z")
    past_9999 = ("9999-12-31T23:00:00-02:00", "9999-12-31T23:59:59.9999Z")
    for unclear in ("2026-01-05T20:16:00", "yesterday", "0001-01-01T00:00:00Z", *past_9999):
        assert "with its zone" in refused(old, unclear)
    for _ in range(2):
        assert f"retired from {LEAK}" in retire(casino, old)
    assert "only be moved back" in refused(old, timestamp(START + 60_001))
    retire(casino, old, timestamp(START))
    assert dates(casino) == [timestamp(START), None]


def test_a_machine_with_an_old_file_stops_signing_with_the_key(casino, tmp_path):
    lacking = machine_with_todays_file(casino, tmp_path).house
    casino.house.keyring.add_next()
    halfway = Keyring(shutil.copy(casino.house.keyring.path, tmp_path / "halfway.json"))
    retire(casino, rotate(casino))

    load_retirements(casino.house.log, halfway)
    assert halfway.signing_id == halfway.seal().key_id == casino.house.keyring.current_id
    sync_retirements(lacking.handler, lacking.keyring)
    with pytest.raises(KeyMissing, match="is retired"):
        jws.sign(lacking.keyring, CHECKPOINT, Checkpoint("redfelt", 1, "00", LEAK))
    with pytest.raises(KeyMissing, match="is retired"):
        endpoints.create(lacking.handler, lacking.keyring, Request(SYSTEM), "https://a.test", [])


def test_a_process_that_still_uses_the_key_is_named(casino, tmp_path):
    elsewhere = machine_with_todays_file(casino, tmp_path)
    old = rotate(casino)
    elsewhere.app.extensions["heartbeat"].beat()
    done = casino.cli("secrets", "retire", old, "--at", LEAK, "--wait", "0")
    assert (done.exit_code, "copy.json" in done.stdout) == (1, True)


def test_a_retirement_outlives_an_older_backup_and_an_older_secrets_file(casino, tmp_path):
    casino.table()
    old = rotate(casino)
    older_file = shutil.copy(casino.house.keyring.path, tmp_path / "older.json")
    succeed(casino.environ, "backup", tmp_path / "before")
    retire(casino, old)
    succeed(casino.environ, "backup", tmp_path / "after")

    for backup, secrets in [("before", casino.house.keyring.path), ("after", older_file)]:
        environ = beside(casino, backup) | {"REDFELT_SECRETS_FILE": str(secrets)}
        done = run(environ, "restore", tmp_path / backup)
        warned = "sealed with a retired key" in done.stderr
        assert (done.exit_code, warned) == (0, backup == "before")
        with copy_of(casino, environ) as copy:
            assert dates(copy) == [LEAK, None]
            sync_retirements(copy.house.handler, copy.house.keyring)
            assert load_retirements(copy.house.log, Keyring(older_file)) == {old: START + 60_000}


def test_a_backup_that_is_taken_afterwards_is_not_sealed_with_the_retired_key(casino, tmp_path):
    casino.table()
    retire(casino, rotate(casino))
    succeed(casino.environ, "backup", tmp_path / "after")
    with capture_logs() as logged:
        require_secrets(
            check_chain([tmp_path / "after"], lambda *_: None), casino.house.config.store
        )
    assert logged == []


def test_a_ticket_outlives_a_rotation_and_ends_when_its_key_is_retired(casino):
    keyring, caller = casino.house.keyring, Caller("player", "ann", "session")
    live = SimpleNamespace(is_live=lambda caller: True)
    ticket = tickets.issue(keyring, caller, "main")
    old = rotate(casino)
    assert tickets.redeem(keyring, live, ticket, "main") == caller
    keyring.retire(old, START)
    with pytest.raises(Refusal, match="ticket"):
        tickets.redeem(keyring, live, ticket, "main")
    assert tickets.redeem(keyring, live, tickets.issue(keyring, caller, "main"), "main") == caller


def test_the_transparency_log_leaves_a_retired_key(casino):
    casino.table()
    before = casino.house.tlog.update()
    assert "a new origin" in retire(casino, rotate(casino))
    casino.house.keyring.reload()
    assert casino.house.tlog.update().key.public != before.key.public


def test_a_verifier_refuses_a_later_date_and_does_not_confirm_an_earlier_one(casino, tmp_path):
    def signed_at(ms):
        return jws.sign(casino.house.keyring, CHECKPOINT, Checkpoint("c", 1, "00", timestamp(ms)))

    def read(keys):
        (tmp_path / "keys.json").write_text(json.dumps({"keys": keys}))
        return jws.read_jwks(tmp_path / "keys.json")

    earlier, later = signed_at(START + 59_999), signed_at(START + 60_000)
    stale = published(casino)["keys"]
    retire(casino, rotate(casino))
    keys = read([*stale, *published(casino)["keys"], *stale])

    backdated = jws.verify(earlier, CHECKPOINT, Checkpoint, keys)
    assert (backdated.confirmed, backdated.retired_at) == (False, LEAK)
    with pytest.raises(jws.SignedAfterRetirement, match=LEAK):
        jws.verify(later, CHECKPOINT, Checkpoint, keys)
    assert jws.verify(signed_at(START + 60_000), CHECKPOINT, Checkpoint, keys).confirmed
    with pytest.raises(SetupError, match="not an RFC 3339 time"):
        read([stale[0] | {"retired_at": "soon"}])


def test_the_audit_leaves_out_what_the_key_signed_too_late_and_warns_of_the_rest(casino, tmp_path):
    casino.table()
    casino.auditor.post("/v1/checkpoints")
    casino.clock.now += 60_000
    casino.deposit("ann", 100)
    casino.auditor.post("/v1/checkpoints")
    (kept := tmp_path / "kept.json").write_text(json.dumps(casino.auditor.get("/v1/checkpoints")))
    retire(casino, rotate(casino))
    (keys := tmp_path / "keys.json").write_text(json.dumps(published(casino)))

    done = run(casino.environ, "audit", "--checkpoint", kept, "--keys", keys)

    assert done.exit_code == 0
    assert "left out, as their key had been retired: 1." in done.stderr
    assert jws.retirement_warning(LEAK) in done.stderr
    assert casino.auditor.post("/v1/checkpoints")["position"] == casino.house.log.position() - 1
