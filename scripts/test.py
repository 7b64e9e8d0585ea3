"""Installs what the tests need, builds Sylvite, and runs them."""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor

from emscripten import test_engine_in_node
from environment import NATIVE, install_python_groups, install_sylvite, install_test_tools, run, run_native, step
from lint import lint_c, lint_scripts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="add PyTorch's models, every ONNX case and more graphs")
    parser.add_argument("--lint", action="store_true", help="also do what scripts/lint.py does")
    arguments = parser.parse_args()
    long = arguments.long
    install_python_groups()
    # An installer uses one core at most, so a build goes beside it.
    with ThreadPoolExecutor(1) as beside:
        tools = beside.submit(install_test_tools)
        in_node = beside.submit(test_engine_in_node)
        install_python_groups("test", "serve", *(["export"] if long else []), *(["lint"] if arguments.lint else []))
        tools.result()
        install_sylvite(with_tests=True)
        step("Testing the engine")
        run(NATIVE / "engine_tests", "--gtest_brief=1")
        in_node.result()

    step("Testing compiled models against the evaluator, beside the APIs, the server, the browsers and real models")
    counts = {"SYLVITE_GRAPHS": "500", "SYLVITE_EXACT_GRAPHS": "5000"} if long else {}
    # pytest takes longest and mostly uses one core, so the others give way to it.
    with ThreadPoolExecutor(1, initializer=os.nice, initargs=(10,)) as beside:
        others = [beside.submit(run_native, "native_tests", "--gtest_brief=1", **counts)]
        if arguments.lint:
            others.append(beside.submit(lint_c, by_unit=True))
        run("pytest", "--quiet", "-rs", *(["--long"] if long else []))
        for other in others:
            other.result()
    if arguments.lint:
        lint_scripts()


if __name__ == "__main__":
    main()
