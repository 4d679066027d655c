"""A player's receipt, verified with no server."""

import json
import random

import pytest
from msgspec.structs import replace

from service.audit.receipts import files
from service.audit.receipts.files import is_receipt, read_receipt
from service.audit.receipts.verdict import receipt_lines
from service.audit.receipts.verify import verify_receipt
from service.settings import SetupError
from service.signing import jws
from service.signing.claims import RECEIPT, receipts_in, tokens_in
from service.signing.keyring import Keyring
from service.tlog.checkpoint import Checkpoint
from service.tlog.note import Signer
from service.tlog.policy import parse_policy
from service.tlog.tiles import TreeDamaged
from tests.format_1.kit import HERE as FORMAT_1
from tests.kit import START
from tests.service.audit.receipts.kit import (
    LIES,
    Cosigner,
    as_1_0_0_signs,
    claims_of,
    scene,
    url_of,
)
from tests.service.storage.kit import run

__all__ = ["scene"]  # a fixture

WITNESS = Cosigner("witness.example")
POLICY = parse_policy(WITNESS.policy)
NOW_S = START // 1000 + 86_400


@pytest.fixture
def saved(tmp_path):
    def save(answer, name="receipt.json"):
        (tmp_path / name).write_text(answer if isinstance(answer, str) else json.dumps(answer))
        return tmp_path / name

    return save


@pytest.fixture
def verified(scene, saved):
    def verify(answer, *more, keys=scene.keys):
        return verify_receipt(read_receipt(saved(answer)), keys, *more)

    return verify


def codes(verdict):
    return [finding.code for finding in verdict.findings]


def retired(keys, ms):
    return {kid: replace(key, retired_at=ms) for kid, key in keys.items()}


def told(sentences, words):
    return any(words in sentence for sentence in sentences)


def test_every_honest_receipt_verifies_for_a_player_and_for_staff(scene, verified):
    for round in scene.rounds:
        whole = scene.casino.auditor.get(f"{url_of(round)}/receipt")
        for answer in (scene.receipt(round), whole):
            verdict = verified(answer | {"commitment": scene.commitment(round)})
            assert (round, verdict.findings, verdict.ok) == (round, [], True)
            assert told(verdict.proved, "kept to the signed commitment and terms")
            assert told(verdict.proved, "(ann) staked")
            assert told(verdict.proved, "which the casino signed")
            assert told(verdict.not_proved, "only an auditor")


def test_the_verdict_tells_the_cards_and_the_payout_or_why_it_cannot(scene, verified):
    cards = " ".join(scene.ann.get(url_of("dog/1"))["cards"])
    assert told(verified(scene.receipt("dog/1")).proved, f"cards that were dealt: {cards}.")
    dealt = verified(scene.receipt("dealt/1"))
    assert told(dealt.proved, "staked 150 and got back 900")
    assert told(dealt.not_proved, "a croupier dealt them")
    assert told(verified(scene.receipt("kept/1")).not_proved, "its seed was kept back")
    assert told(verified(scene.receipt("late/1")).not_proved, "a good reason to void")


def test_a_receipt_names_no_other_player_and_shows_none_of_their_hidden_cards(scene):
    for round in scene.rounds:
        claims = claims_of(scene.receipt(round)["jws"])
        assert "bob-secret" not in json.dumps(claims)
        (own,) = claims["results"]
        hidden = [e for e in claims["events"] if e["type"] in ("cards.received", "cards.selected")]
        for event in hidden:
            assert ("cards" in event) == (event["seat"] == own["seat"] and round != "kept/1")


def test_anybody_at_the_table_gets_the_same_commitment_from_the_moment_a_round_opens(casino):
    casino.table(max_bet=500)
    path, ann = "/v1/tables/main/rounds/1/commitment", casino.seated("ann")
    before = casino.player("onlooker").get(path)
    claims, view = claims_of(before["jws"]), ann.view()
    assert (claims["round"], claims["commitment"]) == ("main/1", view["round"]["commitment"])
    assert claims["settings"] == view["settings"]
    casino.play([ann])
    casino.operator.patch("/v1/tables/main", {"settings": {"max_bet": 600}})
    assert ann.get(path) == casino.croupier.get(path) == before
    assert ann.refused("GET", "/v1/tables/main/rounds/9/commitment") == (404, "round_not_found")
    assert casino.anyone.refused("GET", path)[0] == 401

    assert "proof" not in ann.get("/v1/tables/main/rounds/1/receipt")
    casino.house.tlog.update()
    assert "proof" in ann.get("/v1/tables/main/rounds/1/receipt")


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_caught_though_the_house_signed_it(scene, verified, lie):
    round, change, code, _ = LIES[lie]
    verdict = verified({"jws": scene.forged(scene.receipt(round)["jws"], change)})
    assert (verdict.ok, code in codes(verdict)) == (False, True)
    assert not told(verdict.proved, "as the rules give")


