"""Installs what the tests need, builds Sylvite, and runs them."""

import argparse

from emscripten import test_engine_in_node
from environment import NATIVE, install_python_groups, install_sylvite, install_test_tools, run, run_native, step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="add PyTorch's models, every ONNX case and more graphs")
    long = parser.parse_args().long
    install_python_groups("test", "serve", *(["export"] if long else []))
    install_test_tools()
    install_sylvite(with_tests=True)
    step("Testing the engine")
    run(NATIVE / "engine_tests", "--gtest_brief=1")
    step("Testing compiled models against the evaluator")
    counts = {"SYLVITE_GRAPHS": "500", "SYLVITE_EXACT_GRAPHS": "5000"} if long else {}
    run_native("native_tests", "--gtest_brief=1", **counts)
    step("Testing the command, Python, JavaScript, C and real models")
    run("pytest", "--quiet", "-rs", *(["--long"] if long else []))
    test_engine_in_node()


if __name__ == "__main__":
    main()
