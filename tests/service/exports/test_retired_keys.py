"""Nothing is taken on trust that a key signed after it was retired."""

import json

from casino.times import timestamp
from service.commands.request import SYSTEM, Request
from service.signing.checkpoints import sign_checkpoint
from tests.service.audit.forgery import codes, played
from tests.service.closes.kit import close
from tests.service.exports.kit import Outsider, moment
from tests.service.signing.kit import rotate
from tests.service.storage.kit import succeed


def retire_first_key(casino, at):
    old = rotate(casino)
    succeed(casino.environ, "secrets", "retire", old, "--at", at, "--wait", 0)
    casino.house.keyring.reload()


def test_an_export_starts_before_a_close_that_a_thief_could_have_signed(casino, outsider, tmp_path):
    players = played(casino, rounds=1)
    trusted, earlier = close(casino), outsider.export().read_bytes()
    leak = moment(casino)
    casino.play(players)
    suspect, start = close(casino), moment(casino)
    later = outsider.export(**{"from": start}).read_bytes()
    retire_first_key(casino, leak)
    informed = Outsider(casino, tmp_path)

    before, after = (informed.verify(informed.save(file)) for file in (earlier, later))
    fresh = informed.verify(informed.export(**{"from": start}))

    assert (before["status"], before["signer_confirmed"], before["retired_at"]) == (2, False, leak)
    assert "its key is retired" in before["unchecked"][0]
    assert (codes(after), after["finding_count"]) == ({"bad_signature"}, 2)  # the file, the close
    assert (fresh["complete"], fresh["signer_confirmed"]) == (True, True)
    assert fresh["from_position"] == trusted.position
    assert [each["number"] for each in fresh["closes"]] == [suspect.number]
    assert f"Its key was retired on {leak}" in " ".join(fresh["not_proved"])


def test_the_audit_leaves_out_a_kept_checkpoint_that_was_signed_too_late(casino, tmp_path):
    house, file = casino.house, tmp_path / "checkpoints.json"
    for amount in (1, 2):
        casino.clock.now += 1
        casino.deposit("ann", amount)
        sign_checkpoint(house.handler, house.recovery.loss_detector, house.keyring, Request(SYSTEM))
    file.write_text(json.dumps(casino.auditor.get("/v1/checkpoints")))
    retire_first_key(casino, timestamp(casino.clock.now))

    done = casino.cli("audit", "--checkpoint", str(file))

    assert done.exit_code == 0
    assert "left out, as their key had been retired: 1." in done.stderr
    assert "The signing key was retired on" in done.stderr
