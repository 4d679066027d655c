"""Today's revenue."""

from service.access.roles import STAFF
from service.api.route import Call, route
from service.commands import currencies
from service.reports.revenue.running_totals import RunningTotals
from service.reports.revenue.today import (
    CurrencyRevenue,
    RevenueDay,
    RevenueFigures,
    RevenueHour,
    RevenueView,
    revenue_today,
)

_FIGURES = 120, 150_000, 144_600, 5400
_EUROS = CurrencyRevenue(
    "EUR",
    2,
    RevenueFigures(*_FIGURES),
    [RevenueHour(*_FIGURES, "2026-01-04T23:00:00.000Z", "00:00")],
    [RevenueDay(*_FIGURES, "2026-01-05")],
)


@route(
    "GET",
    "/v1/revenue",
    STAFF,
    response=RevenueView,
    response_example=RevenueView("Europe/Malta", "2026-01-05", 1042, [_EUROS]),
    long_read=True,
)
def get_revenue(call: Call) -> RevenueView:
    """Today's stakes and gross gaming revenue, by currency and hour, with the last 14 days.

    Days are those of the casino's report time zone, and the figures are the `revenue` report's.
    They come from running totals, so this may be called often.
    """
    house = call.house
    totals = RunningTotals(house.log, house.keyring, house.clock)
    decimals = house.handler.read(currencies.known)
    return revenue_today(totals, house.clock(), house.config.reports.report_time_zone, decimals)
