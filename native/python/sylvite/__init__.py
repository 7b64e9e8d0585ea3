"""Sylvite compiles neural networks ahead of time, to WebAssembly and to native code."""

from sylvite._core import Error, supported_operators
from sylvite._model import Model, Port, compile, load
from sylvite._paths import cmake_dir

Error.__module__ = __name__

__all__ = ["Error", "Model", "Port", "cmake_dir", "compile", "load", "supported_operators"]
