"""Return to player: actual against expected, and the cards' frequencies."""

from collections import defaultdict, deque
from datetime import date

from casino.games import GAMES
from service.reports.content import MAX_CHART_ROWS, Bands, ReportContent, Row
from service.reports.periods import day_of
from service.reports.returns.samples import Samples
from service.reports.returns.significance import FALSE_ALARM_RATE, find_alarms
from service.reports.returns.tally import COLUMNS, Tally
from service.reports.rounds import PlayedRound, ended_rounds
from service.reports.source import Source

VERDICT = "threshold finding"
CARD_TEST = f"by cards chi_square p_value furthest | g {VERDICT}"
RETURN_NOTE = (
    "Expected return follows the bets and raises really made. One honest row in a hundred falls "
    "outside its 99% band, so that alone is no finding. A result is one if it is less likely than "
    f"its threshold, and the report's thresholds add up to {FALSE_ALARM_RATE:.0%}."
) + "".join(f" {game.return_note}" for game in GAMES.values() if game.return_note)
CARDS_NOTE = (
    "The p value is the G-test's, and one under the threshold is a finding. A row without one has "
    "too few cards."
) + "".join(f" {game.cards_note}" for game in GAMES.values() if game.cards_note)
POOLS_NOTE = (
    "Tables with the same odds, taken together. A pool of one table is tested as that table."
)


class Returns:
    def __init__(self, content: ReportContent, source: Source) -> None:
        self.content, self.source = content, source
        self.samples = Samples()
        self.unlisted_days: defaultdict[str, dict[date, Tally]] = defaultdict(dict)  # by table
        self.days: defaultdict[tuple[date, str], Tally] = defaultdict(Tally)  # and currency
        add = content.add_section
        self.by_currency = add("currencies", "By currency", f"{COLUMNS} | {VERDICT}", RETURN_NOTE)
        pool_columns = f"| game terms table_count {COLUMNS} {VERDICT}"
        self.by_pool = add("pools", "By game and terms", pool_columns, POOLS_NOTE)
        self.by_table = add("tables", "By table", f"table game {COLUMNS} | {VERDICT}")
        self.by_day = add("days", "By day", f"day {COLUMNS}")
        self.by_table_day = add("table_days", "By table and day", f"day table {COLUMNS}")
        pool_columns = f"| game terms table_count {CARD_TEST}"
        self.pool_tests = add("pool_card_tests", "Are the cards even?", pool_columns, CARDS_NOTE)
        self.card_tests = add("card_tests", "Each table's cards", f"table {CARD_TEST}")
        self.cards = add("card_frequencies", "Card frequencies", "table card count expected_count")

    def add(self, played: PlayedRound) -> None:
        spec = self.content.spec
        if spec.player and not played.payouts_to(spec.player):
            return
        table = self.source.reported_as(played.table)
        self.samples.add_cards(table, played)
        if played.payouts:
            tally, day = Tally.of(played, spec.player), day_of(played.ended_at, spec.time_zone)
            self.samples.add_return(table, played, tally)
            # Times rise only within one stream, so a copy may yet end a round on an earlier day.
            if day not in self.unlisted_days[table] and table not in self.source.copied:
                self._list_table_days(table)
            self.unlisted_days[table].setdefault(day, Tally()).merge(tally)

    def write(self) -> None:
        """Tests the samples and fills the sections, once every round has been added."""
        samples, rows = self.samples, []
        for table, sample in sorted(samples.table_returns.items()):
            self.source.advance(1)
            self._list_table_days(table)
            rows.append(sample.row)
        for code, detail, row in find_alarms(samples):  # which adds its verdict to the rows
            self.content.add_finding(code, detail, **row, paid=row.get("returned"))
        for row in rows:
            self.by_table.add(row)
        for _, sample in sorted(samples.currency_returns.items()):
            self.by_currency.add(sample.row)
        for _, sample in sorted(samples.pool_returns.items()):
            self.by_pool.add(sample.row | {"table_count": len(sample.tables)})
        # The chart has limited room: tables with a finding come first, then the busiest.
        rows.sort(key=lambda row: (not row.get("finding"), -row["rounds"]))
        self._chart("Return by table", [(row["table"], row) for row in rows[:MAX_CHART_ROWS]])
        self._list_days()
        self._list_cards()
        self.content.figures["rounds"] = sum(row["rounds"] for row in rows)

    def _list_days(self) -> None:
        latest: deque[tuple[str, Row]] = deque(maxlen=MAX_CHART_ROWS)
        for (day, currency), tally in sorted(self.days.items()):
            row = {"day": day, "currency": currency} | tally.row()
            self.by_day.add(row)
            latest.append((f"{day} {currency}", row))
        self._chart("Return by day", list(latest))

    def _list_table_days(self, table: str) -> None:
        """Writes the rows of a table's days so far, which frees their memory."""
        about = self.samples.table_returns[table].about
        for day, tally in sorted(self.unlisted_days.pop(table, {}).items()):
            self.by_table_day.add({"day": day, **about, **tally.row()})
            self.days[day, about["currency"]].merge(tally)

    def _list_cards(self) -> None:
        for _, pool in sorted(self.samples.pool_cards.items()):
            for row in pool.rows:
                self.pool_tests.add(row | {"table_count": len(pool.tables)})
        for _, sample in sorted(self.samples.table_cards.items()):
            self.source.advance(1)
            for row in sample.rows:
                self.card_tests.add(row)
            for row in sample.cards.rows():
                self.cards.add(sample.about | row)

    def _chart(self, title: str, rows: list[tuple[str, Row]]) -> None:
        self.content.charts.append(Bands(title, [pair for pair in rows if "low_99" in pair[1]]))


def fill(content: ReportContent, source: Source) -> None:
    content.title = "Return to player"
    returns = Returns(content, source)
    for played in ended_rounds(source):
        returns.add(played)
    returns.write()
    content.record_span(source.span)
