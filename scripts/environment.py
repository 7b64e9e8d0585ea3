"""Installs what the other scripts need. All of it goes under build/, but for a few system packages."""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
VENV = BUILD / "venv"
NATIVE = BUILD / "native"
LIBRARIES = BUILD / "libraries"
PYTHON = VENV / "bin" / "python"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def run(*command: str | Path, **variables: str | Path) -> None:
    """Runs from the repository's root, with the environment's programs first on PATH, and exits if that fails."""
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    environment["PATH"] = os.pathsep.join([str(VENV / "bin"), str(ROOT / "node_modules/.bin"), environment["PATH"]])
    environment["ORT_DISABLE_TELEMETRY"] = "1"
    # Installs leave bytecode to the first import, since most modules never get one.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    if status := subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode:
        sys.exit(f"{' '.join(map(str, command[:6]))} failed with status {status}")


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def install_python_groups(*groups: str) -> None:
    for program in ("g++", "node", "npm"):
        if not shutil.which(program):
            sys.exit(f"Sylvite needs {program}; install it and run this again")
    step("Installing Python packages")
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    requirements = [*PROJECT["build-system"]["requires"], *PROJECT["project"]["dependencies"], "cmake", "ninja"]
    requirements += [requirement for group in groups for requirement in PROJECT["dependency-groups"][group]]
    run(PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", *requirements)


def install_sylvite(*, with_tests: bool) -> None:
    """Builds a wheel and installs it. A second build redoes only what has changed."""
    step("Building Sylvite; the first time takes a few minutes")
    settings = [
        f"build-dir={NATIVE}",
        f"cmake.define.SYLVITE_LIBRARIES={LIBRARIES}",
        f"cmake.define.SYLVITE_TESTS={'ON' if with_tests else 'OFF'}",
    ]
    options = [f"--config-settings={setting}" for setting in settings]
    run(
        PYTHON,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-build-isolation",
        "--no-deps",
        "--force-reinstall",
        *options,
        ROOT,
    )


def run_native(program: str, *arguments: str, **variables: str) -> None:
    """Runs a C++ test or benchmark against the installed library, which knows where the compiler's files are."""
    [libraries] = VENV.glob("lib/python*/site-packages/sylvite/lib")
    run(NATIVE / program, *arguments, LD_LIBRARY_PATH=libraries, **variables)


def install_test_tools() -> None:
    step("Installing npm and system packages")
    run("npm", "ci", "--silent", "--ignore-scripts")
    present = {
        "chromium": bool(os.environ.get("CHROMIUM") or shutil.which("chromium")),
        "firefox-esr": bool(shutil.which("firefox-esr")),
        "webkit2gtk-driver": bool(shutil.which("WebKitWebDriver")),
        "xvfb": bool(shutil.which("xvfb-run")),
        "xauth": bool(shutil.which("xauth")),
        "curl": bool(shutil.which("curl")),
        "qemu-user": bool(shutil.which("qemu-hexagon") and shutil.which("qemu-aarch64")),
        "libc6-arm64-cross": Path("/usr/aarch64-linux-gnu/lib/libc.so.6").exists(),
        "llvm": bool(shutil.which("llvm-objdump")),
        "googletest": Path("/usr/src/googletest").exists(),
    }
    install_system_packages(present)


def install_system_packages(present: dict[str, bool]) -> None:
    if missing := [package for package, is_present in present.items() if not is_present]:
        if not shutil.which("apt-get"):
            sys.exit(f"the tests need Debian's {' and '.join(missing)}, or the same from your system's packages")
        apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", *missing, DEBIAN_FRONTEND="noninteractive")
