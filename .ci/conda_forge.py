"""Installs one conda-forge package into a folder, on a machine that has no conda."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix, package):
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
