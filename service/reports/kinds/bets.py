"""One row for each bet: a seat's stake in a round that has ended."""

from collections import Counter, defaultdict

from casino.refusals import Reason, Refusal
from casino.table.events import BetRefunded, PayoutMade
from casino.times import timestamp
from events.commit import header
from service.reports.content import Bars, ReportContent, Row
from service.reports.periods import day_of
from service.reports.rounds import PlayedRound, ended_rounds
from service.reports.source import Source

# A report's files wait in Redis, which play needs too. This many also fit one spreadsheet.
MAX_BETS = 1_000_000
TOO_MANY_BETS = Reason(
    "too_many_bets", f"The period has more than {MAX_BETS:,} bets. Ask for a shorter one."
)
SUMMED = ("staked", "returned", "refunded", "gross_gaming_revenue")
SUM_COLUMNS = " ".join(f"${name}" for name in SUMMED)
COLUMNS = (
    "day placed_at ended_at round table game player seat wallet currency $bet $raised outcome "
    f"{SUM_COLUMNS} position"
)
NOTE = (
    "Staked is the bet and any raise, and returned includes the stake. A void has neither: its "
    "stake is refunded. A bet that was taken back before the deal is not listed."
)

_BET_ENDINGS = (b'"type":"payout.made/', b'"type":"bet.refunded/')


class BetList:
    """The section that lists bets, and their totals by currency."""

    def __init__(self, content: ReportContent, source: Source, columns: str = COLUMNS) -> None:
        self._spec, self._source = content.spec, source
        self.section = content.add_section("bets", "Bets", columns, NOTE)
        self.totals: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, played: PlayedRound) -> None:
        endings: list[PayoutMade | BetRefunded] = [*played.payouts, *played.refunds]
        for ending in endings:
            if self._spec.player in (None, ending.player):
                if self.section.count >= MAX_BETS:
                    raise Refusal(TOO_MANY_BETS)
                row = self._row(played, ending)
                self.section.add(row)
                sums = {name: row[name] for name in SUMMED}
                self.totals[played.currency].update(sums, bets=1)

    def _row(self, played: PlayedRound, ending: PayoutMade | BetRefunded) -> Row:
        outcome, staked, returned, refunded = "void", 0, 0, 0
        if isinstance(ending, PayoutMade):
            outcome, staked, returned = ending.outcome, ending.staked, ending.returned
        else:
            refunded = ending.amount
        raised = played.raises[ending.player]
        return {
            "day": day_of(played.ended_at, self._spec.time_zone),
            "placed_at": timestamp(played.placed_at[ending.player]),
            "ended_at": timestamp(played.ended_at),
            "round": played.id,
            "table": self._source.reported_as(played.table),
            "game": played.game.name,
            "player": ending.player,
            "seat": ending.seat,
            "wallet": played.wallet,
            "currency": played.currency,
            "bet": staked + refunded - raised,
            "raised": raised,
            "outcome": outcome,
            "staked": staked,
            "returned": returned,
            "refunded": refunded,
            "gross_gaming_revenue": staked - returned,
            "position": played.position,
        }


def _refuse_if_too_many(source: Source) -> None:
    """Refuses a period with too many bets early, by counting them without decoding them."""
    spec, span, count = source.spec, source.span, 0
    # Placing a bet takes a commit, so a short span needs no counting.
    if spec.table or spec.player or span.until - span.after <= MAX_BETS:
        return
    for entry in span.entries():
        source.advance(0)
        ended = sum(map(entry.body.count, _BET_ENDINGS))
        if ended and spec.holds(header(entry).time):
            count += ended
            if count > MAX_BETS:
                raise Refusal(TOO_MANY_BETS)


def fill(content: ReportContent, source: Source) -> None:
    _refuse_if_too_many(source)
    content.title = "Bets"
    note = "The count includes voided bets."
    totals = content.add_section("totals", "Totals", f"currency bets {SUM_COLUMNS}", note)
    bets = BetList(content, source)
    for played in ended_rounds(source):
        bets.add(played)
    content.record_span(source.span)
    by_currency = sorted(bets.totals.items())
    for currency, sums in by_currency:
        totals.add({"currency": currency, **sums})
    content.figures["bet_count"] = bets.section.count
    counts = [(currency, sums["bets"]) for currency, sums in by_currency]
    content.charts.append(Bars.of_counts("Bets by currency", counts))
