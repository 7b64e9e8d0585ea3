"""Runs the engine's tests under AddressSanitizer and UndefinedBehaviorSanitizer."""

from environment import BUILD, LIBRARIES, PYTHON, ROOT, install_python_groups, install_test_tools, run, step

FOLDER = BUILD / "sanitize"
CHECKS = "address,undefined,float-cast-overflow"


def main() -> None:
    install_python_groups()
    install_test_tools()
    step("Building the engine with sanitizers")
    settings = [f"-DSYLVITE_LIBRARIES={LIBRARIES}", f"-DPython_EXECUTABLE={PYTHON}", "-DSYLVITE_TESTS=ON"]
    flags = f"-DCMAKE_CXX_FLAGS=-fsanitize={CHECKS} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
    run(
        "cmake",
        "-S",
        ROOT,
        "-B",
        FOLDER,
        "-G",
        "Ninja",
        "--log-level=WARNING",
        "-DCMAKE_BUILD_TYPE=None",
        flags,
        *settings,
    )
    run("cmake", "--build", FOLDER, "--target", "engine_tests", "--", "--quiet")
    step("Testing the engine")
    run(FOLDER / "engine_tests", "--gtest_brief=1")


if __name__ == "__main__":
    main()
