"""What Emscripten builds: the engine for JavaScript, and C++ programs with a model in them."""

import shutil

import emscripten
from support.site import run
from support.workloads import REPOSITORY


def test_the_engine_from_javascript(tmp_path):
    shutil.copytree(emscripten.build_engine(), tmp_path / "engine")
    script = shutil.copy(REPOSITORY / "tests/consumers/engine.test.mjs", tmp_path)
    assert "# pass 5\n" in run("node", "--test-reporter=tap", script, folder=tmp_path)
