"""Folders, processes and the hardware that the benchmarks run on."""

import asyncio
import os
import platform
import re
import resource
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

import click
import psutil

from service.process.workers import WORKERS
from service.storage.private_redis import find_server

START_S = 120
PACKAGES = ("flask", "gunicorn", "granian", "msgspec", "marshmallow", "redis", "eventsourcing")


class Failed(Exception):
    """A benchmark has no figure that could be trusted."""


@contextmanager
def scratch(options):
    with tempfile.TemporaryDirectory(prefix="redfelt-bench-", dir=options.folder) as folder:
        yield Path(folder)


def file_system(folder):
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    return max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype


@contextmanager
def process(command, output, stop=signal.SIGKILL, **options):
    """In a group of its own, so that its children end with it."""
    with output.open("w") as file:
        child = subprocess.Popen(
            command, stdout=file, stderr=file, start_new_session=True, **options
        )
    child.output = output
    try:
        yield child
    finally:
        child.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            child.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def require_alive(child):
    if child.poll() is not None:
        raise Failed(f"A server ended:\n{child.output.read_text()[-2000:]}")


def wait_for(is_ready, child):
    give_up = time.monotonic() + START_S
    while not is_ready():
        require_alive(child)
        if time.monotonic() > give_up:
            raise Failed(f"A server did not start:\n{child.output.read_text()[-2000:]}")
        time.sleep(0.05)


def servers():
    """Every process that the harness has started, with its part."""
    found = {}
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found[child] = _part(child)
    return found


def announce():
    """Prints each server's process id, for a profiler."""
    for child, part in servers().items():
        click.echo(f"{part} {child.pid}", err=True)
    click.echo("The load is on.", err=True)


def _part(child):
    words = child.cmdline() or [""]
    if store := re.search("redis|valkey|postgres", child.name()):
        return store[0]
    if words[-1] in WORKERS:
        return words[-1]
    if words[-1].endswith("projection"):
        return "projector"
    return "supervisor" if child.children() else "api"


class CpuMeter:
    """Shares of one core since it was made."""

    def __init__(self):
        self._parts = servers() | {psutil.Process(): "generator"}
        self._before, self._start = self._used(), time.perf_counter()

    def _used(self):
        used = {}
        for child in self._parts:
            with suppress(psutil.Error):
                used[child] = sum(child.cpu_times()[:2])
        return used

    def shares(self):
        """By part, for each process. PostgreSQL's many processes count as one."""
        seconds, shares = time.perf_counter() - self._start, {}
        for child, used in self._used().items():
            share = 100 * (used - self._before[child]) / seconds
            shares.setdefault(self._parts[child], []).append(share)
        return {
            part: [sum(each)] if part == "postgres" else sorted(each, reverse=True)
            for part, each in sorted(shares.items())
        }


async def time_loop(seconds, steps=20_000):
    """Returns the mean ns of a step of a fixed loop, which is run once a second for `seconds`.

    A shared machine's speed changes from minute to minute, and this says how fast it was.
    """
    end, times = time.monotonic() + seconds, []
    while (left_s := end - time.monotonic()) > 0:
        began = time.thread_time_ns()
        sum(step * step for step in range(steps))
        times.append((time.thread_time_ns() - began) / steps)
        await asyncio.sleep(min(1, left_s))
    return sum(times) / len(times)


def describe_cpu(shares):
    busy = {part: each for part, each in shares.items() if max(each) >= 0.5 or part == "generator"}
    return ", ".join(
        f"{part} {' + '.join(f'{share:.0f}%' for share in each)}" for part, each in busy.items()
    )


def allow_open_files(count):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < count:
        raise Failed(f"This needs {count:,} open files, and `ulimit -Hn` is {hard:,}.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count), hard))


def hardware(folder):
    cpu = platform.processor() or platform.machine()
    with suppress(OSError, TypeError):
        cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    return {
        "Processor": f"{os.cpu_count()} cores of {cpu}",
        "Memory": f"{psutil.virtual_memory().total / 2**30:.1f} GiB",
        "Disk": f"{file_system(folder)}, {_sync_ms(folder):.2f} ms to append and sync",
        "System": f"{platform.system()} {platform.release()}",
        "Load at the start": f"{os.getloadavg()[0]:.2f}",
    }


def versions(*programs):
    found = {"Python": platform.python_version(), "SQLite": sqlite3.sqlite_version}
    for program in (find_server(), *programs):
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        found[Path(program).name] = re.search(r"\d+(\.\d+)+", said)[0]
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _sync_ms(folder, count=51):
    times = []
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        for _ in range(count):
            start = time.perf_counter()
            file.write(bytes(1000))
            os.fsync(file.fileno())
            times.append(time.perf_counter() - start)
    return 1000 * sorted(times)[count // 2]
