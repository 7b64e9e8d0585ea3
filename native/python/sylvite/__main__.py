"""Starts the `sylvite` command, which is C++: as a program of its own, or in this process if it must read a cell."""

import os
import re
import sys

from sylvite import _core
from sylvite._graph.export import graph_for_command
from sylvite._paths import ROOT, package_folders


def main() -> None:
    os.environ["SYLVITE_PACKAGES"] = os.pathsep.join(map(str, package_folders()))
    if any(re.search(r"\.py:\w+$", word, re.IGNORECASE) for word in sys.argv[1:]):
        sys.exit(_core.command(sys.argv[1:], graph_for_command))
    os.execv(ROOT / "bin" / "sylvite", ["sylvite", *sys.argv[1:]])


if __name__ == "__main__":
    main()
