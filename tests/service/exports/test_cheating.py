"""A house that holds every key is caught by someone who kept a checkpoint or a receipt."""

import base64
import json

import pytest
from msgspec.structs import replace

from service.audit.closes.records import CLOSE
from service.signing import jws
from service.tlog.note import Signer
from tests.service.audit.forgery import codes, find, played, won_at_croupier
from tests.service.closes.kit import close
from tests.service.exports.kit import history_rewritten, lines_of, moment, relations, size_of
from tests.service.storage.kit import succeed, through
from tests.service.tlog.kit import Cosigner
from tests.service.witnesses.kit import FakeWitness, with_policy


def busy_night(casino):
    """Each of the things to hide can be taken out of the log without breaking any rule."""
    casino.table("side")
    casino.operator.post("/v1/tables/side/rounds/1/void", {"reason": "Nobody came."})
    casino.deposit("cy", 500)
    played(casino, rounds=2)


def is_of_the_last_round(commit):
    is_its = [event.get("round") == 2 for event in commit["events"]]
    return commit["stream"] == "table/main" and is_its[0]


HIDDEN = {
    "a round": is_of_the_last_round,
    "a table": lambda commit: commit["stream"] == "table/side",
    "a deposit": lambda commit: commit["stream"] == "player/cy",
}


def without(lines, is_hidden):
    kept = [line for line in lines if "body" not in line or not is_hidden(json.loads(line["body"]))]
    assert len(kept) < len(lines)
    return kept


@pytest.mark.parametrize("what", HIDDEN)
def test_cutting_something_from_the_export_is_caught_with_nothing_kept(casino, outsider, what):
    busy_night(casino)
    export = outsider.export()

    def renumber(lines):
        beginning, *commits = without(lines, HIDDEN[what])
        numbered = [line | {"position": number} for number, line in enumerate(commits, 1)]
        return [beginning | {"until": len(commits)}, *numbered]

    with_gap = outsider.verify(outsider.forged(export, lambda lines: without(lines, HIDDEN[what])))
    closed_up = outsider.verify(outsider.forged(export, renumber))

    assert codes(with_gap) >= {"missing_commit", "checkpoint_mismatch"}
    assert "checkpoint_mismatch" in codes(closed_up)
    assert (with_gap["status"], closed_up["status"], closed_up["complete"]) == (1, 1, False)


@pytest.mark.parametrize("what", HIDDEN)
def test_rewriting_the_log_without_something_is_caught_by_a_kept_checkpoint(casino, outsider, what):
    busy_night(casino)
    kept = outsider.checkpoint()
    with history_rewritten(outsider) as commits:
        commits[:] = [commit for commit in commits if not HIDDEN[what](commit)]
    shorter = outsider.export(checkpoint=size_of(kept))
    for number in range(12):
        outsider.casino.deposit("dee", 1 + number)

    for export in (shorter, outsider.export()):
        assert outsider.verify(export)["status"] == 0
        verdict = outsider.verify(export, "--checkpoint", kept)
        assert (verdict["status"], relations(verdict)) == (1, ["fork"])
        assert verdict["proved"] == ["The casino signed this file."]


def turn_the_win_into_a_loss(commits):
    """The croupier's card is changed too, so the round keeps to the rules."""
    find(commits, "cards.dealt", -1)[1]["cards"] = ["Kc"]
    posting = {"from": "stake:main:ann", "to": "house:main", "amount": 150, "currency": "EUR"}
    find(commits, "payout.made")[1].update(outcome="loss", returned=0, postings=[posting])
    find(commits, "round.opened", round=2)[1]["stacks"][0]["stack"] = 850


def test_an_old_payout_changed_with_new_hashes_is_caught(casino, outsider):
    ann = won_at_croupier(casino)
    kept, receipt = outsider.checkpoint(), outsider.receipt(ann, 1)
    with history_rewritten(outsider) as commits:
        turn_the_win_into_a_loss(commits)
    export = outsider.export()

    assert outsider.verify(export)["status"] == 0
    assert codes(outsider.verify(export, "--checkpoint", kept)) == {"checkpoint_mismatch"}
    assert "receipt_mismatch" in codes(outsider.verify(export, "--receipt", receipt))


