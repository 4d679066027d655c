"""A round is never played on after a failover that may have lost what was shown."""

import pytest

from tests.kit import Casino
from tests.replicated import Sentinels, be_patient, until


@pytest.fixture
def group(tmp_path, monkeypatch):
    be_patient(monkeypatch)
    with Sentinels(tmp_path / "redis", down_after_ms=600_000) as group:
        yield group


def test_open_rounds_are_voided_unless_every_replica_had_to_confirm(group, tmp_path):
    def environ(confirmations):
        return {
            "REDFELT_REDIS_URL": group.url(confirmations=confirmations),
            "REDFELT_NAMESPACE": f"confirmed-by-{confirmations}",
            "REDFELT_DATA_DIR": str(tmp_path / str(confirmations)),
        }

    with Casino.opened(environ(1)) as some, Casino.opened(environ(2)) as every:
        players = []
        for casino in (some, every):
            casino.table(dealing="croupier")
            players.append(casino.seated("ann"))
            players[-1].act("bet", amount=100)
            casino.house.tlog.update()
        group.switch()
        for player in players:
            until(lambda p=player: p.send("GET", "/v1/tables/main").status_code == 200)
        voided, going_on = (player.view() for player in players)
        assert (voided["round"]["number"], voided["you"]["stack"]) == (2, 1000)
        assert (going_on["round"]["number"], going_on["you"]["stack"]) == (1, 900)
        assert some.another_process().operator.view()["round"]["number"] == 2  # and only once
        for casino, causes in [(some, ["first", "failover"]), (every, ["first"])]:
            until(casino.house.tlog.update)
            assert [origin.cause for origin in casino.house.tlog.origin_claims()] == causes
        assert "failover may have lost" in some.cli("audit").output
        assert [casino.cli("audit").exit_code for casino in (some, every)] == [0, 0]
