"""Programs that use Sylvite's output from JavaScript, TypeScript and C, and its library from C++."""

import shutil

import emscripten
import numpy as np
import pytest
import sylvite
from onnx import TensorProto, helper
from support.site import run
from support.workloads import REPOSITORY

CONSUMERS = REPOSITORY / "tests" / "consumers"
AWKWARD_INPUT = 'x"; */ ${boom} `\\ </script> %s ??/ é\n\u2028SYLVITE_NAME\\'
COUNTER = """sylvite 1 parameter "total" = int32[1] {10}
    graph (%x: int32[]) { %old = read("total") %new = add(%old, %x) write(%new, "total") yield(%new) }"""
C_RESULTS = [
    'input "x" has shape [2, 1]; the model needs [batch, 2]',
    "7 22",
    "-7 -22",
    'parameter "total" is float32; the model needs int32',
    "13 6 10",
]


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


@pytest.mark.parametrize(("suite", "count"), [("module", 6), ("loading", 17), ("memory", 4)])
def test_javascript(affine, awkward, command, suite, count, tmp_path):
    compile_models(affine, awkward, "web", tmp_path)
    wide = sylvite.nn.Dense(512, 1024)
    sylvite.compile(wide, np.zeros((1, 512), np.float32), target="web", shapes={"x": ("n", 512)}).save(
        tmp_path / "wide"
    )
    command("compile", affine, "-o", "one", "--inline")
    (tmp_path / "one/index.js").rename(tmp_path / "inline.mjs")
    (tmp_path / "name.txt").write_text(AWKWARD_INPUT)
    script = shutil.copy(CONSUMERS / f"{suite}.test.mjs", tmp_path)
    # Code allocates until V8 has optimised it, which a background thread may do late.
    flags = ["--expose-gc", "--no-concurrent-recompilation", "--test-reporter=tap"]
    assert f"# pass {count}\n" in run("node", *flags, script, folder=tmp_path)


def test_a_node_without_get_builtin_module(affine, tmp_path):
    sylvite.compile(affine, target="web").save(tmp_path / "affine")
    (tmp_path / "old.cjs").write_text("delete process.getBuiltinModule")
    script = """import { load } from "./affine/index.js";
        const x = { data: Float32Array.of(1, 2), dims: [1, 2] }, shift = { data: Float32Array.of(1), dims: [] };
        for (const model of [await load(), await load({ worker: true })])
            console.log(...(await model.run({ x, shift })).y.data);"""
    (tmp_path / "main.mjs").write_text(script)
    assert run("node", "main.mjs", folder=tmp_path, NODE_OPTIONS="--require ./old.cjs") == "3 7\n3 7\n"


def test_typescript(affine, awkward, tmp_path):
    compile_models(affine, awkward, "web", tmp_path)
    shutil.copy(CONSUMERS / "types.mts", tmp_path)
    run("tsc", "--noEmit", "--strict", "--module", "nodenext", "types.mts", folder=tmp_path)


def test_only_a_web_model_can_be_inline(affine, command):
    assert "for the web target" in command("compile", affine, "-o", "m", "--inline", "--target", "native", status=1)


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
    assert run("./program", folder=tmp_path).splitlines() == C_RESULTS
    needed = run("readelf", "--dynamic", libraries[0], folder=tmp_path)
    assert "Halide" not in needed
    assert "sylvite" not in needed


def test_several_models_link_into_one_emscripten_program(affine, awkward, command, tmp_path):
    command("compile", affine, "-o", "affine", "--target", "emscripten")
    command("compile", awkward, "-o", "awkward", "--target", "emscripten")
    (tmp_path / "counter.txt").write_text(COUNTER)
    command("compile", "counter.txt", "-o", "counter", "--target", "emscripten")
    libraries = [f"{name}/libmodel.a" for name in ("affine", "awkward", "counter")]
    link = ["emcc", "-O1", "-I.", "-sNODERAWFS", CONSUMERS / "models.c", *libraries, "-o", "program.cjs"]
    run(*link, folder=tmp_path, **emscripten.install_emscripten())
    assert run("node", "program.cjs", folder=tmp_path).splitlines() == C_RESULTS
    assert "compile it for web" in command("run", "affine", status=1)


def test_an_outside_cmake_project(tmp_path):
    run("cmake", CONSUMERS / "cmake", f"-DSylvite_DIR={sylvite.cmake_dir()}", folder=tmp_path)
    run("cmake", "--build", ".", folder=tmp_path)
    assert run("./outside", folder=tmp_path) == "evaluated 0 2\ncompiled -0.25 2\n"
