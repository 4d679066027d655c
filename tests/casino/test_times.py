from datetime import datetime

import pytest

from casino.times import milliseconds, optional_timestamp, timestamp

MOMENTS = [
    (0, "1970-01-01T00:00:00.000Z"),
    (1_767_225_600_007, "2026-01-01T00:00:00.007Z"),
    (1_835_481_599_999, "2028-02-29T23:59:59.999Z"),
]


@pytest.mark.parametrize(("ms", "text"), MOMENTS)
def test_a_time_is_written_in_utc_with_milliseconds_and_reads_back(ms, text):
    assert timestamp(ms) == optional_timestamp(ms) == text
    assert milliseconds(datetime.fromisoformat(text)) == ms


def test_no_time_stays_no_time():
    assert optional_timestamp(None) is None


def test_an_offset_names_the_same_moment():
    assert milliseconds(datetime.fromisoformat("1970-01-01T02:00:01+02:00")) == 1000


def test_a_bound_between_milliseconds_rounds_up():
    assert milliseconds(datetime.fromisoformat("1970-01-01T00:00:00.000001Z")) == 1
