"""Programs that use Sylvite's output from JavaScript, TypeScript and C, and its library from C++."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sylvite
from onnx import TensorProto, helper
from support.workloads import REPOSITORY

CONSUMERS = REPOSITORY / "tests" / "consumers"
AWKWARD_INPUT = 'x"; */ ${boom} `\\ </script> %s ??/ é\n\u2028SYLVITE_NAME\\'


def run(*arguments, folder):
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def awkward(save):
    """Negates an input whose name, like its size's and the output's, is hostile to generated code."""
    shape = ["n */ \\"]
    graph = helper.make_graph(
        [helper.make_node("Neg", [AWKWARD_INPUT], ["__proto__"], name="*/ \\\n#error")],
        "awkward",
        [helper.make_tensor_value_info(AWKWARD_INPUT, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("__proto__", TensorProto.FLOAT, shape)],
    )
    return save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), "awkward.onnx")


def compile_models(affine, awkward, target, folder):
    sylvite.compile(affine, target=target).save(folder / "affine")
    sylvite.compile(awkward, target=target).save(folder / "awkward")
    total = sylvite.Parameter(np.int32([10]), name="total")
    sylvite.compile(lambda x: sylvite.ops.assign_add(total, x), np.int32(0), target=target).save(folder / "counter")


def test_javascript_and_typescript(affine, awkward, tmp_path):
    compile_models(affine, awkward, "web", tmp_path)
    for name in ("module.test.mjs", "types.mts"):
        shutil.copy(CONSUMERS / name, tmp_path)
    (tmp_path / "name.txt").write_text(AWKWARD_INPUT)
    assert "# pass 6" in run("node", "--test", "--test-reporter=tap", "module.test.mjs", folder=tmp_path)
    run(
        REPOSITORY / "node_modules/.bin/tsc",
        "--noEmit",
        "--strict",
        "--module",
        "nodenext",
        "types.mts",
        folder=tmp_path,
    )


@pytest.mark.parametrize("language", ["c", "c++"])
def test_several_models_link_into_one_c_program(affine, awkward, language, tmp_path):
    compile_models(affine, awkward, "native", tmp_path)
    libraries = [tmp_path / name / "libmodel.so" for name in ("affine", "awkward", "counter")]
    flags = ["-Wall", "-Wextra", "-Werror", "-trigraphs", "-I", tmp_path]
    run(
        "g++",
        *flags,
        "-x",
        language,
        CONSUMERS / "models.c",
        "-x",
        "none",
        *libraries,
        "-o",
        "program",
        folder=tmp_path,
    )
    assert run("./program", folder=tmp_path).splitlines() == [
        'input "x" has shape [2, 1]; the model needs [batch, 2]',
        "7 22",
        "-7 -22",
        'parameter "total" is float32; the model needs int32',
        "13 6 10",
    ]
    needed = run("readelf", "--dynamic", libraries[0], folder=tmp_path)
    assert "Halide" not in needed
    assert "sylvite" not in needed


def test_an_outside_cmake_project(tmp_path):
    cmake = shutil.which("cmake", path=Path(sys.executable).parent)
    run(cmake, CONSUMERS / "cmake", f"-DSylvite_DIR={sylvite.cmake_dir()}", folder=tmp_path)
    run(cmake, "--build", ".", folder=tmp_path)
    assert run("./outside", folder=tmp_path) == "evaluated 0 2\ncompiled -0.25 2\n"
