"""ONNX's own node cases. A case passes, is refused for a known reason, or has a stated result out of reach."""

import random
import re

import numpy as np
import pytest
import sylvite
from onnx.reference import ReferenceEvaluator
from support.node_cases import CASES, as_arrays, operators
from support.onnx_models import MODELS, parsed
from sylvite import backend

# These state what NumPy's generator gave. test_onnx_random.py checks the distributions.
RANDOM = r"bernoulli|training_dropout(_default)?(_mask)?$"
# These graphs take log(1 + tiny), which is 0 in their own type; ONNX's evaluator also misses the stated result.
AS_EVALUATED = r"logsoftmax_small_log_probability.*_expanded(_ver18)?$"
# Where the exact result is 0, the stated one has a rounding error above its own tolerance.
AS_EXACT = r"dft_inverse"
REFUSALS = {
    "test_scan_sum": "Scan of opset 8",
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": "a dilated window hangs over",
}
COMPILED_IN_CI = 80
SAMPLE = random.Random(0).sample(sorted(CASES), COMPILED_IN_CI)


def expected_outputs(case, inputs, stated):
    named = {info.name: value for info, value in zip(case.model.graph.input, inputs, strict=False)}
    if re.search(AS_EVALUATED, case.name):
        return ReferenceEvaluator(case.model).run(None, named)
    if re.search(AS_EXACT, case.name):
        exact = np.fft.ifft(inputs[0].astype(np.float64) @ [1, 1j], axis=1)
        return [np.stack([exact.real, exact.imag], -1).astype(np.float32)]
    return as_arrays(stated)


def refusal_of(case):
    if set(operators(case.model.graph)) - set(sylvite.supported_operators()):
        return "that Sylvite lacks: "
    if any(not opset.domain and opset.version < 7 for opset in case.model.opset_import):
        return "Sylvite reads 7 to"
    return REFUSALS.get(case.name)


def check_case(name, target):
    """Gives how it went, and whether an input had to be bound."""
    case = CASES[name]
    prepared = backend.prepare(case.model, target=target)
    for given, stated in case.data_sets:
        inputs = as_arrays(given)
        if refusal := refusal_of(case):
            with pytest.raises(sylvite.Error, match=refusal):
                prepared.run(inputs)
            return "are refused"
        for result, wanted in zip(prepared.run(inputs), expected_outputs(case, inputs, stated), strict=True):
            assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape)
            if wanted.dtype.name == "bfloat16":  # As ONNX's runner compares them.
                np.testing.assert_allclose(result.astype(float), wanted.astype(float), max(case.rtol, 2**-6), case.atol)
            elif not re.search(RANDOM, name):
                np.testing.assert_allclose(result, wanted, case.rtol, case.atol)
    if re.search("|".join([RANDOM, AS_EVALUATED, AS_EXACT]), name):
        return "are held to another result"
    return "pass with an input bound" if prepared.bound else "pass"


def test_every_operator_has_a_case():
    models = [case.model for case in CASES.values()] + [parsed(text) for text, _ in MODELS.values()]
    untested = set(sylvite.supported_operators()) - {name for model in models for name in operators(model.graph)}
    assert untested == {"Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform"}  # See test_onnx_random.py.


@pytest.mark.parametrize("name", CASES)
def test_evaluated(name, record_property):
    record_property("tally", f"node cases on reference {check_case(name, 'reference')}")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SAMPLE else pytest.mark.long) for name in CASES]
)
def test_compiled(name, target, record_property):
    record_property("tally", f"node cases on {target} {check_case(name, target)}")


def test_the_backend_binds_only_what_decides_a_rank_and_follows_its_changes():
    prepared = backend.prepare(CASES["test_unsqueeze_axis_0"].model, target="reference")
    data = np.zeros((3, 4, 5), np.float32)
    with pytest.raises(sylvite.Error, match="takes the inputs x, axes"):
        prepared.run([data])
    assert prepared.run({"x": data, "axes": np.int64([1])})[0].shape == (3, 1, 4, 5)
    assert prepared.bound == {"axes"}
    assert prepared.run([data, np.int64([-1])])[0].shape == (3, 4, 5, 1)
    reshaping = backend.prepare(CASES["test_reshape_one_dim"].model, target="reference")
    assert reshaping.run([np.zeros((2, 3, 4), np.float32), np.int64([-1])])[0].shape == (24,)
    assert not reshaping.bound
