"""Control flow, sequences, sizes from data and onnxruntime's own operators, against onnxruntime."""

import numpy as np
import pytest
import sylvite
from support.control_models import FUNCTION, GROWING, PREFIXES, SIZES_FROM_DATA, SPLITTING, UNTIL_LARGE, X
from support.onnx_models import MODELS, parsed
from support.workloads import onnxruntime_session


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_onnxruntime(name, device, save):
    text, feeds = MODELS[name]
    path = save(parsed(text))
    model, session = sylvite.compile(path, target=device), onnxruntime_session(path, optimize=False)
    for inputs in feeds:
        for result, wanted in zip(model.run(inputs).values(), session.run(None, inputs), strict=True):
            np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-6, strict=True)


def test_a_loop_of_no_trips_has_empty_scan_outputs(device, save):
    results = sylvite.compile(save(parsed(UNTIL_LARGE)), target=device).run({"x": X, "limit": np.array(-9, np.float32)})
    assert [array.shape for array in results.values()] == [(5, 3), (0, 5, 3), (0,)]


def test_a_loop_appends_without_copying_what_it_has(command, save):
    graph = command("show", save(parsed(GROWING)), "--after", "append")
    # Of the two that the loop carries, only the one that it also reads is taken off its stack in each trip.
    assert graph.count("= pop(") == 3


@pytest.mark.parametrize(
    ("text", "inputs", "message"),
    [
        (PREFIXES.replace("start, end)", "zero, end)"), {}, "shape changes from trip to trip"),
        (SPLITTING, {"at": 5}, "outside the sequence"),
        (SIZES_FROM_DATA, {"k": [-1], "shape": [5, 3], "pads": [0] * 4}, "a size from data is negative"),
        (SIZES_FROM_DATA, {"k": [6], "shape": [5, 3], "pads": [0] * 4}, "elements from an axis"),
        (SIZES_FROM_DATA, {"k": [1], "shape": [4, -1], "pads": [0] * 4}, "cannot reshape"),
        (SIZES_FROM_DATA, {"k": [1], "shape": [5, 3], "pads": [2**29] * 4}, "limit of 2 GiB"),
    ],
    ids=["ragged", "position", "negative", "too many", "reshape", "huge"],
)
def test_a_bad_size_from_data_is_an_error(text, inputs, message, device, save):
    model = sylvite.compile(save(parsed(text)), target=device)
    with pytest.raises(sylvite.Error, match=message):
        model.run({"x": X} | inputs)


def test_a_rank_that_an_input_decides_names_the_option(command, save, tmp_path):
    path = save("""m (float[n, 3] x, bool flat) => (float[n] y) {
        y = If <then_branch = t () => (float[n] a) { a = ReduceMax <axes = [1], keepdims = 0> (x) },
                else_branch = e () => (float[n, 3] b) { b = Neg(x) }> (flat)
    }""")
    assert "give --const flat=..." in command("compile", path, "-o", "out", status=1)
    np.savez(tmp_path / "in.npz", x=X, flat=True)
    assert '"y": float32[5] ' in command("run", path, "--inputs", "in.npz")


def test_a_divisor_whose_formula_starts_with_a_minus(target, save):
    """The reshape divides by the length of a clamped slice."""
    path = save("""m (float[n, width] x, float[cut] v) => (float[p] y)
        <int64[1] flat = {-1}, int64[1] one = {1}, int64[1] far = {9223372036854775807}> {
        length = Shape(v)
        tail = Slice(x, length, far, one)
        y = Reshape(tail, flat)
    }""")
    x = np.arange(60, dtype=np.float32).reshape(6, 10)
    result = sylvite.compile(path, target=target).run({"x": x, "v": X[0]})
    np.testing.assert_array_equal(result["y"], x[:, 3:].ravel())


@pytest.mark.parametrize(("last", "message"), [("local.F0(x)", "nest more than 100"), ("Neg(x)", "1000000 nodes")])
def test_functions_cannot_expand_without_end(last, message, save):
    steps = [f"{FUNCTION} F{i} (x) => (y) {{ t = local.F{i + 1}(x)\n y = local.F{i + 1}(t) }}" for i in range(40)]
    text = (
        f"m (float x) => (float y) {{ y = local.F0(x) }} {' '.join(steps)} {FUNCTION} F40 (x) => (y) {{ y = {last} }}"
    )
    with pytest.raises(sylvite.Error, match=message):
        sylvite.compile(save(parsed(text)))
