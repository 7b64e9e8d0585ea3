"""Past a stated limit there is an error, within a cap on memory."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import sylvite
from onnx import helper

CAP = 1500 << 20
GROW = """m (float x, int64[1] size) => (float[?] a, float[?] b, float[?] c) {
    a = Expand(x, size)
    b = Neg(a)
    c = Exp(a)
}"""


def capped(*arguments, status=1):
    command = ["prlimit", f"--as={CAP}", Path(sys.executable).with_name("sylvite"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def model_of(nodes, result):
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, []) for name in ("x", result))
    return helper.make_model(helper.make_graph(nodes, "m", [x], [y]), opset_imports=[helper.make_opsetid("", 17)])


def test_a_file_over_2_gib(tmp_path):
    with (path := tmp_path / "large.onnx").open("wb") as file:
        file.truncate(2**31)
    assert "over the limit of 2 GiB" in capped("show", path)


def test_millions_of_nodes(tmp_path):
    # Field 7 is the graph, here of 2^25 bytes, and its field 1 is a node.
    (path := tmp_path / "many.onnx").write_bytes(b"\x08\x08\x3a\x80\x80\x80\x10" + b"\x0a\x00" * 2**24)
    assert "more than 2000000 nodes" in capped("show", path)


def test_regions_nested_too_deeply(tmp_path):
    text = "sylvite 1 graph (%x: bool[]) {" + "if(%x) {" * 100_000
    (path := tmp_path / "deep.sylvite").write_text(text)
    assert "nest more than 100 deep" in capped("show", path)


def test_a_constant_that_doubles_stops_folding(save):
    nodes = [helper.make_node("Constant", [], ["c0"], value_floats=[1.0, 2.0])]
    for i in range(27):
        nodes.append(helper.make_node("Neg", [f"c{i}"], [f"n{i}"]))
        nodes.append(helper.make_node("Concat", [f"c{i}", f"n{i}"], [f"c{i + 1}"], axis=0))
    assert f"float32[{2**28}]" in capped("show", save(model_of(nodes, "c27")), status=0)


def test_a_fixed_size_that_overflows(save):
    path = save("""m (float x) => (float[?, ?, ?] y) <int64[3] size = {2000000000, 2000000000, 2000000000}> {
        y = Expand(x, size)
    }""")
    assert "overflows" in capped("show", path, "--plan")


def test_memory_that_runs_out_natively(save, tmp_path):
    sylvite.compile(save(GROW), target="native").save(tmp_path / "model")
    np.savez(tmp_path / "in.npz", x=np.float32(1), size=[2**29 - 1])
    assert "out of memory" in capped("run", tmp_path / "model", "--inputs", tmp_path / "in.npz")


def test_a_web_model_outlives_a_call_that_needs_over_4_gib(save):
    model, x = sylvite.compile(save(GROW), target="web"), np.zeros((), np.float32)
    for size, message in [(2**29 - 1, "out of memory"), (2**29, "limit of 2 GiB"), (2**40, "over the limit")]:
        with pytest.raises(sylvite.Error, match=message):
            model.run({"x": x, "size": np.array([size])})
    np.testing.assert_array_equal(model.run({"x": x, "size": np.array([2])})["c"], [1, 1])
