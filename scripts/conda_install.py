"""Installs packages from conda-forge into a folder, on a machine with no conda. Usage: FOLDER PACKAGE…"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, packages: list[str]) -> None:
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=folder, show_progress=False)


asyncio.run(main(sys.argv[1], sys.argv[2:]))
# The threads of rattler can abort an interpreter that is shutting down.
os._exit(0)