def test_a_change_before_the_export_begins_is_caught_through_the_proof(casino, outsider):
    won_at_croupier(casino)
    kept = outsider.checkpoint()
    with history_rewritten(outsider) as commits:
        turn_the_win_into_a_loss(commits)
    outsider.casino.deposit("cy", 1)
    close(outsider.casino)
    export = outsider.export(**{"from": moment(casino), "checkpoint": size_of(kept)})
    assert relations(outsider.verify(export, "--checkpoint", kept)) == ["fork"]


def test_two_players_who_were_shown_different_histories_find_out(casino, outsider):
    ann, bob = played(casino, rounds=1)
    casino.deposit("cy", 500)
    anns = outsider.receipt(ann, 1)
    with history_rewritten(outsider) as commits:
        commits[-1]["salt"] = "0" * len(commits[-1]["salt"])
    bobs = outsider.receipt(through(outsider.casino, bob), 1)

    assert [outsider.verify(receipt)["status"] for receipt in (anns, bobs)] == [0, 0]
    assert codes(outsider.verify(anns, "--checkpoint", bobs)) == {"checkpoint_mismatch"}
    assert codes(outsider.verify(outsider.export(), "--receipt", anns)) == {"checkpoint_mismatch"}


def test_a_declared_restore_does_not_excuse_a_change_from_before_it(casino, outsider):
    ann = won_at_croupier(casino)
    kept, receipt = outsider.checkpoint(), outsider.receipt(ann, 1)
    with history_rewritten(outsider) as commits:
        turn_the_win_into_a_loss(commits)
    outsider.casino.house.recovery.report_loss("So we say.")
    verdict = outsider.verify(outsider.export(), "--checkpoint", kept, "--receipt", receipt)
    assert (verdict["status"], set(relations(verdict))) == (1, {"fork"})


def test_a_restore_that_the_log_does_not_record_is_no_excuse(casino, outsider):
    played(casino, rounds=1)
    tlog, export = casino.house.tlog, outsider.export()
    (first,) = tlog.origin_claims()
    key = str(Signer("redfelt/made-up", bytes(32)).key)
    loss = replace(first, origin="redfelt/made-up", key=key, cause="restore", size=3)
    forged = outsider.forged(export, lambda lines: lines[0]["origins"].append(tlog.sign(loss)))
    assert codes(outsider.verify(forged)) == {"checkpoint_mismatch"}


def test_a_restore_that_is_made_up_outside_the_export_is_not_called_one(casino, outsider):
    ann, _ = players = played(casino, rounds=1)
    close(casino)
    tlog, export = casino.house.tlog, outsider.export(**{"from": moment(casino)})
    casino.play(players)
    (first,) = tlog.origin_claims()
    key = str(Signer("redfelt/made-up", bytes(32)).key)
    loss = replace(first, origin="redfelt/made-up", key=key, cause="restore", size=3)
    loss = replace(loss, time=moment(casino))
    forged = outsider.forged(export, lambda lines: lines[0]["origins"].append(tlog.sign(loss)))
    verdict = outsider.verify(forged, "--receipt", outsider.receipt(ann, 2))
    assert (verdict["status"], relations(verdict)) == (2, ["unchecked"])
    assert "does not show that the log records this loss" in verdict["unchecked"][0]


