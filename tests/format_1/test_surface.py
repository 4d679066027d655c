"""Names may be added to the public surface, but none of the first release's may go."""

import re
import string

import pytest

from tests.format_1.demands import RELEASED_ID, WIDER, breaks, demands, released_demands
from tests.format_1.kit import HERE
from tests.format_1.surface import gone, surface


def test_no_route_field_error_code_flag_or_setting_has_gone():
    assert gone(HERE / "surface.txt", surface()) == []


def test_no_request_or_setting_has_a_tighter_bound_or_another_default():
    assert list(breaks(released_demands(HERE), demands())) == []


@pytest.mark.parametrize("wider", WIDER[RELEASED_ID])
def test_a_wider_pattern_takes_every_character_and_length_of_a_released_id(wider):
    firsts = string.ascii_letters + string.digits
    ids = [first + rest * n for first in firsts for rest in firsts + "_.-" for n in (0, 1, 2, 63)]
    assert all(re.fullmatch(RELEASED_ID, id) and re.fullmatch(wider, id) for id in ids)


@pytest.mark.parametrize(
    ("was", "now", "broken"),
    [
        ({"minimum": 1, "maximum": 9}, {"minimum": 0, "maximum": 10}, []),
        ({"minimum": 1, "maximum": 9}, {"minimum": 2, "maximum": 8}, ["minimum", "maximum"]),
        ({"maxLength": 9, "required": ["a"]}, {"default": 1}, []),
        ({}, {"maxLength": 9, "required": ["a"]}, ["maxLength", "required"]),
        ({"required": ["a"]}, {"required": ["a", "b"]}, ["required"]),
        ({"default": 1}, {"default": 2}, ["default"]),
        ({"default": 1}, {}, ["default"]),
    ],
)
def test_a_demand_may_be_eased_but_not_added_to(was, now, broken):
    assert [word for _, word in breaks({"field": was}, {"field": now})] == broken
