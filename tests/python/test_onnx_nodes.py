"""ONNX's own node cases, for the operators that Sylvite has. A case passes, or is refused for a known reason."""

import random
import re
import warnings

import numpy as np
import onnx
import pytest
import sylvite
from onnx.backend.test.case.node import collect_testcases
from support.workloads import REPOSITORY, onnxruntime_session

TYPES = {np.dtype(name) for name in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")}
# Cases by name, and what the refusal must name.
REFUSED = {
    r"training": "training_mode",
    r"maxpool_with_argmax": "optional output",
    r"scatternd_mean": 'reduction="mean"',
}
# Its stated result counts what hangs over the end as padding. onnxruntime does not, and neither does Sylvite.
AS_ONNXRUNTIME = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
COMPILED_IN_CI = 40


def operators(graph):
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def is_in_scope(case):
    values = [as_array(value) for data_set in case.data_sets for values in data_set for value in values]
    return (
        set(operators(case.model.graph)) <= set(sylvite.supported_operators())
        and all(isinstance(value, np.ndarray | np.generic) and value.dtype in TYPES for value in values)
        and "_expanded" not in case.name
    )


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = {case.name: case for case in collect_testcases(None) if is_in_scope(case)}
SAMPLE = random.Random(0).sample(sorted(CASES), COMPILED_IN_CI)


def compile_binding_shapes(path, target, inputs):
    """Fixes just the inputs that the compiler asks for."""
    consts = {}
    while True:
        try:
            return sylvite.compile(path, target=target, consts=consts)
        except sylvite.Error as error:
            if not (names := re.findall(r"--const (\S+)=", str(error))):
                raise
            consts |= {name: inputs[name] for name in names}


def check_case(name, target, save):
    case = CASES[name]
    path = save(case.model)
    refusal = next((reason for pattern, reason in REFUSED.items() if re.search(pattern, name)), None)
    if case.model.opset_import[0].version < 7:
        refusal = "Sylvite reads 7 to"
    for given, stated in case.data_sets:
        inputs = {info.name: as_array(value) for info, value in zip(case.model.graph.input, given, strict=False)}
        if refusal:
            with pytest.raises(sylvite.Error, match=refusal):
                compile_binding_shapes(path, target, inputs)
            continue
        model = compile_binding_shapes(path, target, inputs)
        results = model.run({port.name: inputs[port.name] for port in model.inputs})
        expected = onnxruntime_session(path, optimize=False).run(None, inputs) if name == AS_ONNXRUNTIME else stated
        for result, wanted in zip(results.values(), expected, strict=True):
            np.testing.assert_allclose(result, as_array(wanted), rtol=case.rtol, atol=case.atol, strict=True)


def test_every_operator_has_a_case():
    assert {name for case in CASES.values() for name in operators(case.model.graph)} == set(
        sylvite.supported_operators()
    )


@pytest.mark.parametrize("name", CASES)
def test_evaluated(name, save):
    check_case(name, "reference", save)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SAMPLE else pytest.mark.long) for name in CASES]
)
def test_compiled(name, target, save):
    check_case(name, target, save)


def test_the_manual_lists_the_operators():
    listed = (REPOSITORY / "docs/onnx.md").read_text().split("## Operators\n\n")[1].split("\n\n")[0]
    assert re.findall(r"\w+", listed) == sylvite.supported_operators()
