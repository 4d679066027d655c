import pytest


@pytest.mark.parametrize("role", ["operator", "auditor", "support", "croupier"])
def test_a_key_is_told_its_role_and_name(casino, role):
    assert casino.staff(role).get("/v1/me") == {"role": role, "id": role}


def test_a_player_is_told_their_id(casino):
    assert casino.player("ann").get("/v1/me") == {"role": "player", "id": "ann"}


def test_nobody_is_told_anything_without_a_credential(casino):
    assert casino.anyone.refused("GET", "/v1/me") == (401, "unauthorized")
