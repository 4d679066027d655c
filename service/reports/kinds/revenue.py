"""Gross gaming revenue by day, game and currency, and the adjustments that stand beside it."""

from collections import Counter, defaultdict
from typing import NamedTuple

from casino import postings
from casino.player.events import Adjusted
from casino.table.odds import Prize
from events.commit import Entry
from service.commands.aggregate_types import PLAYERS
from service.reports.content import MAX_CHART_ROWS, Bars, ReportContent, Row
from service.reports.periods import day_of
from service.reports.revenue.gross import Gross
from service.reports.rounds import PlayedRound, RoundReader
from service.reports.source import Source

FIGURES = (
    "rounds bets $staked $returned $gross_gaming_revenue $rake $pushed $voided "
    "$awards $adjustments $after_adjustments"
)
NOTE = (
    "Gross gaming revenue is what was staked on settled bets, less what they returned. The rake is "
    "part of it. Pushed stakes are in both staked and returned, and voided ones in neither. Awards "
    "and adjustments are what the house paid to players outside the games."
)
# Each list's name, its title, and the columns that it is split by.
LISTS = (
    ("currencies", "By currency", ("currency",)),
    ("games", "By game", ("game", "currency")),
    ("wallets", "By kind of wallet", ("wallet", "currency")),
    ("days", "By day and game", ("day", "game", "currency")),
    ("tables", "By table", ("table", "game", "currency")),
)

_Sums = defaultdict[tuple[str | None, ...], Counter[str]]  # by the values of a list's split columns


class Dimensions(NamedTuple):
    """What revenue is split by. An adjustment that names no round has no table or game."""

    day: str
    table: str | None
    game: str | None
    wallet: str
    currency: str


class Revenue:
    def __init__(self, content: ReportContent, source: Source) -> None:
        self.content, self.spec, self.source = content, content.spec, source
        self.sums: dict[str, _Sums] = {name: defaultdict(Counter) for name, _, _ in LISTS}

    def add_round(self, played: PlayedRound) -> None:
        player = self.spec.player
        payouts = played.payouts_to(player)
        voided = sum(each.amount for each in played.refunds if player in (None, each.player))
        if not payouts and not voided:
            return
        gross = Gross()
        for paid in payouts:
            gross.add(paid)
        figures = gross.figures() | {"rounds": int(bool(payouts)), "voided": voided}
        figures["pushed"] = sum(paid.staked for paid in payouts if paid.outcome == "push")
        revenue = figures["gross_gaming_revenue"]
        if payouts and isinstance(played.expected_return(), Prize):  # played for a pot
            figures["rake"] = revenue
        house = postings.house(played.table)
        posted = sum(postings.change(paid.postings, house) for paid in payouts)
        if posted != revenue:
            self._report_difference(played, revenue, posted)
        table, day = self.source.reported_as(played.table), self._day(played.ended_at)
        self._add(Dimensions(day, table, played.game.name, played.wallet, played.currency), figures)

    def add_adjustments(self, entry: Entry) -> None:
        if b'"wallet.adjusted/' not in entry.body or not PLAYERS.id_of(entry.stream):
            return
        commit, source = PLAYERS.decode(entry), self.source
        if not self.spec.holds(commit.time):
            return
        for event in commit.events:
            if isinstance(event, Adjusted) and source.concerns(event.table, event.player):
                table = event.table and source.reported_as(event.table)
                game = table and source.game_of(table)
                day, wallet = self._day(commit.time), wallet_of(event)
                dimensions = Dimensions(day, table, game, wallet, event.currency)
                self._add(dimensions, {"awards" if event.dispute else "adjustments": event.amount})

    def write(self) -> None:
        content = self.content
        for name, title, split_by in LISTS:
            columns = " ".join([*split_by, FIGURES])
            section = content.add_section(
                name, title, columns, NOTE if name == "currencies" else ""
            )
            for key in sorted(self.sums[name], key=lambda key: [part or "" for part in key]):
                section.add(dict(zip(split_by, key, strict=True)) | self._row(self.sums[name][key]))
        content.figures["rounds"] = sum(sums["rounds"] for sums in self.sums["currencies"].values())
        self._chart()

    def _day(self, time: int) -> str:
        return str(day_of(time, self.spec.time_zone))

    def _add(self, dimensions: Dimensions, figures: dict[str, int]) -> None:
        for name, _, split_by in LISTS:
            key = tuple(getattr(dimensions, column) for column in split_by)
            self.sums[name][key].update(figures)

    def _row(self, sums: Counter[str]) -> Row:
        row: Row = {name: sums[name] for name in FIGURES.replace("$", "").split()}
        paid_outside_games = sums["awards"] + sums["adjustments"]
        row["after_adjustments"] = sums["gross_gaming_revenue"] - paid_outside_games
        if self.spec.player:
            row["rake"] = None  # it is taken from the pot, and not from any one seat
        return row

    def _report_difference(self, played: PlayedRound, revenue: int, posted: int) -> None:
        money, currency = self.content.formatter.money, played.currency
        detail = (
            f"The payouts leave the house {money(revenue, currency)}, "
            f"but its account in the ledger gained {money(posted, currency)}."
        )
        about = {"round": played.id, "currency": currency, "position": played.position}
        self.content.add_finding("revenue_differs_from_ledger", detail, **about)

    def _chart(self) -> None:
        by_currency: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        for (day, _, currency), sums in self.sums["days"].items():
            by_currency[currency][str(day)] += sums["gross_gaming_revenue"]
        amount = self.content.formatter.amount
        for currency in sorted(by_currency, key=str):
            latest = sorted(by_currency[currency].items())[-MAX_CHART_ROWS:]
            rows = [(day, revenue, amount(revenue, currency)) for day, revenue in latest]
            self.content.charts.append(Bars(f"Gross gaming revenue in {currency}", rows))


def wallet_of(adjusted: Adjusted) -> str:
    """The kind of wallet that an adjustment was paid to."""
    operator_wallet = postings.operator_wallet(adjusted.player)
    return "operator" if postings.change(adjusted.postings, operator_wallet) else "internal"


def fill(content: ReportContent, source: Source) -> None:
    content.title = "Gross gaming revenue"
    revenue, rounds = Revenue(content, source), RoundReader(source)
    for entry in source.entries():
        for played in rounds.read(entry):
            revenue.add_round(played)
        revenue.add_adjustments(entry)
    revenue.write()
    content.record_span(source.span)
