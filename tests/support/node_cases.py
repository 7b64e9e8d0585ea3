"""ONNX's node cases whose inputs and outputs are all tensors of Sylvite's types."""

import warnings

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

TYPES = set("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64".split())


def as_arrays(values):
    return [onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value for value in values]


def is_in_scope(case):
    values = [value for data_set in case.data_sets for values in data_set for value in as_arrays(values)]
    return all(isinstance(value, np.ndarray | np.generic) and value.dtype.name in TYPES for value in values)


def operators(graph):
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = {case.name: case for case in collect_testcases(None) if is_in_scope(case)}
