from tests.drills.drill import Plan, drill
from tests.drills.planted import CAUGHT_AS

KINDS_OF_FAULT = 11


def test_each_command_has_its_due_effect_through_every_kind_of_fault(tmp_path):
    workers = (("timers", "projector"), ("jobs",))
    verdict = drill(Plan(seed=1, commands=600, faults=KINDS_OF_FAULT, workers=workers), tmp_path)
    assert not verdict.findings, str(verdict)
    assert len(verdict.faults) == KINDS_OF_FAULT, str(verdict)
    for total in ("red_dog rounds settled", "settled by a repeat", "unknown", "reports done"):
        assert verdict.totals[total], str(verdict)


def test_bugs_planted_in_the_real_processes_are_each_found(tmp_path):
    bugs = ("no_idempotency", "early_acknowledgement", "double_payout")
    only, workers = ("API replies dropped",), (("timers", "projector", "jobs"),)
    plan = Plan(seed=1, commands=400, faults=8, bugs=bugs, only=only, apis=1, workers=workers)
    verdict = drill(plan, tmp_path)
    assert {"audit", *(CAUGHT_AS[bug] for bug in bugs)} <= set(verdict.codes), str(verdict)
