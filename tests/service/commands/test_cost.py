"""A command's cost does not grow with its table's history."""

import pytest

from tests.service.commands.cost import costs_at


@pytest.mark.parametrize("round", [1, 1000])
def test_a_command_is_one_script_call_when_current_and_two_when_not(casino, round):
    one, two = ["EVALSHA"], ["EVALSHA"] * 2
    assert costs_at(casino, round) == {"current": one, "stale": two, "cold": two}
