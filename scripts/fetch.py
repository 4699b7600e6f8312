"""Installs a list of conda-forge packages into a folder, with no need for conda."""

import argparse
import asyncio
import os
from pathlib import Path

import rattler


async def fetch(packages: Path, prefix: Path) -> None:
    lines = packages.read_text().splitlines()
    specs = [line for line in lines if line and not line.startswith("#")]
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="a file with one package specification a line")
    parser.add_argument("prefix", type=Path, help="the folder to install into")
    arguments = parser.parse_args()
    asyncio.run(fetch(arguments.packages, arguments.prefix))
    # rattler's threads can outlive the work, and then crash the interpreter as it shuts down.
    os._exit(0)