def test_a_pay_table_that_changed_after_the_bet_is_caught_only_by_the_commitment(scene, verified):
    def pay_less(claims):
        claims["settings"]["pay_table"]["spread_1"] = 4
        claims["results"][0]["returned"] = 750

    answer = {"jws": scene.forged(scene.receipt("dealt/1")["jws"], pay_less)}
    assert told(verified(answer).not_proved, "fixed before the bet")
    held = verified(answer | {"commitment": scene.commitment("dealt/1")})
    assert codes(held) == ["wrong_settings"]


def test_another_commitment_or_a_dropped_client_seed_is_a_finding(scene, verified):
    answer, commitment = scene.receipt("dog/1"), scene.commitment("dog/1")
    other = scene.forged(commitment, lambda claims: claims.update(commitment="00" * 32))
    assert codes(verified(answer | {"commitment": other})) == ["wrong_seed"]
    assert told(verified(answer | {"client_seed": "seed-3-0"}).proved, "Your seed seed-3-0")
    assert codes(verified(answer | {"client_seed": "dropped"})) == ["wrong_seed"]
    assert verified(scene.receipt("early/1") | {"client_seed": "unused"}).ok
    with pytest.raises(SetupError, match="is for round dog/1"):
        verified(answer | {"commitment": scene.commitment("dog/2")})


def test_a_receipt_is_held_to_the_seat_the_bet_and_the_seed_that_the_player_noted(scene, verified):
    notes = {"seat": 2, "bet": 20, "client_seed": "seed-3-0"}
    answer, bobs = scene.receipt("dog/1"), scene.bob.get(f"{url_of('dog/1')}/receipt")
    assert told(verified(answer | notes).proved, "Your bet of 20")
    assert codes(verified(answer | notes | {"bet": 200})) == ["receipt_mismatch"]
    assert codes(verified(bobs | notes)) == ["receipt_mismatch"]
    assert codes(verified(bobs | {"client_seed": "seed-3-0"})) == ["wrong_seed"]


def test_a_house_cannot_pass_by_leaving_out_what_would_be_checked(scene, verified):
    answer = scene.receipt("dog/1")
    no_cards = {"jws": scene.forged(answer["jws"], as_1_0_0_signs)}
    no_log_key = {"jws": scene.forged(answer["jws"], lambda claims: claims.update(log_origin=None))}
    another_log = parse_policy(f"log {Signer('another', bytes(32)).key}\nquorum none\n")
    for verdict in (
        verified(no_cards | {"commitment": scene.commitment("dog/1")}),
        verified(answer | no_log_key),
        verified(answer, another_log),
    ):
        assert (verdict.ok, verdict.findings) == (False, [])


def test_a_signer_is_confirmed_only_by_the_given_keys(scene, verified, tmp_path):
    answer = scene.receipt("dog/1")
    unconfirmed = verified(answer, keys=None)
    assert (unconfirmed.ok, unconfirmed.signer_confirmed) == (True, False)
    assert not told(unconfirmed.proved, "the casino signed")
    others = jws.published_keys(Keyring.create(tmp_path / "other.json"))
    assert codes(verified(answer, keys=others)) == ["bad_signature"]


def test_a_proof_counts_only_for_its_own_commit_in_the_casinos_own_log(scene, verified):
    answer, checkpoint = scene.receipt("dog/1"), scene.checkpoint
    opening = answer["proof"].partition("\n\n")[0]
    resigned = Signer(checkpoint.origin, bytes(32)).sign(checkpoint.checkpoint.text)
    for change in (
        {"proof": scene.receipt("dog/2")["proof"]},
        {"proof": f"{opening}\n\n{resigned}"},
        {"jws": scene.forged(answer["jws"], lambda claims: claims.update(hash="00" * 32))},
    ):
        assert codes(verified(answer | change)) == ["checkpoint_mismatch"]


def test_a_policy_is_met_only_by_its_own_witnesses(scene, verified):
    answer = scene.receipt("dog/1")
    witnessed = verified(answer | {"proof": WITNESS.cosigned(answer["proof"], NOW_S)}, POLICY)
    assert (witnessed.ok, told(witnessed.proved, "witness.example")) == (True, True)
    strangers = answer | {"proof": Cosigner("stranger").cosigned(answer["proof"], NOW_S)}
    for lacking in (answer, strangers, {"jws": answer["jws"]}):
        verdict = verified(lacking, POLICY)
        assert (verdict.ok, verdict.findings) == (False, [])


