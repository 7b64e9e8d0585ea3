"""Older opsets and rarer attributes, which ONNX's node cases leave out, against onnxruntime."""

import numpy as np
import pytest
import sylvite
from onnx import TensorProto, helper, numpy_helper
from support.workloads import onnxruntime_session

RANDOM = np.random.default_rng(5)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def ints(*values):
    return np.array(values, np.int64)


def reals(*values):
    return np.array(values, np.float32)


def octets(*shape):
    return RANDOM.integers(0, 256, shape, np.uint8)


def recurrent(gates, *, extra=()):
    lengths = np.array([5, 2, 4], np.int32)
    return [
        floats(5, 3, 4),
        floats(2, 6 * gates, 4),
        floats(2, 6 * gates, 6),
        floats(2, 12 * gates),
        lengths,
        floats(2, 3, 6),
        *extra,
    ]


BOTH_WAYS = {"direction": "bidirectional", "hidden_size": 6}
IMAGE = floats(2, 4, 9, 8)
# The operator, its opset, its inputs (all but the first are constants), its attributes, and its number of outputs.
CASES = [
    ("Upsample", 7, [IMAGE], {"scales": [1.0, 1.0, 2.0, 1.5], "mode": "linear"}, 1),
    ("Resize", 13, [IMAGE, reals(), reals(1, 1, 2, 3)], {}, 1),
    ("Resize", 10, [IMAGE, reals(1, 1, 0.6, 3)], {}, 1),
    ("Resize", 11, [IMAGE, reals(), reals(1, 1, 2, 2)], {"coordinate_transformation_mode": "tf_half_pixel_for_nn"}, 1),
    ("Resize", 13, [floats(1, 2, 10, 30), reals(), reals(1, 1, 0.7, 0.9)], {"mode": "linear"}, 1),
    ("Resize", 13, [IMAGE, reals(), reals(), ints(2, 4, 21, 3)], {"mode": "cubic", "exclude_outside": 1}, 1),
    ("Resize", 18, [floats(1, 2, 40, 30), reals(), reals(1, 1, 0.2, 0.5)], {"mode": "linear", "antialias": 1}, 1),
    ("GridSample", 16, [IMAGE, floats(2, 5, 7, 2)], {"padding_mode": "reflection"}, 1),
    ("GridSample", 20, [IMAGE, floats(2, 5, 7, 2)], {"padding_mode": "reflection", "mode": "cubic"}, 1),
    ("GridSample", 20, [IMAGE, floats(2, 5, 7, 2)], {"padding_mode": "border", "mode": "nearest"}, 1),
    ("GridSample", 20, [IMAGE, floats(2, 5, 7, 2)], {"padding_mode": "border", "mode": "cubic"}, 1),
    ("Hardmax", 11, [IMAGE], {"axis": 2}, 1),
    ("GroupNormalization", 21, [IMAGE, floats(4), floats(4)], {"num_groups": 2}, 1),
    ("TopK", 9, [IMAGE.round()], {"k": 3, "axis": 2}, 2),
    ("TopK", 11, [floats(3, 301).round(1), ints(100)], {"largest": 0}, 2),
    ("CumSum", 14, [IMAGE, np.int64(-1)], {"exclusive": 1, "reverse": 1}, 1),
    ("Einsum", 12, [IMAGE, floats(4, 8, 3), floats(3, 3)], {"equation": "bchw,cwk,kk->hb"}, 1),
    ("Einsum", 12, [IMAGE, floats(2, 1, 8, 5)], {"equation": "...ij,...jk"}, 1),
    ("DFT", 17, [floats(2, 8000, 1) / 100, np.int64(8192)], {"onesided": 1}, 1),
    ("ConvInteger", 10, [octets(2, 4, 9, 8), octets(6, 2, 3, 3), octets(), octets()], {"group": 2, "pads": [1] * 4}, 1),
    ("Col2Im", 18, [floats(2, 12, 15), ints(5, 6), ints(2, 3)], {"pads": [1, 1, 0, 0], "strides": [1, 2]}, 1),
    ("Softmax", 11, [IMAGE], {}, 1),
    ("LogSoftmax", 7, [IMAGE], {"axis": 2}, 1),
    ("GlobalMaxPool", 7, [IMAGE], {}, 1),
    ("Clip", 7, [IMAGE], {"min": -0.5}, 1),
    ("Slice", 9, [IMAGE], {"starts": [1, -5], "ends": [100, -1], "axes": [1, 3]}, 1),
    ("Slice", 13, [IMAGE, ints(-1, 7), ints(-(2**63), 2), ints(2, 3), ints(-2, -3)], {}, 1),
    ("Pad", 7, [IMAGE], {"pads": [0, 1, -2, 1, 0, 0, 3, -1], "value": 2.5}, 1),
    ("Pad", 10, [IMAGE], {"pads": [0, 0, 2, 1, 0, 0, 3, 7], "mode": "reflect"}, 1),
    ("Pad", 19, [IMAGE, ints(0, 0, 2, 1, 0, 0, 3, 7)], {"mode": "wrap"}, 1),
    ("Split", 7, [IMAGE], {"axis": 2, "split": [2, 7]}, 2),
    ("Squeeze", 7, [floats(1, 3, 1)], {"axes": [2]}, 1),
    ("Unsqueeze", 11, [IMAGE], {"axes": [-1, 1]}, 1),
    ("ReduceSum", 11, [IMAGE], {"axes": [-1, 1], "keepdims": 0}, 1),
    ("ReduceMean", 13, [IMAGE], {"axes": [0]}, 1),
    ("ReduceL2", 13, [(IMAGE * 9).astype(np.int32)], {"axes": [2]}, 1),
    ("Pow", 15, [ints(2, -3, 7, 1, -1), ints(10, 3, 0, 99, 101)], {}, 1),
    ("BatchNormalization", 7, [IMAGE, *[floats(4, 9, 8) ** 2 for _ in range(4)]], {"spatial": 0}, 1),
    ("Conv", 11, [IMAGE, floats(6, 2, 3, 2), floats(6)], {"group": 2, "dilations": [2, 1], "pads": [1, 0, 2, 3]}, 1),
    ("Conv", 11, [IMAGE, floats(8, 1, 3, 4)], {"group": 4, "auto_pad": "SAME_LOWER", "strides": [2, 3]}, 1),
    ("Conv", 11, [floats(1, 2, 5, 6, 7), floats(3, 2, 2, 3, 2)], {"auto_pad": "VALID"}, 1),
    (
        "ConvTranspose",
        11,
        [IMAGE, floats(4, 3, 3, 2), floats(6)],
        {"group": 2, "strides": [2, 3], "output_padding": [1, 2]},
        1,
    ),
    ("ConvTranspose", 11, [IMAGE, floats(4, 2, 3, 4)], {"strides": [2, 2], "auto_pad": "SAME_LOWER"}, 1),
    ("ConvTranspose", 11, [IMAGE, floats(4, 2, 3, 4)], {"strides": [2, 2], "output_shape": [18, 15]}, 1),
    ("ConvTranspose", 11, [IMAGE, floats(4, 2, 2, 2)], {"pads": [3, 0, 2, 2], "dilations": [1, 2]}, 1),
    ("MaxPool", 12, [IMAGE], {"kernel_shape": [3, 2], "strides": [2, 3], "dilations": [2, 1], "ceil_mode": 1}, 1),
    (
        "AveragePool",
        19,
        [IMAGE],
        {"kernel_shape": [3, 4], "strides": [3, 3], "pads": [1] * 4, "ceil_mode": 1, "count_include_pad": 1},
        1,
    ),
    ("AveragePool", 7, [IMAGE], {"kernel_shape": [3, 2], "auto_pad": "SAME_UPPER"}, 1),
    ("MatMul", 13, [floats(3, 1, 2, 5), floats(4, 5, 6)], {}, 1),
    (
        "MatMulInteger",
        10,
        [
            (abs(IMAGE) * 60).astype(np.uint8),
            (floats(8, 5) * 20).astype(np.int8),
            np.uint8(77),
            np.arange(5, dtype=np.int8),
        ],
        {},
        1,
    ),
    (
        "RNN",
        7,
        recurrent(1),
        BOTH_WAYS | {"activations": ["Relu", "LeakyRelu"], "activation_alpha": [0.3, 0.3], "clip": 2.0},
        2,
    ),
    ("GRU", 7, recurrent(3), BOTH_WAYS, 2),
    ("GRU", 14, recurrent(3), BOTH_WAYS | {"linear_before_reset": 1, "clip": 1.0}, 2),
    ("LSTM", 7, recurrent(4, extra=[floats(2, 3, 6), floats(2, 18)]), BOTH_WAYS, 3),
    ("LSTM", 14, recurrent(4), BOTH_WAYS | {"input_forget": 1, "clip": 1.5}, 3),
    (
        "LSTM",
        14,
        recurrent(4),
        BOTH_WAYS
        | {
            "activations": ["HardSigmoid", "Softsign", "Tanh"] * 2,
            "activation_alpha": [0.25, 0.1],
            "activation_beta": [0.4, 0.6],
        },
        3,
    ),
]


