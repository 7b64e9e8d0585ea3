"""Builds the engine with Emscripten: as a JavaScript library in build/wasm/engine, or as tests that run in Node."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from environment import BUILD, LIBRARIES, PYTHON, ROOT, install_python_groups, run, step

OLDEST_VERSION = 4
WASM = BUILD / "wasm"


def has_emscripten() -> bool:
    if not shutil.which("emcmake"):
        return False
    version = subprocess.run(["emcc", "-dumpversion"], capture_output=True, text=True, check=False).stdout
    return int(re.split(r"\D", "0" + version)[0]) >= OLDEST_VERSION


def install_emscripten() -> dict[str, str]:
    """Gives the variables that its programs need."""
    if has_emscripten():
        return {}
    # conda-forge's Emscripten pins a binaryen that is too old for it, so the right one gets a folder of its own.
    emscripten, binaryen = BUILD / "emscripten", BUILD / "binaryen"
    for folder, package, program in [(emscripten, "emscripten=4.0.9", "emcc"), (binaryen, "binaryen=121", "wasm-opt")]:
        if not (folder / "bin" / program).exists():
            run(PYTHON, ROOT / "cmake" / "conda.py", folder, package)
    [sources] = emscripten.glob("lib/emscripten-*")
    settings = {"LLVM_ROOT": emscripten / "bin", "BINARYEN_ROOT": binaryen, "NODE_JS": emscripten / "bin" / "node"}
    configuration = emscripten / "configuration.py"
    configuration.write_text("".join(f"{name} = {str(path)!r}\n" for name, path in settings.items()))
    return {"EM_CONFIG": str(configuration), "PATH": f"{sources}{os.pathsep}{os.environ['PATH']}"}


def compiler_flags() -> list[str]:
    """What another Clang needs to read a file as Emscripten does."""
    variables = os.environ | install_emscripten()
    return subprocess.run(
        ["em++", "--cflags"], env=variables, capture_output=True, text=True, check=True
    ).stdout.split()


def build(target: str, *settings: str) -> None:
    variables = install_emscripten()
    settings += (f"-DSYLVITE_LIBRARIES={LIBRARIES}", f"-DPython_EXECUTABLE={PYTHON}")
    run("emcmake", "cmake", "-S", ROOT, "-B", WASM, "-G", "Ninja", "--log-level=WARNING", *settings, **variables)
    run("cmake", "--build", WASM, "--target", target, "--", "--quiet", **variables)


def build_engine() -> Path:
    step("Building the engine with Emscripten; the first time takes a few minutes")
    build("sylvite_js")
    return WASM / "engine"


def test_engine_in_node() -> None:
    step("Testing the engine in WebAssembly")
    build("engine_tests", "-DSYLVITE_TESTS=ON")
    run("node", WASM / "engine_tests.cjs", "--gtest_brief=1")


if __name__ == "__main__":
    install_python_groups()
    print(f"wrote {build_engine()}")
