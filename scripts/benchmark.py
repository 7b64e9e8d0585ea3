"""Times kernels, compiles, cells and whole models.

With arguments, it runs just tests/benchmarks/models.py or, after --growth, tests/benchmarks/growth.py.
"""

import sys

from environment import (
    PYTHON,
    ROOT,
    install_python_groups,
    install_sylvite,
    install_test_tools,
    run,
    run_native,
    step,
)


def main() -> None:
    install_python_groups("test", "export", "benchmark")
    # OpenVINO would otherwise report its use over the network.
    run(PYTHON, "-m", "pip", "uninstall", "--quiet", "--quiet", "--yes", "openvino-telemetry")
    install_test_tools()
    install_sylvite(with_tests=True)
    if sys.argv[1:2] == ["--growth"]:
        run(PYTHON, "tests/benchmarks/growth.py", *sys.argv[2:], PYTHONPATH=ROOT / "tests")
        return
    if len(sys.argv) == 1:
        step("Kernels and compile time")
        run_native("kernel_benchmarks")
        run(PYTHON, "tests/benchmarks/scaling.py")
        run(PYTHON, "tests/benchmarks/footprint.py", PYTHONPATH=ROOT / "tests")
        step("Cells")
        run(PYTHON, "tests/benchmarks/cells.py", PYTHONPATH=f"{ROOT / 'tests'}:{ROOT}")
        step("Exact and quantised models")
        run(PYTHON, "tests/benchmarks/variants.py", PYTHONPATH=ROOT / "tests")
    step("Whole models")
    run(PYTHON, "tests/benchmarks/models.py", *sys.argv[1:], PYTHONPATH=ROOT / "tests")


if __name__ == "__main__":
    main()
