"""What Emscripten builds: the engine for JavaScript, and C++ programs with a model in them."""

import shutil

import emscripten
import numpy as np
import pytest
import sylvite
from support.site import run
from support.workloads import REPOSITORY, onnxruntime_session, run_session, silero_wheel_file


def test_the_engine_from_javascript(tmp_path):
    shutil.copytree(emscripten.build_engine(), tmp_path / "engine")
    script = shutil.copy(REPOSITORY / "tests/consumers/engine.test.mjs", tmp_path)
    assert "# pass 5\n" in run("node", "--test-reporter=tap", script, folder=tmp_path)


@pytest.fixture(params=["native", "emscripten"])
def build_and_run(request, tmp_path):
    """Builds a CMake project with one program, in a folder with an awkward name, and gives what that prints."""
    is_web = request.param == "emscripten"
    variables = emscripten.install_emscripten() if is_web else {}
    folder = tmp_path / "my büild@2"

    def build(source, program, *settings):
        configure = ["cmake", "-S", source, "-B", folder, f"-DSylvite_DIR={sylvite.cmake_dir()}", *settings]
        run(*["emcmake"] * is_web, *configure, "-DCMAKE_BUILD_TYPE=Release", folder=tmp_path, **variables)
        run("cmake", "--build", folder, folder=tmp_path, **variables)
        return run(*(["node", folder / f"{program}.js"] if is_web else [folder / program]), folder=tmp_path)

    return build


def test_the_example(build_and_run):
    silero = silero_wheel_file("silero_vad.onnx")
    printed = build_and_run(REPOSITORY / "examples/voice", "voice", f"-DSILERO={silero}", "-GNinja")
    session, expected = onnxruntime_session(silero, optimize=False), []
    inputs = {"input": np.float32([np.arange(576) % 128 / 256 - 0.25]), "state": np.zeros((2, 1, 128), np.float32)}
    for _ in range(4):
        chance, inputs["state"] = run_session(session, inputs | {"sr": np.array(16000)}).values()
        expected.append(chance.item())
    assert [float(line) for line in printed.split()] == pytest.approx(expected, rel=1e-4)


def test_two_models_in_a_library_and_a_change_to_one(build_and_run, tmp_path):
    source = shutil.copytree(REPOSITORY / "tests/consumers/models", tmp_path / "source")
    assert build_and_run(source, "program") == "-4.5\n"
    model = source / "in-half.txt"
    model.write_text(model.read_text().replace("{1.5}", "{2}"))
    assert build_and_run(source, "program") == "-6\n"
