"""Builds the engine's tests with Emscripten and runs them in Node."""

import os
import re
import shutil
import subprocess

from environment import BUILD, LIBRARIES, PYTHON, ROOT, run, step

OLDEST_VERSION = 4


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


def test_engine_in_node() -> None:
    step("Testing the engine in WebAssembly")
    variables = install_emscripten()
    folder = BUILD / "wasm"
    settings = ["-DSYLVITE_TESTS=ON", f"-DSYLVITE_LIBRARIES={LIBRARIES}", f"-DPython_EXECUTABLE={PYTHON}"]
    run("emcmake", "cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "--log-level=WARNING", *settings, **variables)
    run("cmake", "--build", folder, "--", "--quiet", **variables)
    run("node", folder / "engine_tests.cjs", "--gtest_brief=1")
