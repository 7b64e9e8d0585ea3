"""Loops and a model's own functions, against onnxruntime."""

import numpy as np
import onnx
import pytest
import sylvite
from support.workloads import onnxruntime_session

X = np.random.default_rng(6).standard_normal((5, 3)).astype(np.float32)
HEADER = '<ir_version: 9, opset_import: ["": 17, "local": 1]>\n'
FUNCTION = '<domain: "local", opset_import: ["": 17, "local": 1]>\n'

DOUBLING = """m (float[n, 3] x, int64 most, bool go) => (float[n, 3] y) {
    y = Loop <body = b (int64 i, bool c, float[n, 3] v) => (bool again, float[n, 3] next) {
        step = Cast <to = 1> (i)
        twice = Add(v, v)
        next = Add(twice, step)
        top = ReduceMax <keepdims = 0> (next)
        limit = Constant <value_float = 100.0> ()
        again = Less(top, limit)
    }> (most, go, x)
}"""
ROW_BY_ROW = """m (float[n, 3] x) => (float[3] total, float[n, 3] totals) <float[3] zero = {0, 0, 0}, bool go = {1}> {
    n = Shape <end = 1> (x)
    total, totals = Loop <body = b (int64 i, bool c, float[3] v) => (bool again, float[3] next, float[3] seen) {
        again = Identity(c)
        row = Gather(x, i)
        next = Add(v, row)
        seen = Identity(next)
    }> (n, go, zero)
}"""
BACKWARDS = """m (float[n, 3] x) => (float[3] total, float[3, n] totals) <float[3] zero = {0, 0, 0}> {
    columns = Transpose(x)
    total, totals = Scan <num_scan_inputs = 2, scan_input_axes = [0, -1], scan_input_directions = [1, 0],
        scan_output_axes = [1], scan_output_directions = [1],
        body = b (float[3] v, float[3] a, float[3] b) => (float[3] next, float[3] seen) {
            next = Sum(v, a, a, b)
            seen = Mul(v, b)
        }> (zero, x, columns)
}"""
FUNCTIONS = f"""m (float[n, 3] x) => (float[n, 3] t, float[n, 3] z) <float top = {{0.5}}> {{
    t = local.Twice <slope = 0.5> (x)
    z = local.Leak(t, top)
}}
{FUNCTION} Leak <alpha: float = 0.25> (x, high) => (y) {{
    t = LeakyRelu <alpha: float = @alpha> (x)
    y = Clip(t, , high)
}}
{FUNCTION} Twice <slope> (x) => (y) {{
    t = local.Leak <alpha: float = @slope> (x)
    y = local.Leak(t)
}}"""
MODELS = {
    "doubling": (
        DOUBLING,
        [{"x": X, "most": np.array(most), "go": np.array(go)} for most in (0, 2, 99) for go in (True, False)],
    ),
    "row by row": (ROW_BY_ROW, [{"x": X}, {"x": X[:1]}]),
    "backwards": (BACKWARDS, [{"x": X}, {"x": X[:2]}]),
    "functions": (FUNCTIONS, [{"x": X}]),
}


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_onnxruntime(name, device, save):
    text, feeds = MODELS[name]
    path = save(onnx.parser.parse_model(HEADER + text))
    model, session = sylvite.compile(path, target=device), onnxruntime_session(path, optimize=False)
    for inputs in feeds:
        for result, wanted in zip(model.run(inputs).values(), session.run(None, inputs), strict=True):
            np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-6, strict=True)


def test_scan_outputs_are_never_cut_short_in_silence(target, save):
    model = sylvite.compile(save(ROW_BY_ROW.replace("Identity(c)", "Not(c)")), target=target)
    with pytest.raises(sylvite.Error, match="scan outputs of a loop that its condition ends"):
        model.run({"x": X})


@pytest.mark.parametrize(("last", "message"), [("local.F0(x)", "nest more than 100"), ("Neg(x)", "1000000 nodes")])
def test_functions_cannot_expand_without_end(last, message, save):
    steps = [f"{FUNCTION} F{i} (x) => (y) {{ t = local.F{i + 1}(x)\n y = local.F{i + 1}(t) }}" for i in range(40)]
    text = (
        f"m (float x) => (float y) {{ y = local.F0(x) }} {' '.join(steps)} {FUNCTION} F40 (x) => (y) {{ y = {last} }}"
    )
    with pytest.raises(sylvite.Error, match=message):
        sylvite.compile(save(onnx.parser.parse_model(HEADER + text)))
