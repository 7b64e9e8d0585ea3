"""Runs libFuzzer with AddressSanitizer on the ONNX importer and on the text parser."""

import argparse
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environment import (
    BUILD,
    LIBRARIES,
    PYTHON,
    ROOT,
    install_python_groups,
    install_sylvite,
    install_system_packages,
    run,
    step,
)

FOLDER = BUILD / "fuzz"
COMPILER = "clang++-19"


def fuzz(target: str, seconds: int) -> None:
    limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=30", "-rss_limit_mb=4096"]
    run(
        FOLDER / f"fuzz_{target}",
        FOLDER / target,
        *limits,
        f"-artifact_prefix={FOLDER}/{target}-",
        "-verbosity=0",
        "-print_final_stats=1",
        ASAN_OPTIONS="malloc_context_size=2",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    seconds = parser.parse_args().seconds
    install_python_groups("test")
    runtimes = Path("/usr/lib/llvm-19").glob("lib/clang/*/lib/*/libclang_rt.fuzzer*")
    install_system_packages({"clang-19": bool(shutil.which(COMPILER)), "libclang-rt-19-dev": any(runtimes)})
    install_sylvite(with_tests=False)
    step("Building the fuzzers")
    settings = [f"-DCMAKE_CXX_COMPILER={COMPILER}", f"-DSYLVITE_LIBRARIES={LIBRARIES}", f"-DPython_EXECUTABLE={PYTHON}"]
    run("cmake", "-S", ROOT, "-B", FOLDER, "-G", "Ninja", "--log-level=WARNING", "-DSYLVITE_FUZZ=ON", *settings)
    run("cmake", "--build", FOLDER, "--", "--quiet")
    run(PYTHON, "tests/fuzz/seeds.py", FOLDER, PYTHONPATH=ROOT / "tests")
    step("Fuzzing")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda target: fuzz(target, seconds), ["onnx", "text"]))


if __name__ == "__main__":
    main()
