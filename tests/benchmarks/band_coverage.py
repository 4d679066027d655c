"""How often honest tables fall outside the bands: `python -m tests.benchmarks.band_coverage`."""

import random
import sys

from tests.service.reports.kit import simulate

EVEN, MIXED, WHALES = (100,), (10, 50, 100, 500), (10,) * 99 + (10_000,)
CASES = [
    (10, 1, "optimal", EVEN),
    (50, 1, "never", EVEN),
    (100, 1, "optimal", EVEN),
    (100, 1, "always", EVEN),
    (100, 7, "optimal", MIXED),
    (100, 1, "optimal", WHALES),
    (500, 1, "optimal", EVEN),
    (500, 7, "optimal", MIXED),
]


def main(tables):
    print("| Rounds | Seats | Raising | Bets | Outside 95% | Outside 99% | Below | Above |")
    print("|---|---|---|---|---|---|---|---|")
    for seed, (rounds, seats, play, bets) in enumerate(CASES):
        rng = random.Random(seed)
        rows = [simulate(rng, rounds, seats, play, bets) for _ in range(tables)]
        below = sum(row["returned"] < row["low_99"] for row in rows)
        above = sum(row["returned"] > row["high_99"] for row in rows)
        counts = (sum("outside" in row for row in rows), below + above, below, above)
        shares = " | ".join(f"{count / tables:.2%}" for count in counts)
        sizes = f"{min(bets):,} to {max(bets):,}" if len(bets) > 1 else bets[0]
        print(f"| {rounds} | {seats} | {play} | {sizes} | {shares} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
