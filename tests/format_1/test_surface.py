"""Names may be added to the public surface, but none of the first release's may go."""

from tests.format_1.kit import HERE
from tests.format_1.surface import surface


def without_schema_version(line):
    """A later one may replace an event's, and the frozen casino shows that the old is read."""
    return line.partition("/")[0] if line.startswith("stored ") else line


def test_no_route_field_error_code_flag_or_setting_has_gone():
    today = set(map(without_schema_version, surface()))
    promised = (HERE / "surface.txt").read_text().splitlines()
    assert [line for line in promised if without_schema_version(line) not in today] == []
