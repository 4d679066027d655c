"""Times `redfelt audit` against that of 1.0.0: `python -m tests.benchmarks.audit EVENTS...`.

The log is real play at eight Red Dog and two Red Carpet tables. To build it quickly, one append
holds many commands. Version 1.0.0 plays it, since its auditor does not know today's rules. Today's
version then adds the Merkle tree and a close, which only its own audit works out again.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import click
import psutil
import pytest

from casino.red_carpet import auction, showdown
from casino.red_carpet.moves import Bid, Pass, Select
from casino.red_dog import deal
from casino.red_dog.moves import Raise, Stand
from casino.table.actions import PlaceBet
from casino.table.commands import Act
from events.commit import Actor
from service.closes.making import close_now
from service.commands import tables
from service.commands.aggregate_types import TABLES
from service.commands.request import SYSTEM, Request
from service.settings.config import Config
from service.settings.store import StoreSettings
from service.startup import visit
from service.storage.private_redis import PrivateRedis
from tests.benchmarks.figures import Figure, Findings, alternate, ratio
from tests.benchmarks.machine import Failed, scratch
from tests.running import REDFELT, ROOT
from tests.upgrade.kit import check_out_1_0_0

GAMES = ["red_dog"] * 8 + ["red_carpet"] * 2
COMMANDS_AN_APPEND = 200
SAMPLE_S = 0.1  # between looks at the memory

# A process starts with its parent's peak memory, so a small parent does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run([sys.executable, "-m", "service.cli", *sys.argv[1:]], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
seconds, cpu = time.monotonic() - start, used.ru_utime + used.ru_stime
print(f"{seconds:.1f} s ({cpu:.1f} s of CPU), peak memory {megabytes:.0f} MB", file=sys.stderr)
"""


def next_move(table, rng):
    round = table.round
    if round.phase == "betting":
        seat = next(seat for seat in table.seats if seat not in round.bets)
        return seat, PlaceBet(amount=100, client_seed=rng.randbytes(8).hex())
    if round.phase == "raising":
        return deal.unanswered(round)[0].seat, rng.choice([Raise(amount=50), Stand()])
    if round.phase == "selecting":
        seat = showdown.undecided(round)[0]
        return seat, Select(decision=None, cards=round.play.players[seat].cards[:4])
    least, _ = auction.bid_limits(round, round.play.turn)
    return round.play.turn, rng.choice([Bid(decision=None, points=least), Pass(decision=None)])


def play(casino, id, rng):
    """Gives the number of events appended."""

    def decide(work):
        for _ in range(COMMANDS_AN_APPEND):
            table = work.state(TABLES, id)
            seat, action = next_move(table, rng)
            player = table.seats[seat].player
            sender = Actor("player", player), "act"
            tables.decide_and_emit(work, id, Act(player, table.round.number, action), sender)
        counted[:] = [len(change.commit.events) for change in work.changes]
        return work.outcome(TABLES, id)

    counted = []
    casino.house.handler.run(Request(SYSTEM), "act", TABLES.stream(id), decide)
    casino.house.projector.caught_up()
    return sum(counted)


def measure(options, size=1_000_000):
    with scratch(options) as folder:
        try:
            old_source = check_out_1_0_0(folder / "1.0.0", "tests")
        except pytest.skip.Exception as reason:
            raise Failed(reason.msg) from None
        with _played_by_1_0_0(old_source, folder / "data", 3000 if options.quick else size):
            upgrade(folder / "data")
            return compare(old_source, folder / "data", options.runs)


@contextmanager
def _played_by_1_0_0(old_source, data, size):
    command = [sys.executable, "-P", Path(__file__).with_name("casino_1_0_0.py"), data, str(size)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        PrivateRedis(StoreSettings(data_dir=str(data))).running(),
        subprocess.Popen(command, env=_importing(old_source), **pipes) as player,
    ):
        if b"ready\n" not in player.stdout:
            raise Failed("Redfelt 1.0.0 could not make the casino.")
        yield


def upgrade(data):
    with visit(Config({"REDFELT_DATA_DIR": str(data)})) as house:
        close_now(house.handler, house.recovery.loss_detector, house.keyring, "UTC")
        house.tlog.update()
        house.projector.caught_up()


def compare(old_source, data, runs):
    sources = {"1.0.0": old_source, "Redfelt": ROOT}
    for source in sources.values():  # so that no timed run compiles its modules
        _start(source, "audit", "--help").communicate()
    audits = {name: partial(_audit, source, data) for name, source in sources.items()}
    old, new = alternate(audits, runs).values()
    if len({run.sizes for run in (*old, *new)}) > 1:
        raise Failed(f"The audits covered different logs: {old[0].sizes}; {new[0].sizes}.")
    old_time = Figure("Time of 1.0.0", "s", [run.seconds for run in old])
    new_time = Figure("Time", "s", [run.seconds for run in new])
    figures = [
        old_time,
        new_time,
        ratio("Speed against 1.0.0", old_time, new_time, ("at least", 2.5)),
        Figure("Peak memory of 1.0.0", "MB", [run.megabytes for run in old]),
        Figure("Peak memory, all processes", "MB", [run.megabytes for run in new], ("under", 300)),
    ]
    return Findings("Audit", figures, [f"{new[0].sizes}."])


def _audit(source, data):
    """Adds up each process's peak, so the pages that they share count twice."""
    start, peaks = time.monotonic(), {}
    with _start(source, "audit", "--json", "--data-dir", data) as command:
        while command.returncode is None:
            with suppress(psutil.NoSuchProcess):
                for process in (command, *command.children(recursive=True)):
                    peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
            with suppress(subprocess.TimeoutExpired):
                output, errors = command.communicate(timeout=SAMPLE_S)
    seconds = time.monotonic() - start
    if command.returncode:
        raise Failed(f"The audit in {source} failed: {output[:2000]}{errors[-2000:]}")
    audit = json.loads(output)
    if audit["read_models_position"] != audit["position"]:
        raise Failed(f"The audit in {source} did not check all of the read models.")
    sizes = ", ".join(f"{audit[name]:,} {name}" for name in ("events", "commits", "rounds"))
    return SimpleNamespace(seconds=seconds, megabytes=sum(peaks.values()) / 2**20, sizes=sizes)


def _start(source, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen([*REDFELT, *words], cwd=source, env=_importing(source), **pipes)


def _importing(source):
    return os.environ | {"PYTHONPATH": str(source)}


@click.command()
@click.argument("sizes", metavar="EVENTS...", type=click.IntRange(1), nargs=-1, required=True)
def main(sizes):
    for size in sizes:
        click.echo(measure(SimpleNamespace(folder=None, quick=False, runs=1), size).markdown())


if __name__ == "__main__":
    main()
