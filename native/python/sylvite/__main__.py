"""Starts the `sylvite` command, which is a C++ program inside this package."""

import os
import sys

from sylvite._paths import ROOT, package_folders


def main() -> None:
    environment = {**os.environ, "SYLVITE_PACKAGES": os.pathsep.join(map(str, package_folders()))}
    os.execve(ROOT / "bin" / "sylvite", ["sylvite", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
