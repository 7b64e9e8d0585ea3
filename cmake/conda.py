"""Installs conda-forge packages into a folder, with no conda and no root."""

import argparse
import asyncio
import os
from pathlib import Path

from rattler import MatchSpec, VirtualPackage, install, solve


async def install_packages(folder: Path, specs: list[str], *, alone: bool) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    if alone:
        named = {MatchSpec(spec).name.normalized for spec in specs}
        records = [record for record in records if record.name.normalized in named]
    await install(records, folder, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("specs", nargs="+")
    parser.add_argument("--alone", action="store_true", help="leave out their dependencies, such as libstdc++")
    arguments = parser.parse_args()
    asyncio.run(install_packages(arguments.folder.absolute(), arguments.specs, alone=arguments.alone))
    # The install is complete. Rattler's threads outlive it, and now and then crash an interpreter that is finalising.
    os._exit(0)


if __name__ == "__main__":
    main()
