"""Today's revenue by the hour, and that of the days before, from the running totals."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta

from msgspec import Struct

from casino.times import Timestamp, timestamp
from events.pacing import paced
from service.reports import periods
from service.reports.revenue.gross import Gross
from service.reports.revenue.running_totals import Quarters, RunningTotals

DAYS_SHOWN = 14  # in any zone, they lie within the days that the totals keep
HOUR_MS = 3_600_000


class RevenueFigures(Struct, frozen=True):
    """Of settled bets. `gross_gaming_revenue` is `staked` less `returned`."""

    bets: int
    staked: int
    returned: int
    gross_gaming_revenue: int


class RevenueHour(RevenueFigures, frozen=True):
    """`local_time` is the start in the report time zone, like `14:00`."""

    start: Timestamp
    local_time: str


class RevenueDay(RevenueFigures, frozen=True):
    day: str


class CurrencyRevenue(Struct, frozen=True):
    """`hours` has every hour of today, and `days` the last 14 days, ending with today."""

    currency: str
    decimals: int | None
    today: RevenueFigures
    hours: list[RevenueHour]
    days: list[RevenueDay]


class RevenueView(Struct, frozen=True):
    """It covers the log up to `position`, and lists the currencies that had a settled bet."""

    time_zone: str
    day: str
    position: int
    currencies: list[CurrencyRevenue]


def revenue_today(
    totals: RunningTotals, now: int, zone: str, decimals: Mapping[str, int]
) -> RevenueView:
    today = periods.day_of(now, zone)
    days = [today - timedelta(days=back) for back in reversed(range(DAYS_SHOWN))]
    midnights = [periods.start_of(day, zone) for day in days]
    end = periods.next_midnight(now, zone)
    hours = list(range(midnights[-1], end, HOUR_MS))
    labels = [(timestamp(hour), f"{periods.local(hour, zone):%H:%M}") for hour in hours]
    position, quarters = totals.since(midnights[0])
    by_day, by_hour = _add_up(quarters, midnights, end), _add_up(quarters, hours, end)
    currencies = []
    for currency in sorted(by_day):
        hourly = [
            RevenueHour(**gross.figures(), start=start, local_time=local_time)
            for (start, local_time), gross in zip(labels, by_hour[currency], strict=True)
        ]
        daily = [
            RevenueDay(**gross.figures(), day=str(day))
            for day, gross in zip(days, by_day[currency], strict=True)
        ]
        figures = RevenueFigures(**by_day[currency][-1].figures())
        currencies.append(CurrencyRevenue(currency, decimals.get(currency), figures, hourly, daily))
    return RevenueView(zone, str(today), position, currencies)


def _add_up(quarters: Quarters, starts: list[int], end: int) -> defaultdict[str, list[Gross]]:
    """Returns each currency's totals for the periods that follow each other from `starts`."""
    sums: defaultdict[str, list[Gross]] = defaultdict(lambda: [Gross() for _ in starts])
    for time, by_currency in paced(quarters.items()):
        if starts[0] <= time < end:
            index = bisect_right(starts, time) - 1
            for currency, gross in by_currency.items():
                sums[currency][index].merge(gross)
    return sums
