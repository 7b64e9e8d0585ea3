"""Runs the formatters in checking mode, the linters and the type checkers. scripts/test.py must have run first."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from emscripten import compiler_flags
from environment import LIBRARIES, NATIVE, ROOT, VENV, install_python_groups, run, step

RUNTIME = "engine/runtime"
LIBRARY = ["-DSYLVITE_NAME=example", "-DSYLVITE_FIRST_ISA=0", "-DSYLVITE_LAST_ISA=1", "-DSYLVITE_OVERREAD=128"]
LIBRARY += ["-include", f"{RUNTIME}/names.h"]


def tracked(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()


def tidy_commands() -> list[list[str]]:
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
    # The examples need a model's header. halide_gen is built as one unit, so its files borrow a neighbour's flags.
    [halide] = VENV.glob("lib/python*/site-packages/halide/include")
    flags = ["-p", str(NATIVE), f"--extra-arg=-isystem{halide}"]
    flags += [f"--removed-arg={each}" for each in ["-include", *NATIVE.glob("CMakeFiles/*/cmake_pch.hxx")]]
    return commands + [[file, *flags] for file in tracked("*.cpp", ":!examples") if file not in outside]


def lint_scripts() -> None:
    step("Python")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    step("JavaScript")
    run("eslint")
    run("prettier", "--log-level=warn", "--check", *tracked("*.js", "*.mjs", "*.ts", "*.mts", "*.css", "*.html"))
    run("tsc", "--checkJs")


def lint_c() -> None:
    step("C and C++")
    run("clang-format", "--dry-run", "--Werror", *tracked("*.cpp", "*.h", "*.c"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda arguments: run("clang-tidy", "--quiet", *arguments), tidy_commands()))


if __name__ == "__main__":
    install_python_groups("lint")
    lint_scripts()
    lint_c()