@pytest.mark.parametrize(
    ("op", "opset", "inputs", "attributes", "output_count"), CASES, ids=[f"{case[0]}-{case[1]}" for case in CASES]
)
def test_agrees_with_onnxruntime(op, opset, inputs, attributes, output_count, target, save):
    names = [f"in{i}" for i in range(len(inputs))]
    outputs = [f"out{i}" for i in range(output_count)]
    # Leaving sizes symbolic on one target tests their formulas too.
    shape = [f"size{axis}" if target == "web" and size > 1 else size for axis, size in enumerate(inputs[0].shape)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attributes)],
        op,
        [helper.make_tensor_value_info("in0", helper.np_dtype_to_tensor_dtype(inputs[0].dtype), shape)],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in zip(names[1:], inputs[1:], strict=True)],
    )
    path = save(helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)]))
    expected = onnxruntime_session(path, optimize=False).run(None, {"in0": inputs[0]})
    results = sylvite.compile(path, target=target).run({"in0": inputs[0]})
    for result, wanted in zip(results.values(), expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-4, atol=1e-5, strict=True)


def test_a_branch_without_a_type_fails_only_when_taken(target, save):
    path = save("""m (float[2, 3] x, bool flag) => (float[2, 3] y) {
        y = If <then_branch = a () => (float[2, 3] t) { t = Neg(x) },
                else_branch = b () => (float[2, 3] e) { e = MatMul(x, x) }> (flag)
    }""")
    model = sylvite.compile(path, target=target)
    x = floats(2, 3)
    with pytest.raises(sylvite.Error, match=r"else_branch cannot run with these shapes: MatMul .* cannot multiply"):
        model.run({"x": x, "flag": np.array(False)})
    np.testing.assert_array_equal(model.run({"x": x, "flag": np.array(True)})["y"], -x)


