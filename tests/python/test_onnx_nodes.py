"""ONNX's own node cases, for the operators that Sylvite has. A case passes, or is refused for a known reason."""

import random
import re
import warnings

import numpy as np
import onnx
import pytest
import sylvite
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from support.workloads import REPOSITORY, onnxruntime_session
from sylvite import backend

TYPES = {np.dtype(name) for name in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")}
# Cases by name, and what the refusal must name.
REFUSED = {
    r"training": "training_mode",
    r"maxpool_with_argmax": "optional output",
    r"scan_sum$": "Scan of opset 8",
    r"loop11": "trip0",
}
# The stated result counts what hangs over the end as padding. onnxruntime does not, and neither does Sylvite.
AS_ONNXRUNTIME = r"averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
# These graphs take log(1 + tiny), which is 0 in their own type; ONNX's evaluator also misses the stated result.
AS_EVALUATED = r"logsoftmax_small_log_probability.*_expanded(_ver18)?$"
# Where the exact result is 0, the stated one has a rounding error above its own tolerance.
AS_EXACT = r"dft_inverse"
COMPILED_IN_CI = 80


def operators(graph):
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


def as_arrays(values):
    return [onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value for value in values]


def is_in_scope(case):
    values = [value for data_set in case.data_sets for values in data_set for value in as_arrays(values)]
    return set(operators(case.model.graph)) <= set(sylvite.supported_operators()) and all(
        isinstance(value, np.ndarray | np.generic) and value.dtype in TYPES for value in values
    )


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = {case.name: case for case in collect_testcases(None) if is_in_scope(case)}
SAMPLE = random.Random(0).sample(sorted(CASES), COMPILED_IN_CI)


def expected_outputs(case, inputs, stated):
    named = {info.name: value for info, value in zip(case.model.graph.input, inputs, strict=False)}
    if re.search(AS_ONNXRUNTIME, case.name):
        return onnxruntime_session(case.model.SerializeToString(), optimize=False).run(None, named)
    if re.search(AS_EVALUATED, case.name):
        return ReferenceEvaluator(case.model).run(None, named)
    if re.search(AS_EXACT, case.name):
        exact = np.fft.ifft(inputs[0].astype(np.float64) @ [1, 1j], axis=1)
        return [np.stack([exact.real, exact.imag], -1).astype(np.float32)]
    return as_arrays(stated)


def check_case(name, target):
    case = CASES[name]
    refusal = next((reason for pattern, reason in REFUSED.items() if re.search(pattern, name)), None)
    if case.model.opset_import[0].version < 7:
        refusal = "Sylvite reads 7 to"
    for given, stated in case.data_sets:
        inputs = as_arrays(given)
        if refusal:
            with pytest.raises(sylvite.Error, match=refusal):
                backend.run_model(case.model, inputs, target=target)
            continue
        results = backend.run_model(case.model, inputs, target=target)
        for result, wanted in zip(results, expected_outputs(case, inputs, stated), strict=True):
            np.testing.assert_allclose(result, wanted, rtol=case.rtol, atol=case.atol, strict=True)


def test_every_operator_has_a_case():
    assert {name for case in CASES.values() for name in operators(case.model.graph)} == set(
        sylvite.supported_operators()
    )


@pytest.mark.parametrize("name", CASES)
def test_evaluated(name):
    check_case(name, "reference")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SAMPLE else pytest.mark.long) for name in CASES]
)
def test_compiled(name, target):
    check_case(name, target)


def test_the_backend_binds_only_what_decides_a_shape_and_follows_its_changes():
    prepared = backend.prepare(CASES["test_reshape_one_dim"].model, target="reference")
    data = np.zeros((2, 3, 4), np.float32)
    with pytest.raises(sylvite.Error, match="takes the inputs data, shape"):
        prepared.run([data])
    assert prepared.run({"data": data, "shape": np.int64([24])})[0].shape == (24,)
    assert prepared.bound == {"shape"}
    with pytest.raises(sylvite.Error, match="reshape"):
        prepared.run([data, np.int64([25])])


def test_the_manual_lists_the_operators():
    listed = (REPOSITORY / "docs/onnx.md").read_text().split("## Operators\n\n")[1].split("\n\n")[0]
    assert re.findall(r"\w+", listed) == sylvite.supported_operators()
