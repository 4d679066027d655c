import hashlib
import json

import pytest
from joserfc import jws as jose
from joserfc.errors import BadSignatureError
from joserfc.jwk import KeySet

from events.errors import LogDamaged
from service.commands.request import SYSTEM, Request
from service.settings import SetupError
from service.signing import checkpoints, jws
from service.signing.claims import CHECKPOINT, RECEIPT, Checkpoint, Receipt, tokens_in
from service.signing.keyring import Keyring
from tests.workers.kit import run_task

RECEIPT_PATH = "/v1/tables/main/rounds/1/receipt"

# The other library would rather that everyone moved to a newer name for the same algorithm.
pytestmark = pytest.mark.filterwarnings("ignore:EdDSA is deprecated")


def opened(casino, token):
    """Checked by a JOSE library that Redfelt does not use, with the published keys alone."""
    keys = KeySet.import_key_set(casino.anyone.get("/.well-known/jwks.json"))
    signed = jose.deserialize_compact(token, keys, algorithms=["EdDSA"])
    assert signed.headers()["kid"] == keys.keys[0].thumbprint()
    return json.loads(signed.payload)


@pytest.fixture
def players(casino):
    casino.table()
    players = [casino.seated("ann"), casino.seated("bob")]
    casino.play(players)
    return players


def test_a_receipt_binds_a_players_own_result_to_the_logs_hash(casino, players):
    record = casino.auditor.get("/v1/tables/main/rounds/1")
    ending = casino.house.log.read_stream("table/main", 0)[-1]

    receipt = opened(casino, players[1].get(RECEIPT_PATH)["jws"])

    fields = ("seat", "player", "outcome", "staked", "returned")
    assert receipt["results"] == [{name: record["results"][1][name] for name in fields}]
    assert (receipt["round"], receipt["server_seed"]) == ("main/1", record["server_seed"])
    assert (receipt["position"], receipt["hash"]) == (ending.position, ending.hash)


def test_staff_get_everyones_receipt_or_the_very_one_that_a_seat_got(casino, players):
    whole = opened(casino, casino.support.get(RECEIPT_PATH)["jws"])
    assert [result["player"] for result in whole["results"]] == ["ann", "bob"]
    assert casino.support.get(RECEIPT_PATH, seat=2) == players[1].get(RECEIPT_PATH)


def test_there_is_no_receipt_for_a_stranger_another_seat_or_an_open_round(casino, players):
    assert casino.player("cat").refused("GET", RECEIPT_PATH) == (403, "forbidden")
    assert players[0].refused("GET", f"{RECEIPT_PATH}?seat=2") == (403, "forbidden")
    assert casino.support.refused("GET", f"{RECEIPT_PATH}?seat=3") == (404, "seat_not_found")
    open_round = "/v1/tables/main/rounds/2/receipt"
    assert casino.support.refused("GET", open_round) == (409, "round_not_over")


def test_an_altered_receipt_fails_here_and_elsewhere(casino, players):
    head, _, signature = players[0].get(RECEIPT_PATH)["jws"].split(".")
    forged = ".".join([head, players[1].get(RECEIPT_PATH)["jws"].split(".")[1], signature])
    with pytest.raises(BadSignatureError):
        opened(casino, forged)
    with pytest.raises(jws.BadSignature, match="does not match"):
        jws.verify(forged, RECEIPT, Receipt, None)


def test_a_signer_is_confirmed_only_by_given_keys(casino, tmp_path):
    claims = Checkpoint("redfelt", 1, "00", "2026-01-05T20:15:00.000Z")
    ours = jws.keys_without_retirements(casino.house.keyring)
    theirs = jws.sign(Keyring.create(tmp_path / "other.json"), CHECKPOINT, claims)
    honest = jws.sign(casino.house.keyring, CHECKPOINT, claims)

    assert jws.verify(honest, CHECKPOINT, Checkpoint, ours).confirmed
    assert not jws.verify(theirs, CHECKPOINT, Checkpoint, None).confirmed
    with pytest.raises(jws.BadSignature, match="not among the given keys"):
        jws.verify(theirs, CHECKPOINT, Checkpoint, ours)
    with pytest.raises(jws.BadSignature, match="is not on a"):
        jws.verify(honest, RECEIPT, Checkpoint, ours)


def test_a_checkpoint_signs_a_running_hash_of_every_commit(casino, players):
    casino.auditor.post("/v1/checkpoints")
    casino.play(players)
    second = casino.auditor.post("/v1/checkpoints")

    running = bytes(32)
    for entry in casino.house.log.scan(0, casino.house.log.position() - 1):
        running = hashlib.sha256(running + entry.body).digest()
    claims = opened(casino, second["jws"])
    assert (claims["position"], claims["hash"]) == (entry.position, running.hex())
    listed = casino.auditor.items("/v1/checkpoints", limit=1)
    assert (len(listed), listed[0]) == (2, second)


def test_the_worker_signs_once_a_period_and_only_if_the_log_grew(casino, players):
    def count_after(ms):
        casino.clock.now += ms
        run_task(casino.house, "checkpoints")
        return len(casino.operator.items("/v1/checkpoints"))

    assert count_after(0) == 1
    casino.play(players)
    assert [count_after(30_000), count_after(30_000), count_after(600_000)] == [1, 2, 2]


def test_nothing_is_signed_on_top_of_a_forged_checkpoint(casino, players, tmp_path):
    house = casino.house
    real, house.keyring = house.keyring, Keyring.create(tmp_path / "other.json")
    checkpoints.sign_checkpoint(
        house.handler, house.recovery.loss_detector, house.keyring, Request(SYSTEM)
    )
    house.keyring = real
    with pytest.raises(LogDamaged, match="last checkpoint's signature"):
        checkpoints.sign_checkpoint(
            house.handler, house.recovery.loss_detector, house.keyring, Request(SYSTEM)
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_answers_read_back_however_they_were_saved(casino, tmp_path, encoding):
    def saved(name, answer):
        (tmp_path / name).write_text(json.dumps(answer, indent=3), encoding, newline="\r\n")
        return tmp_path / name

    token = casino.auditor.post("/v1/checkpoints")["jws"]
    keys = saved("keys", casino.anyone.get("/.well-known/jwks.json"))

    assert tokens_in(saved("checkpoints", casino.auditor.get("/v1/checkpoints"))) == [token]
    assert jws.verify(token, CHECKPOINT, Checkpoint, jws.read_jwks(keys)).confirmed
    with pytest.raises(SetupError, match="holds no signed statement"):
        tokens_in(keys)
    with pytest.raises(SetupError, match="not a set of Ed25519 keys"):
        jws.read_jwks(tmp_path / "checkpoints")
