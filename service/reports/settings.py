"""The settings of reports."""

from typing import Annotated

from msgspec import Meta

from service.reports.periods import zone_names
from service.reports.streams import KINDS
from service.settings import Settings, SetupError


class ReportSettings(Settings, frozen=True):
    report_time_zone: Annotated[
        str, Meta(description="The zone of daily reports, and of requests that name none.")
    ] = "UTC"
    daily_reports: Annotated[
        str, Meta(description="The kinds of report made for each day, with commas; or `none`.")
    ] = "payout_audit,rtp,ledger,significant_events"
    max_queued_reports: Annotated[
        int, Meta(ge=1, le=1000, description="How many requested reports may be unfinished.")
    ] = 20
    large_win: Annotated[
        int, Meta(ge=1, description="A net win of this many major units is a significant event.")
    ] = 1000

    @property
    def daily_kinds(self) -> list[str]:
        names = dict.fromkeys(name.strip() for name in self.daily_reports.split(","))
        return [name for name in names if name not in ("", "none")]

    def check(self) -> None:
        if self.report_time_zone not in zone_names():
            raise SetupError("REDFELT_REPORT_TIME_ZONE must be an IANA zone, like Europe/Malta.")
        if not set(self.daily_kinds) <= set(KINDS):
            raise SetupError(f"REDFELT_DAILY_REPORTS must be `none`, or from: {', '.join(KINDS)}.")
