"""Converts a model with onnxruntime's own tools: export_variant.py KIND MODEL FILE."""

import sys

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel


class Noise(quantization.CalibrationDataReader):
    """Images like those that are timed."""

    def __init__(self):
        self.images = iter(np.random.default_rng(1).standard_normal((4, 1, 3, 224, 224), np.float32))

    def get_next(self):
        return next(({"input": image} for image in self.images), None)


kind, source, target = sys.argv[1:]
model = onnx.load(source)
# The quantisers stumble on the shapes that PyTorch has noted.
del model.graph.value_info[:]
match kind:
    case "float16":
        converted = OnnxModel(convert_float_to_float16(model, keep_io_types=True))
        converted.topological_sort()
        onnx.save(converted.model, target)
    case "4-bit":
        quantizer = MatMulNBitsQuantizer(model, block_size=32, is_symmetric=True)
        quantizer.process()
        onnx.save(quantizer.model.model, target)
    case "static int8" | "QOperator int8":
        form = quantization.QuantFormat["QDQ" if kind == "static int8" else "QOperator"]
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(model, target, Noise(), form, per_channel=True, activation_type=unsigned)
    case "dynamic int8":
        quantization.quantize_dynamic(model, target, weight_type=quantization.QuantType.QUInt8)
