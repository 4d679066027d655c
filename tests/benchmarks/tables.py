"""Full tables at a human pace: from an action to every screen, and the timers meanwhile."""

import asyncio
import gc
import time
from collections import defaultdict

from events.aggregate import Aggregate
from service.commands.aggregate_types import TABLES
from service.settings.config import Config
from service.startup import open_house
from tests.benchmarks import players, stacks
from tests.benchmarks.figures import Figure, Findings, percentile
from tests.benchmarks.machine import (
    CpuMeter,
    Failed,
    allow_open_files,
    announce,
    describe_cpu,
    time_loop,
)
from tests.benchmarks.players import HUMAN, HURRIED, Table
from tests.benchmarks.screens import SEATS


def measure(options):
    count, pace, warm_s = (3, HURRIED, 0.5) if options.quick else (options.tables, HUMAN, 15)
    seconds = options.seconds or (6 if options.quick else 45)
    allow_open_files(2 * count * SEATS + 200)
    with stacks.redfelt(options) as server:
        tokens = server.seat(count, SEATS, **pace.table_settings())
        playing = _play(server.port, tokens, pace, warm_s, seconds)
        tables, start, end_ms, cpu, step_ns = players.run(playing)
        lateness = _lateness(server.environ, until=end_ms)
    delays = [ms for table in tables for ms in table.delays_ms(start, start + seconds)]
    if not delays or not lateness:
        raise Failed("No action was taken, or no deadline passed. Give it more --seconds.")
    late, failed = players.count_refusals(tables)
    figures = [
        Figure("Action to the last screen, median", "ms", [percentile(delays, 50)]),
        Figure("Action to the last screen, p99", "ms", [percentile(delays, 99)], ("under", 250)),
        Figure("Actions refused as late", "", [late], ("at most", 0)),
        Figure("Actions that failed", "", [failed], ("at most", 0)),
        Figure("Timers that fired early", "", [sum(ms < 0 for ms in lateness)], ("at most", 0)),
        Figure("Timer lateness, p99", "ms", [percentile(lateness, 99)], ("under", 100)),
    ]
    notes = [
        f"{count} tables and {count * SEATS:,} streams for {seconds:g} s: "
        f"{len(delays) / seconds:,.0f} actions a second, and {len(lateness):,} deadlines in all.",
        f"CPU: {describe_cpu(cpu)}. The fixed loop took {step_ns:.0f} ns a step.",
    ]
    return Findings("Full tables", figures, notes)


async def _play(port, tokens, pace, warm_s, seconds):
    async with asyncio.TaskGroup() as tasks:
        tables = [Table(port, name, of_table, pace, tasks) for name, of_table in tokens.items()]
        await players.start_playing(tables, warm_s)
        await asyncio.sleep(warm_s)
        announce()
        gc.freeze()  # or the generator's own pauses would count against the server
        meter, start = CpuMeter(), time.perf_counter()
        step_ns = await time_loop(seconds)
        end_ms, cpu = time.time() * 1000, meter.shares()
        await players.stop_playing(tables)
    return tables, start, end_ms, cpu, step_ns


def _lateness(environ, until):
    """For each deadline up to `until` that passed: the commit's time less the deadline, in ms."""
    house, heads, lateness = open_house(Config(environ)), defaultdict(Aggregate), []
    now = house.clock()
    for entry in house.log.scan(0, house.log.position()):
        if TABLES.id_of(entry.stream):
            before = heads[entry.stream].state
            heads[entry.stream], commit = TABLES.advance(heads[entry.stream], entry)
            if commit.intent == "timer" and min(commit.time, due := TABLES.due(before)) <= until:
                lateness.append(commit.time - due)
    house.store.close()
    unfired = (TABLES.due(head.state) for head in heads.values())
    return lateness + [now - due for due in unfired if due is not None and due <= until]