def test_a_false_restore_never_passes_and_a_later_cosignature_exposes_it(casino, outsider):
    casino.table()
    casino.deposit("cy", 500)
    casino.deposit("dee", 500)
    kept, witness = outsider.checkpoint().read_text(), Cosigner("w")
    with history_rewritten(outsider) as commits:
        del commits[-2:]
    outsider.casino.house.recovery.report_loss("So we say.")
    export, policy = outsider.export(), outsider.save(f"witness w {witness.key}\nquorum none\n")

    def verdict_if_cosigned(seconds_later):
        note = kept + witness.line(kept, casino.clock.now // 1000 + seconds_later)
        verdict = outsider.verify(export, "--checkpoint", outsider.save(note), "--policy", policy)
        return verdict["status"], relations(verdict)

    assert verdict_if_cosigned(0) == (2, ["restored"])
    assert verdict_if_cosigned(3600) == (1, ["fork"])


def test_an_export_that_stops_early_or_starts_late_is_caught(casino, outsider):
    players = played(casino, rounds=1)
    close(casino)
    noon = moment(casino)
    casino.play(players, rounds=2)
    noon_ms = casino.house.history.round("main", 1).round.ending.time + 1

    early = outsider.export(to=noon)
    late = outsider.export(**{"from": noon})

    for export, claim in (
        (early, {"to": noon_ms + 10**6}),
        (early, {"to": None}),
        (late, {"from": 0}),
    ):
        assert outsider.verify(export)["complete"]
        forged = outsider.forged(export, lambda lines, claim=claim: lines[0].update(claim))
        assert codes(outsider.verify(forged)) == {"missing_commit"}


def jws_of_close(line):
    return json.loads(line["body"])["events"][0]["jws"]


def test_opening_balances_that_are_not_the_logged_closes_are_caught(casino, outsider):
    played(casino, rounds=1)
    signed = close(casino)
    export = outsider.export(**{"from": moment(casino)})

    def enrich(lines):
        state = base64.b64decode(lines[2]["content"]).replace(b":9000", b":9900")
        lines[2]["content"] = base64.b64encode(state).decode()

    def sign_another(lines):
        another = jws.sign(casino.house.keyring, CLOSE, replace(signed, finding_count=1))
        lines[1]["body"] = lines[1]["body"].replace(jws_of_close(lines[1]), another)

    for edit in (enrich, sign_another):
        assert "wrong_close" in codes(outsider.verify(outsider.forged(export, edit)))


def test_a_close_that_the_log_does_not_lead_to_is_caught_even_if_left_out(
    casino, outsider, monkeypatch
):
    played(casino, rounds=1)
    with monkeypatch.context() as patch:
        patch.setattr("service.audit.rules.money.Accounts.saved", lambda self: {})
        close(casino)
    export = outsider.export()
    hidden = outsider.forged(export, lambda lines: [x for x in lines if x["type"] != "close"])
    assert codes(outsider.verify(export)) == codes(outsider.verify(hidden)) == {"wrong_close"}


def test_a_close_cannot_escape_checking_by_its_format_and_still_open_an_export(casino, outsider):
    casino.deposit("cy", 500)
    signed = close(casino)
    untested = jws.sign(casino.house.keyring, CLOSE, replace(signed, format=99))

    def change_format(lines):
        lines[1]["body"] = lines[1]["body"].replace(jws_of_close(lines[1]), untested)

    forged = outsider.forged(outsider.export(**{"from": moment(casino)}), change_format)
    assert "opens with a close of format 99" in outsider.refusal(forged)


def test_a_file_that_somebody_else_edited_is_not_blamed_on_the_house(casino, outsider):
    played(casino, rounds=1)
    lines = [json.dumps(line, separators=(",", ":")) for line in lines_of(outsider.export())]
    verdict = outsider.verify(outsider.save("\n".join(lines).replace("Ann", "Eve")))
    assert (codes(verdict), verdict["signer"]) == ({"bad_signature", "broken_chain"}, None)


def test_an_old_checkpoint_cannot_pass_for_the_end_of_a_period(casino, outsider):
    played(casino, rounds=1)
    verdict = outsider.verify(outsider.export(to="2026-02-01T00:00:00Z"))
    assert (verdict["status"], verdict["complete"]) == (2, False)
    assert "That the file reaches the end of its period" in " ".join(verdict["not_proved"])


def test_a_log_that_the_witness_has_not_cosigned_fails_the_policy(casino, outsider, tmp_path):
    won_at_croupier(casino)
    honest, forged, policy = (tmp_path / name for name in ("honest", "forged", "policy"))
    with FakeWitness("w") as witness:
        environ = with_policy(casino, tmp_path, [witness]).environ
        succeed(environ, "export", honest)
        with history_rewritten(outsider) as commits:
            turn_the_win_into_a_loss(commits)
        witness.response = 422, "That is a fork."
        assert "have cosigned only 0 of" in succeed(environ, "export", forged)

    passed, failed = (outsider.verify(file, "--policy", policy) for file in (honest, forged))

    assert (passed["status"], passed["log"]["witnesses"]) == (0, ["w"])
    assert "One that the house runs proves nothing." in " ".join(passed["not_proved"])
    assert (failed["status"], failed["log"]["witnessed"]) == (2, False)
    assert "lacks the cosignatures" in failed["unchecked"][0]