def test_a_kept_checkpoint_of_any_size_shows_up_a_second_history(scene, verified):
    tlog, origin = scene.casino.house.tlog, scene.checkpoint.origin

    def kept(size, root):
        return [Signer(origin, bytes(32)).sign(Checkpoint(origin, size, root).text)]

    for size in (3, scene.checkpoint.size - 1, scene.checkpoint.size):
        answer, root = scene.receipt("dog/1", log_size=size), tlog.compact_range(size).root()
        assert told(verified(answer, None, kept(size, root)).proved, "agrees with the kept")
        assert codes(verified(answer, None, kept(size, bytes(32)))) == ["checkpoint_mismatch"]
    unlinked = verified(scene.receipt("dog/1", log_size=10**9), None, kept(3, bytes(32)))
    assert (unlinked.ok, told(unlinked.not_proved, "?log_size=3")) == (False, True)
    *_, heading, unchecked = receipt_lines(unlinked)
    assert (heading, "?log_size=3" in unchecked) == ("Could not be checked:", True)


def test_a_fault_in_the_tree_leaves_the_player_a_receipt(scene, verified, monkeypatch):
    def damaged(*arguments):
        raise TreeDamaged("A tile is lost.")

    monkeypatch.setattr(scene.casino.house.tlog, "inclusion_proof", damaged)
    assert told(verified(scene.receipt("dog/1")).not_proved, "the file has no proof")


def test_a_retired_key_proves_only_what_was_witnessed_before_its_date(scene, verified):
    def cosigned(seconds):
        return answer | {"proof": WITNESS.cosigned(answer["proof"], seconds)}

    answer, keys = scene.receipt("dog/1"), retired(scene.keys, NOW_S * 1000)
    assert codes(verified(answer, keys=retired(scene.keys, START))) == ["bad_signature"]
    before = verified(cosigned(NOW_S - 1), POLICY, keys=keys)
    assert (before.ok, before.signer_confirmed) == (True, False)
    assert told(before.proved, "before the key was retired")
    assert told(before.not_proved, "a thief can write an earlier date")
    assert not told(before.proved, "the casino signed")
    assert codes(verified(cosigned(NOW_S), POLICY, keys=keys)) == ["bad_signature"]


def test_a_late_cosignature_counts_against_whichever_key_was_retired(scene, verified, tmp_path):
    other, answer = Keyring.create(tmp_path / "other.json"), scene.receipt("dog/1")
    late = {
        "jws": jws.sign(other, RECEIPT, claims_of(answer["jws"])),
        "proof": WITNESS.cosigned(answer["proof"], NOW_S),
    }
    receipts_keys = jws.published_keys(other)
    backdated = verified(late, POLICY, keys=scene.keys | retired(receipts_keys, NOW_S * 1000))
    assert codes(backdated) == ["bad_signature"]
    honest = verified(late, POLICY, keys=receipts_keys | retired(scene.keys, NOW_S * 1000))
    assert (honest.ok, honest.findings, honest.signer_confirmed) == (False, [], True)


def test_the_command_exits_with_1_for_a_lie_and_2_for_a_check_that_it_cannot_make(scene, saved):
    def verify(answer, *more):
        keys = saved(scene.casino.anyone.get("/.well-known/jwks.json"), "keys.json")
        return run({}, "verify", saved(answer), "--keys", keys, *more)

    answer = scene.receipt("dog/1")
    commitment = saved({"jws": scene.commitment("dog/1")}, "commitment.json")
    others = saved(scene.receipt("carpet/1"), "others.json")
    honest = verify(answer, "--receipt", commitment, "--checkpoint", others)
    assert (honest.exit_code, "agrees with the kept checkpoint" in honest.stdout) == (0, True)
    lie = verify({"jws": scene.forged(answer["jws"], LIES["payout"][1])}, "--json")
    assert (lie.exit_code, json.loads(lie.stdout)["findings"][0]["player"]) == (1, "ann")
    assert verify(answer, "--policy", saved(WITNESS.policy, "policy")).exit_code == 2


def test_an_answer_shows_one_jws_since_1_0_0_takes_each_for_a_receipt(scene, saved):
    answer = scene.receipt("dog/1", log_size=3)
    assert tokens_in(saved(answer)) == [answer["jws"]]


