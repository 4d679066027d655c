import pytest

from tests.drills.drill import Plan, drill
from tests.drills.planted import CAUGHT_AS

KINDS_OF_FAULT = 11


def test_each_command_has_its_due_effect_through_every_kind_of_fault(tmp_path):
    workers = (("timers", "projector"), ("jobs",))
    verdict = drill(Plan(seed=1, commands=1000, faults=KINDS_OF_FAULT, workers=workers), tmp_path)
    assert not verdict.findings, str(verdict)
    assert len(verdict.faults) == KINDS_OF_FAULT, str(verdict)
    for total in ("red_dog rounds settled", "settled by a repeat", "unknown", "reports done"):
        assert verdict.totals[total], str(verdict)


@pytest.mark.parametrize("bug", ["no_idempotency", "early_acknowledgement", "double_payout"])
def test_a_bug_planted_in_the_real_processes_is_found(tmp_path, bug):
    only, workers = ("API replies dropped",), (("timers", "projector", "jobs"),)
    plan = Plan(seed=1, commands=300, faults=8, bug=bug, only=only, apis=1, workers=workers)
    verdict = drill(plan, tmp_path)
    assert CAUGHT_AS[bug] in verdict.codes, str(verdict)
