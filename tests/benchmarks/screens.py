"""Players' open streams, and the memory that idle ones take."""

import asyncio
import itertools
import re

from tests.benchmarks import stacks
from tests.benchmarks.figures import Figure, Findings
from tests.benchmarks.machine import Failed, allow_open_files, servers

SEATS = 7
STREAMS_A_PLAYER = 25  # REDFELT_MAX_STREAMS_PER_PLAYER is 32
AT_ONCE = 50
VERSION = re.compile(rb"id: (\d+)\ndata: ")


async def open_screen(port, table, token):
    """A stream that has had its first view. A refusal is also a 200, but ends without one."""
    reader, writer = await asyncio.open_connection(stacks.HOST, port)
    request = f"GET /v1/tables/{table}/stream HTTP/1.1\r\nHost: {stacks.HOST}\r\n"
    writer.write(f"{request}Authorization: Bearer {token}\r\n\r\n".encode())
    said = await reader.readuntil(b"\r\n\r\n")
    while said.startswith(b"HTTP/1.1 200") and b"\r\n0\r\n" not in said:
        if VERSION.search(said) and said.rstrip(b"\r\n").endswith(b"}") and b"\n\n" in said[-4:]:
            return reader, writer
        if not (more := await reader.read(65536)):
            break
        said += more
    raise Failed(f"A stream was refused: {said[:1000]!r}")


async def open_screens(port, seats):
    screens = []
    for first in range(0, len(seats), AT_ONCE):
        opening = (open_screen(port, *seat) for seat in seats[first : first + AT_ONCE])
        screens += await asyncio.gather(*opening)
    return screens


def seats_of(tokens):
    return [(table, token) for table, of_table in tokens.items() for token in of_table]


def measure_idle(options):
    count, hold_s = (200, 0.5) if options.quick else (10_000, 16)
    allow_open_files(count + 2000)
    # With the streams that warm it up, there are more than one process takes by default.
    with stacks.redfelt(options, REDFELT_MAX_STREAMS=str(2 * count)) as server:
        seats = seats_of(server.seat(count // (SEATS * (STREAMS_A_PLAYER - 1)) + 1, SEATS))
        kib = asyncio.run(_idle(server.port, seats, count, hold_s)) / 1024 / count
    figure = Figure("Memory for each stream", "KiB", [kib], ("under", 30))
    return Findings("Idle streams", [figure], [f"{count:,} streams, held for {hold_s} s."])


async def _idle(port, seats, count, hold_s):
    # One for each table first, so that what a process sets up once is not counted.
    screens = await open_screens(port, seats[::SEATS])
    before = _api_memory()
    screens += await open_screens(port, list(itertools.islice(itertools.cycle(seats), count)))
    endings = [asyncio.create_task(reader.readuntil(b"\r\n0\r\n")) for reader, _ in screens]
    ended, _ = await asyncio.wait(endings, timeout=hold_s)
    grown = _api_memory() - before
    for ending, (_, writer) in zip(endings, screens, strict=True):
        ending.cancel()
        writer.close()
    if ended:
        raise Failed(f"{len(ended)} streams ended while they were idle.")
    return grown


def _api_memory():
    return sum(child.memory_info().rss for child, part in servers().items() if part == "api")
