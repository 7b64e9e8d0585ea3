"""Runs the formatters in checking mode, the linters and the type checkers. scripts/test.py must have run first."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from emscripten import compiler_flags
from environment import LIBRARIES, NATIVE, ROOT, install_python_groups, run, step

RUNTIME = "engine/runtime"
LIBRARY = ["-DSYLVITE_NAME=example", "-DSYLVITE_FIRST_ISA=0", "-DSYLVITE_LAST_ISA=1", "-DSYLVITE_OVERREAD=128"]
LIBRARY += ["-include", f"{RUNTIME}/names.h"]


def tracked(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()


def built_units() -> Iterator[tuple[str, list[str], list[str]]]:
    """Each unit of the build that holds files of the project, with those and its flags."""
    included = re.compile(f'#include "{re.escape(str(ROOT))}/(?!build/)(.*)"')
    for entry in json.loads((NATIVE / "compile_commands.json").read_text()):
        if "/Unity/" in entry["file"] and (sources := included.findall(Path(entry["file"]).read_text())):
            words = shlex.split(entry["command"])
            yield entry["file"], sources, words[1 : words.index("-o")]


def tidy_commands(by_unit: bool) -> list[list[str]]:
    """The C files are compiled with each model, and the consumers outside the build, so they bring their own flags."""
    outside = {
        f"{RUNTIME}/instance.c": [],
        f"{RUNTIME}/linux.c": LIBRARY,
        f"{RUNTIME}/device.c": LIBRARY,
        f"{RUNTIME}/guard.h": [*LIBRARY, "-xc"],
        f"{RUNTIME}/emulated.c": [*LIBRARY, "--target=aarch64", "-ffreestanding"],
        f"{RUNTIME}/emscripten.c": LIBRARY,
        f"{RUNTIME}/web.c": ["--target=wasm32", "-ffreestanding", "-matomics"],
        "tests/consumers/cmake/main.cpp": ["-std=c++20", "-I.", "-Inative/include"],
        "web/engine/bindings.cpp": ["-std=c++20", "-I.", f"-isystem{LIBRARIES}/conda/include", *compiler_flags()],
    }
    commands = [[file, "--", *flags] for file, flags in outside.items()]
    # The examples need a model's header.
    others = set(tracked("*.cpp", ":!examples")).difference(outside)
    for unit, sources, flags in built_units():
        others -= set(sources)
        # This check follows every path of calls that it can see, which in a unit takes many minutes.
        whole = [[unit, "--checks=-bugprone-exception-escape"]]
        commands += [[*each, "--", *flags] for each in (whole if by_unit else [[file] for file in sources])]
    # These borrow the flags of some file that is built.
    return commands + [[file, "-p", str(NATIVE)] for file in sorted(others)]


def lint_scripts() -> None:
    step("Python")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    step("JavaScript")
    run("eslint")
    run("prettier", "--log-level=warn", "--check", *tracked("*.js", "*.mjs", "*.ts", "*.mts", "*.css", "*.html"))
    run("tsc", "--checkJs")


def lint_c(*, by_unit: bool) -> None:
    """Units are several times quicker. Only a file alone shows a missing include or an unused `using`."""
    step("C and C++")
    run("clang-format", "--dry-run", "--Werror", *tracked("*.cpp", "*.h", "*.c"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda arguments: run("clang-tidy", "--quiet", *arguments), tidy_commands(by_unit)))


if __name__ == "__main__":
    install_python_groups("lint")
    lint_scripts()
    lint_c(by_unit=False)
