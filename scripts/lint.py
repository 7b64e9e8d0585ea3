"""Runs the formatters in checking mode, the linters and the type checkers. scripts/test.py must have run first."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from emscripten import compiler_flags
from environment import LIBRARIES, NATIVE, ROOT, VENV, install_python_groups, run, step

RUNTIME = "engine/runtime"
LIBRARY = ["-DSYLVITE_NAME=example", "-DSYLVITE_FIRST_ISA=0", "-DSYLVITE_LAST_ISA=1", "-DSYLVITE_OVERREAD=128"]
LIBRARY += ["-include", f"{RUNTIME}/names.h"]


def tracked(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()


def sources_by_unit() -> dict[str, set[str]]:
    """The build's units that hold the project's files."""
    files = {command["file"] for command in json.loads((NATIVE / "compile_commands.json").read_text())}
    included = re.compile(f'#include "{re.escape(str(ROOT))}/(?!build/)(.*)"')
    units = {file: set(included.findall(Path(file).read_text())) for file in files if "/Unity/" in file}
    return {unit: sources for unit, sources in units.items() if sources}


def tidy_commands(units: dict[str, set[str]]) -> list[list[str]]:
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
    # The examples need a model's header. A file that the build has only within a unit borrows the flags of some other.
    [halide] = VENV.glob("lib/python*/site-packages/halide/include")
    flags = ["-p", str(NATIVE), f"--extra-arg=-isystem{halide}"]
    alone = set(tracked("*.cpp", ":!examples")).difference(outside, *units.values())
    # This check follows every path of calls that it can see, which in a unit takes many minutes.
    commands += [[unit, *flags, "--checks=-bugprone-exception-escape"] for unit in sorted(units)]
    return commands + [[file, *flags] for file in sorted(alone)]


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
        list(
            pool.map(
                lambda arguments: run("clang-tidy", "--quiet", *arguments),
                tidy_commands(sources_by_unit() if by_unit else {}),
            )
        )


if __name__ == "__main__":
    install_python_groups("lint")
    lint_scripts()
    lint_c(by_unit=False)
