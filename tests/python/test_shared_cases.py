"""The small models of `cases/onnx_cases.py` in the shared folder, each built on a fault that other engines have had."""

import runpy
from functools import cache

import numpy as np
import onnx
import pytest
import sylvite
from support.workloads import shared_file

NAMES = [
    "reshape_from_shape_arithmetic",
    "concat_empty_cache",
    "slice_to_int64_limits",
    "gather_negative_and_scalar_indices",
    "broadcast_symbolic_size_one",
    "lstm_bidirectional_sequence_lens",
    "conv_same_padding_strided",
    "conv_transpose_grouped_output_padding",
    "average_pool_ceil_mode",
    "pad_negative_and_reflect",
    "softmax_before_opset13",
    "cast_chains",
    "softmax_infinite_mask",
    "layer_norm_large_mean",
    "dynamic_quantize_all_zeros",
    "outputs_without_nodes",
    "awkward_names",
    "weights_in_external_file",
    "stale_output_dimension_names",
    "resize_nearest_rounding",
    "integer_div_mod_signs",
    "if_nested_captures_and_shapes",
    "loop_zero_trips_scan_output",
    "nonzero_selects_some_all_or_none",
]


@cache
def case_writer():
    return runpy.run_path(shared_file("cases/onnx_cases.py"))["write_case"]


def tensors(folder, kind):
    loaded = map(onnx.load_tensor, sorted(folder.glob(f"{kind}_*.pb")))
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in loaded}


@pytest.mark.parametrize("target", ["web", "native", "aarch64", "hexagon"])
@pytest.mark.parametrize("name", NAMES)
def test_passes(name, target, tmp_path):
    case_writer()(name, tmp_path)
    model = sylvite.compile(tmp_path / "model.onnx", target=target)
    data_sets = sorted(tmp_path.glob("test_data_set_*"))
    assert data_sets
    for folder in data_sets:
        results = model.run(tensors(folder, "input"))
        for output, expected in tensors(folder, "output").items():
            np.testing.assert_allclose(results[output], expected, rtol=1e-4, atol=1e-5, strict=True)
