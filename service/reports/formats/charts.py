"""Computes the coordinates of a chart's shapes, which the HTML template draws."""

from service.reports.content import Bars, Row

BAND_CENTRE = 400
BAND_HALF_WIDTH = 130  # from the centre to either end of the 99% band
FURTHEST = 1.45  # in half widths; anything further out is drawn here
LONGEST_BAR = 480


def is_bars(chart: object) -> bool:
    return isinstance(chart, Bars)


def bar_length(chart: Bars, value: float) -> float:
    greatest = max(abs(length) for _, length, _ in chart.rows) or 1
    return round(max(1, abs(value) / greatest * LONGEST_BAR), 1)


def band_x(row: Row, name: str) -> float:
    """Returns where one of a row's amounts lies on the x axis.

    Each row is scaled to its own band, so busy and quiet tables can be read side by side.
    """
    deviation = row[name] - row["expected"]
    half_width = abs(row["high_99" if deviation > 0 else "low_99"] - row["expected"]) or 1
    offset = max(-FURTHEST, min(FURTHEST, deviation / half_width))
    return float(round(BAND_CENTRE + BAND_HALF_WIDTH * offset, 1))
