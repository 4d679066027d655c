"""As many players again arrive at a busy casino: who is turned away, and how the rest play on."""

import asyncio
import gc
import time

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
    seconds = options.seconds or (3 if options.quick else 60)
    allow_open_files(4 * count * SEATS + 200)
    with stacks.redfelt(options) as server:
        seated = server.seat(count, SEATS, **pace.table_settings())
        arriving = server.open_tables("new", count + 1, SEATS, **pace.table_settings())
        return players.run(_play(server.port, seated, arriving, pace, warm_s, seconds))


async def _play(port, seated, arriving, pace, warm_s, seconds):
    async with asyncio.TaskGroup() as tasks:
        old = [Table(port, name, tokens, pace, tasks) for name, tokens in seated.items()]
        *new, last = [Table(port, name, tokens, pace, tasks) for name, tokens in arriving.items()]
        await players.start_playing(old, warm_s)
        await asyncio.sleep(warm_s)
        announce()
        gc.freeze()
        meter, began = CpuMeter(), time.perf_counter()
        arrivals = [
            tasks.create_task(_arrive(table, seat, seconds / 2 * number / len(new)))
            for number, table in enumerate(new)
            for seat in range(SEATS)
        ]
        step_ns = await time_loop(seconds)
        cpu, ended = meter.shares(), time.perf_counter()
        admitted = sum(len(table.screens) for table in new)
        for arrival in arrivals:
            arrival.cancel()
        for table in new:
            table.close()
        await last.buy_in(0, retry_s=1)
        recovered = time.perf_counter()
        await asyncio.sleep(seconds / 3)
        await players.stop_playing(old)
        last.close()
    during = [ms for table in old for ms in table.delays_ms(began, ended)]
    after = [ms for table in old for ms in table.delays_ms(recovered, recovered + seconds / 3)]
    if not during or not after:
        raise Failed("No action was taken. Give it more --seconds.")
    late, failed = players.count_refusals(old + new)
    figures = [
        Figure("Under the overload: to the last screen, median", "ms", [percentile(during, 50)]),
        Figure("Under the overload: to the last screen, p99", "ms", [percentile(during, 99)]),
        Figure("Actions refused as late", "", [late], ("at most", 0)),
        Figure("Actions that failed", "", [failed], ("at most", 0)),
        Figure("From the newcomers' leaving to the next new seat", "s", [recovered - ended]),
        Figure("After that: to the last screen, p99", "ms", [percentile(after, 99)]),
    ]
    notes = [
        f"{len(old)} tables played. Of {len(new) * SEATS:,} newcomers, {admitted:,} were let in, "
        f"and {sum(table.turned_away for table in new):,} requests were turned away.",
        f"CPU meanwhile: {describe_cpu(cpu)}. The fixed loop took {step_ns:.0f} ns a step.",
    ]
    return Findings("Overload", figures, notes)


async def _arrive(table, seat, after_s):
    await asyncio.sleep(after_s)
    await table.buy_in(seat)
    await table.open_screen(seat)
    if not table.playing:
        table.play()