def test_an_input_that_decides_a_rank_is_named(save):
    path = save("m (float[6] x, int64[n] size) => (float[?, ?] y) { y = Reshape(x, size) }")
    with pytest.raises(sylvite.Error, match="give --const size="):
        sylvite.compile(path)
    assert sylvite.compile(path, consts={"size": [3, -1]}).outputs == [("y", "float32", (3, 2))]


def test_a_missing_type_is_named(save):
    path = save(f"m (float[2] x) => (complex64[2] y) {{ y = Cast <to = {TensorProto.COMPLEX64}> (x) }}")
    with pytest.raises(sylvite.Error, match="complex64, which Sylvite lacks"):
        sylvite.compile(path)


def test_a_spectrogram_whose_length_is_no_power_of_two(target, save):
    """Against NumPy, since onnxruntime is off by 1e-4 at such lengths."""
    path = save("""m (float[2, n, 2] x, float[400] window) => (float[2, ?, 400, 2] y) <int64 step = {160}> {
        y = STFT <onesided = 0> (x, step, window)
    }""")
    x, window = floats(2, 1000, 2) / 20, floats(400)
    exact = np.fft.fft(np.lib.stride_tricks.sliding_window_view(x @ [1, 1j], 400, 1)[:, ::160] * window)
    result = sylvite.compile(path, target=target).run({"x": x, "window": window})["y"]
    np.testing.assert_allclose(result @ [1, 1j], exact, atol=2e-6, strict=True)
