"""Several API and worker processes, through failovers under load."""

from tests.drills.failover import drill


def test_each_acknowledged_command_survives_a_killed_and_a_frozen_primary_once(tmp_path):
    result = drill(tmp_path, failovers=2, bots=4, commands=30)
    assert not any(result["faults"].values()), result
    assert result["acknowledged"] >= 90
