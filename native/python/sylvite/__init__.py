"""Sylvite compiles neural networks ahead of time, to WebAssembly and to native code."""

from sylvite import context, nn, ops
from sylvite._compile import compile
from sylvite._core import Error, supported_operators
from sylvite._dtypes import bool_, float16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64
from sylvite._graph.passes import register_pass, unregister_pass
from sylvite._graph.tracing import trace
from sylvite._model import Model, Port, load
from sylvite._parameter import Parameter, initializer
from sylvite._paths import cmake_dir
from sylvite._tensor import Tensor

Error.__module__ = __name__
