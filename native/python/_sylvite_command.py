"""Starts the `sylvite` command, which is C++. Importing the package would take longer than most runs."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path


def package_folders() -> list[Path]:
    """Where pip put the wheels that Sylvite compiles with."""
    specs = (find_spec(name) for name in ("halide", "ziglang"))
    return [Path(spec.origin).parents[1] for spec in specs if spec and spec.origin]


def main() -> None:
    """As a program of its own, or in this process if it must read a cell."""
    os.environ["SYLVITE_PACKAGES"] = os.pathsep.join(map(str, package_folders()))
    if any(re.search(r"\.py:\w+$", word, re.IGNORECASE) for word in sys.argv[1:]):
        from sylvite import _core
        from sylvite._graph.export import graph_for_command

        sys.exit(_core.command(sys.argv[1:], graph_for_command))
    os.execv(Path(__file__).parent / "sylvite" / "bin" / "sylvite", ["sylvite", *sys.argv[1:]])
