"""Stakes and returns added up, with the bands around what was expected."""

from collections.abc import Sequence

from casino.table.odds import Odds
from service.reports.content import Row
from service.reports.returns.distribution import ReturnDistribution
from service.reports.rounds import PlayedRound

COLUMNS = (
    "currency rounds $bet $staked $returned $house_result %rtp %expected_rtp $expected "
    "$low_99 $low_95 $high_95 $high_99 outside"
)
TAILS = (0.005, 0.025, 0.975, 0.995)


class Tally:
    def __init__(self) -> None:
        self.rounds = self.bet = self.staked = self.returned = 0
        self.fixed_return = 0  # the return that chance has no part in, such as a pot less its rake
        self.has_bands = True  # false once skill has a part in the return
        self.distribution = ReturnDistribution()

    @classmethod
    def of(cls, played: PlayedRound, player: str | None = None) -> "Tally":
        """One settled round: all its seats, or only that of `player`."""
        payouts = played.payouts_to(player)
        staked = sum(paid.staked for paid in payouts)
        raised = sum(played.raises[paid.player] for paid in payouts)
        tally, expected = cls(), played.expected_return()
        tally.count(staked - raised, staked, sum(paid.returned for paid in payouts))
        if isinstance(expected, Odds):
            tally.distribution.add_round(expected, staked - raised, raised)
        else:
            tally.fixed_return = expected.amount * staked // played.pot
            tally.has_bands = player is None
        return tally

    def count(self, bet: int, staked: int, returned: int) -> None:
        self.rounds += 1
        self.bet += bet
        self.staked += staked
        self.returned += returned

    def merge(self, other: "Tally") -> None:
        self.rounds += other.rounds
        self.bet += other.bet
        self.staked += other.staked
        self.returned += other.returned
        self.fixed_return += other.fixed_return
        self.has_bands &= other.has_bands
        self.distribution.merge(other.distribution)

    def quantiles(self, probabilities: Sequence[float]) -> list[int]:
        """For each probability, returns the return that honest tables stay under that often."""
        return [
            self.fixed_return + max(0, round(quantile))
            for quantile in self.distribution.quantiles(probabilities)
        ]

    def row(self) -> Row:
        by_chance = self.distribution.expected
        expected = round(self.fixed_return + by_chance, 2) if by_chance else self.fixed_return
        row: Row = {
            "rounds": self.rounds,
            "bet": self.bet,
            "staked": self.staked,
            "returned": self.returned,
            "house_result": self.staked - self.returned,
            "rtp": round(self.returned / self.staked, 6),
            "expected": expected,
            "expected_rtp": round(expected / self.staked, 6),
        }
        if self.has_bands:
            row |= zip(
                ("low_99", "low_95", "high_95", "high_99"), self.quantiles(TAILS), strict=True
            )
            for level in (95, 99):
                if not row[f"low_{level}"] <= self.returned <= row[f"high_{level}"]:
                    row["outside"] = level
        return row
