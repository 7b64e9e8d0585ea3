"""The server's long runs: a race against FastAPI, five minutes of overload, and its tests under ThreadSanitizer."""

import argparse
import shutil

from environment import (
    NATIVE,
    PYTHON,
    ROOT,
    install_python_groups,
    install_sylvite,
    install_system_packages,
    install_test_tools,
    run,
    step,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=["race", "overload", "threads"])
    choice = parser.parse_args().run
    install_python_groups("test", "serve", *(["race"] if choice == "race" else []))
    install_test_tools()
    install_sylvite(with_tests=True)
    if choice == "race":
        install_system_packages({"wrk": bool(shutil.which("wrk"))})
        step("Requests a second, and milliseconds")
        run(PYTHON, "tests/benchmarks/serving.py", PYTHONPATH=ROOT / "tests")
    elif choice == "overload":
        step("Five minutes at twice the capacity")
        run(PYTHON, "tests/benchmarks/overload.py", "300", PYTHONPATH=ROOT / "tests")
    else:
        step("The server's tests, with ThreadSanitizer")
        run("cmake", "--build", NATIVE, "--target", "sylvite_tsan", "--", "--quiet")
        tests = ["tests/python/serve", "--ignore=tests/python/serve/test_without_server.py"]
        run("pytest", "--quiet", *tests, SYLVITE_SERVER=NATIVE / "sylvite_tsan", SYLVITE_STORM_SECONDS="60")


if __name__ == "__main__":
    main()
