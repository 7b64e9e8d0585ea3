"""Converts a model with onnxruntime's own tools: export_variant.py float16|4-bit MODEL FILE."""

import sys

import onnx
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

kind, source, target = sys.argv[1:]
if kind == "float16":
    converted = OnnxModel(convert_float_to_float16(onnx.load(source), keep_io_types=True))
    converted.topological_sort()
else:
    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=True)
    quantizer.process()
    converted = quantizer.model
onnx.save(converted.model, target)
