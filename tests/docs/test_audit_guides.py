"""The shell lines of the guides to disputes and auditing, run against real processes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from casino.times import DAY_MS
from service.commands.request import SYSTEM, Request
from service.signing.checkpoints import sign_checkpoint
from tests.running import ROOT, Up, clean_environ


def play_january(casino):
    """Ann's raise in main/3 comes 40 ms late, and her bid in carpet/1 is out of range."""
    casino.table()
    casino.table("carpet", "red_carpet", target_score=1, bidding_points=2, first_dealer=1)
    ann, bob = casino.seated("ann"), casino.player("bob")
    casino.play([ann], rounds=2)
    assert ann.act("bet", amount=100)["table"]["round"]["phase"] == "raising"
    casino.clock.now += 15_040
    late = {"type": "raise", "amount": 100}
    assert ann.send("POST", "/v1/tables/main/rounds/3/actions", late).status_code == 409
    for player in (ann, bob):
        player.buy_in(1000, "carpet")
    for player in (ann, bob):
        player.act("bet", "carpet", amount=100)
    decision = ann.view("carpet")["you"]["actions"][0]["decision"]
    bid = {"type": "bid", "points": 3, "decision": decision}
    assert ann.send("POST", ann.actions_path("carpet"), bid).status_code in (409, 422)
    casino.play([ann, bob], "carpet")
    for _ in range(3):  # the last of these falls in February
        casino.wait(10 * DAY_MS)
        casino.play([casino.seated("cy")])
    casino.wait(DAY_MS)
    sign_checkpoint(
        casino.house.handler,
        casino.house.recovery.loss_detector,
        casino.house.keyring,
        Request(SYSTEM),
    )


def follow(guide, up, folder, environ):
    """Runs a guide. Returns all that it printed, and the JSON objects among it."""
    page = (ROOT / "docs" / "guides" / guide).read_text()
    lines = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(lines).replace("http://127.0.0.1:8000", up.url)
    ran = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=clean_environ(**environ, PATH=path),
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout, [json.loads(line) for line in ran.stdout.splitlines() if line[:1] == "{"]


def test_staff_settle_disputes_and_audit_a_month_by_following_the_guides(casino, tmp_path):
    play_january(casino)
    environ = casino.environ | {"REDFELT_DAILY_REPORTS": "none"}
    with Up(environ["REDFELT_DATA_DIR"], **environ) as up:
        _, disputed = follow("5-disputes.md", up, tmp_path, environ)
        told, audited = follow("6-auditing.md", up, tmp_path, environ)

    assert {"round": "main/3", "raised": 0} in disputed
    assert {"type": "bet.stood", "by": "timeout"} in disputed
    assert [line["action"]["type"] for line in disputed if "action" in line] == ["raise", "bid"]
    assert [line["status"] for line in disputed if "status" in line] == [
        *("open", "open", "upheld", "upheld", "rejected")
    ]
    assert [line["amount"] for line in disputed if "reference" in line] == [100, -250]
    decision = {"outcome": "upheld", "reason": "The delay was ours.", "award": 100}
    assert {"decision": decision, "notes": None} in disputed
    exported, reported = audited
    assert exported == {"ok": True, "complete": True, "rounds": 6, "withheld": 0}
    assert reported == {"ok": True, "rounds": 6, "findings": []}
    assert told.count("No findings.") == 4
    assert "The log begins with the" in told
    assert "Refused as " in told
    assert "The delay was ours." in told
    assert "receipts borne out: 1." in told
    assert "The signer is confirmed" in told
