"""Names may be added to the public surface, but none of those of 1.1.0 may go."""

from tests.format_1.demands import breaks, demands, released_demands
from tests.format_1.surface import gone
from tests.release_1_1.kit import FROZEN
from tests.release_1_1.surface import surface


def test_no_route_field_error_code_flag_setting_webhook_or_message_has_gone():
    assert gone(FROZEN / "surface.txt", surface()) == []


def test_no_request_or_setting_has_a_tighter_bound_or_another_default():
    assert list(breaks(released_demands(FROZEN), demands())) == []
