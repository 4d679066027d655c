import shlex
import subprocess
import sys

import pytest

from tests.drills.planted import CAUGHT_AS
from tests.drills.simulation.run import simulate
from tests.drills.simulation.world import CHANCES
from tests.running import ROOT, clean_environ


def test_no_chip_is_lost_whatever_is_dropped_repeated_or_delayed(environ):
    verdict = simulate(environ, seed=1, commands=600)
    assert not verdict.findings, str(verdict)
    assert set(verdict.faults) == {*CHANCES, "clock jumped", "process crashed"}
    assert {"card", "bid", "void", "paused", "adjustment", "limit", "exclusion"} <= set(
        verdict.intents
    )
    for total in ("red_dog rounds settled", "red_carpet rounds settled", "rebuilds", "refused"):
        assert verdict.totals[total]
    assert 0 < verdict.totals["unknown that took effect"] < verdict.totals["unknown"]


@pytest.mark.parametrize("bug", ["short_deposit", "late_refusal"])
def test_a_planted_bug_is_found(environ, bug):
    """The other bugs are planted in the drill's real processes."""
    assert CAUGHT_AS[bug] in simulate(environ, seed=1, commands=60, bug=bug).codes


def test_a_failure_prints_a_command_line_that_gives_the_very_same_history(environ):
    verdict = simulate(environ, seed=2, commands=100, bug="double_payout")
    assert CAUGHT_AS["double_payout"] in verdict.codes
    _, *words = shlex.split(str(verdict).rpartition("Run it again with: ")[2])
    # In another process, on another Redis, with other hashes for Python's strings.
    again = subprocess.run(
        [sys.executable, *words],
        env=clean_environ(PYTHONHASHSEED="random"),
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert again.returncode == 1, again.stderr
    assert again.stdout.splitlines() == str(verdict).splitlines()
    assert verdict.history in again.stdout
