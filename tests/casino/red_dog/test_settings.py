import pytest

from casino.refusals import Refusal
from tests.casino.red_dog.kit import red_dog

PAY_TABLE = {"spread_1": 5, "spread_2": 4, "spread_3": 2, "spread_4_plus": 1, "three_of_a_kind": 11}
TIMES = ["betting_ms", "betting_wait_ms", "decision_ms", "idle_ms", "dealing_ms"]
RANGES = {"seats": (1, 7), "decks": (1, 8), "max_bet": (1, 10**12), "max_buy_in": (1, 10**12)}
RANGES |= dict.fromkeys(TIMES, (50, 86_400_000))


def complaint(**settings):
    with pytest.raises(Refusal) as refused:
        red_dog(stacks={}, **settings)
    assert refused.value.code == "invalid_value"
    return f"{refused.value.pointer} {refused.value.detail}"


def test_the_defaults():
    assert red_dog().view()["settings"] == {
        "seats": 7,
        "min_buy_in": 1,
        "max_buy_in": 10**12,
        "betting_ms": 15_000,
        "betting_wait_ms": 120_000,
        "decision_ms": 15_000,
        "deal_when_all_bet": True,
        "idle_ms": 600_000,
        "decks": 6,
        "min_bet": 1,
        "max_bet": 1_000_000,
        "pay_table": PAY_TABLE,
        "dealing": "shuffled",
        "dealing_ms": 300_000,
    }


@pytest.mark.parametrize("name", RANGES)
def test_a_setting_takes_its_bounds_and_nothing_beyond(name):
    least, most = RANGES[name]
    for value in (least, most):
        assert red_dog(stacks={}, **{name: value}).view()["settings"][name] == value
    for value in (least - 1, most + 1, 10**400, float(least), str(least), True, None):
        assert name in complaint(**{name: value})


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"deks": 6}, "deks"),
        ({"dealing": "robot"}, "dealing"),
        ({"deal_when_all_bet": 1}, "deal_when_all_bet"),
        ({"min_bet": 11, "max_bet": 10}, "/settings/min_bet"),
        ({"min_buy_in": 11, "max_buy_in": 10}, "/settings/min_buy_in"),
        ({"pay_table": 5}, "pay_table"),
        ({"pay_table": {"spread_5": 1}}, "spread_5"),
        ({"pay_table": {"spread_1": 0}}, "spread_1"),
        ({"pay_table": {"three_of_a_kind": 101}}, "three_of_a_kind"),
        ({"pay_table": {"spread_1": 3}}, "wider spread"),
        ({"pay_table": {"spread_4_plus": 2}}, "gives the player an edge"),
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_by_name(settings, named):
    assert named in complaint(**settings)


def test_a_change_keeps_what_it_does_not_name():
    table = red_dog(decks=2, pay_table={"three_of_a_kind": 10})
    table.change(pay_table={"spread_1": 4})
    settings = table.view()["settings"]
    assert settings["decks"] == 2
    assert settings["pay_table"] == PAY_TABLE | {"spread_1": 4, "three_of_a_kind": 10}


def test_more_decks_are_refused_when_they_would_give_the_player_the_edge():
    table = red_dog(decks=1, pay_table={"three_of_a_kind": 20})
    with pytest.raises(Refusal, match="gives the player an edge"):
        table.change(decks=8)
