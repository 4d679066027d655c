"""Formats a report's money and times for people: on its page, in its lists and in its sentences."""

from collections.abc import Mapping
from datetime import datetime

from casino.times import Timestamp, milliseconds
from service.reports import periods
from service.text.printing import major_units


class Formatter:
    def __init__(self, decimals: Mapping[str, int], zone: str) -> None:
        self.decimals, self._zone = decimals, zone

    def amount(self, amount: int, currency: str | None, separator: str = ",") -> str:
        """Writes major units. If the currency's decimals are unknown, it says "minor units"."""
        if currency is None or currency not in self.decimals:
            return f"{major_units(amount, 0, separator)} minor units"
        return major_units(amount, self.decimals[currency], separator)

    def money(self, amount: int, currency: str) -> str:
        return f"{self.amount(amount, currency)} {currency}"

    def time(self, moment: int | Timestamp) -> str:
        """Writes local time with its offset, which tells apart the hour that occurs twice."""
        if isinstance(moment, str):
            moment = milliseconds(datetime.fromisoformat(moment))
        return periods.local(moment, self._zone).isoformat(" ", "seconds")
