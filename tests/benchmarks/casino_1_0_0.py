"""Plays a casino with Redfelt 1.0.0, and keeps it until standard input is closed.

It takes a data folder and a number of events. It runs on a checkout of 1.0.0, so the modules that
it imports are that version's.
"""

import random
import sys

from service.commands.request import SYSTEM, Request
from service.signing.checkpoints import sign_checkpoint
from tests.benchmarks.audit import GAMES, play
from tests.benchmarks.seeded import QuickCasino
from tests.benchmarks.stacks import RATE_LIMITS


def main(folder, size):
    rng, events = random.Random(0), 0
    with QuickCasino.opened({"REDFELT_DATA_DIR": folder} | RATE_LIMITS) as casino:
        for number, game in enumerate(GAMES):
            casino.full_table(f"t{number}", game)
        while events < int(size):
            events += play(casino, f"t{rng.randrange(len(GAMES))}", rng)
        sign_checkpoint(casino.house, Request(SYSTEM))
        print("ready", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