def test_a_receipt_of_1_0_0_verifies_as_far_as_it_can():
    keys = jws.read_jwks(FORMAT_1 / "jwks.json")
    verdict = verify_receipt(read_receipt(FORMAT_1 / "receipt.json"), keys)
    assert (verdict.ok, verdict.signer_confirmed) == (True, True)
    assert told(verdict.proved, "The server seed is the one")
    assert told(verdict.not_proved, "a receipt of Redfelt 1.0.0 has no cards")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_commitment_is_read_from_the_same_file_or_another(scene, tmp_path, encoding):
    answer, commitment = scene.receipt("dog/1"), scene.commitment("dog/1")

    def file(name, *texts):
        (tmp_path / name).write_text("\n".join(texts) + "\n\n", encoding, newline="\r\n")
        return tmp_path / name

    receipt, signed = json.dumps(answer, indent=1), json.dumps({"jws": commitment})
    for path, *others in [
        (file("joined", signed, receipt),),
        (file("bare", answer["jws"], commitment),),
        (file("merged", json.dumps(answer | {"commitment": {"jws": commitment}})),),
        (file("alone", receipt), file("commitment", signed)),
    ]:
        found = read_receipt(path, others)
        assert (is_receipt(path), found.jws, found.commitments) == (
            True,
            answer["jws"],
            [commitment],
        )
        assert receipts_in(path) == [answer["jws"]]


def test_a_bad_file_is_refused_with_its_cause(scene, saved, monkeypatch):
    answer = scene.receipt("dog/1")
    token, text = answer["jws"], json.dumps(answer)
    assert not is_receipt(FORMAT_1 / "checkpoint.json")
    assert not is_receipt(saved({"disputes": [{"reason": token}, {"reason": text}]}))
    for damaged in (text[1:], text.replace("jws", "jwz"), f"HTTP/1.1 200 OK\n\n{text}", text[:20]):
        assert is_receipt(saved(damaged))
    for content, cause in [
        ("", "is empty"),
        (text[:-40], "is cut short, or is not JSON"),
        (token[:-1], "cut short or damaged"),
        ("[" * 100_000, "nested too deeply"),
        ({"jws": 1}, "Expected `str`, got `int`"),
        ({"jws": scene.commitment("dog/1")}, "a commitment, and no receipt"),
        ((FORMAT_1 / "checkpoint.json").read_text(), "not a receipt or a commitment"),
        (token + "\n" + scene.receipt("dog/2")["jws"], "several receipts"),
        (f"{token}\n" * 1001, "limit of 1,000 answers"),
        (answer | {"proof": answer["proof"][:-1]}, "proof that cannot be read.*cut short"),
        (answer | {"consistency": {"size": 1, "hashes": ["AAAA"]}}, "has 3 bytes"),
    ]:
        with pytest.raises(SetupError, match=cause):
            read_receipt(saved(content))
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(SetupError, match="larger than the limit"):
        read_receipt(saved(text))


def test_no_damage_to_the_file_crashes_the_verifier_or_changes_what_is_proved(scene, saved):
    text = json.dumps(
        scene.receipt("dog/1", log_size=3) | {"commitment": scene.commitment("dog/1")}
    )
    honest = verify_receipt(read_receipt(saved(text)), scene.keys).proved
    rng, refused = random.Random(1), 0
    for _ in range(300):
        at = rng.randrange(len(text))
        damaged = text[:at] + rng.choice(["", "A", "9", '"', "\\n", "\\ud800", "é", "{"])
        damaged += text[at + rng.choice([0, 1, 1, 30, len(text)]) :]
        try:
            verdict = verify_receipt(read_receipt(saved(damaged)), scene.keys)
        except SetupError:
            refused += 1
        else:
            assert set(verdict.proved) <= set(honest)
    assert 30 < refused < 270


def spoil(value, rng):
    """Replaces or drops one value, somewhere inside."""
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if value[key] and isinstance(value[key], dict | list) and rng.random() < 0.85:
        spoil(value[key], rng)
    elif rng.random() < 0.3:
        del value[key]
    else:
        value[key] = rng.choice([None, True, 0, -1, 2, 10**30, 0.5, "", "As", [], ["As"], {}, [{}]])


@pytest.mark.parametrize("round", ["dog/1", "dealt/1", "carpet/1", "late/1"])
def test_no_signed_nonsense_crashes_the_verifier(scene, verified, round):
    answer, rng = scene.receipt(round), random.Random(2)

    def change(claims):
        spoil(rng.choice([claims, claims["events"]]), rng)

    verdicts = [verified(answer | {"jws": scene.forged(answer["jws"], change)}) for _ in range(50)]
    assert sum(verdict.has_findings for verdict in verdicts) > 25
