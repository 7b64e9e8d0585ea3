"""Sylvite as an `onnx.backend.base.Backend`. Importing this needs the `onnx` package."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

import sylvite
from sylvite import _core
from sylvite._graph.export import with_passes
from sylvite._model import build_model


class Prepared(base.BackendRep):
    """Compiles on the first run, and again for new values of the inputs in `bound`, which decide ranks or axes."""

    def __init__(self, model: onnx.ModelProto, target: str) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._path = Path(self._folder.name, "model.onnx")
        self._path.write_bytes(model.SerializeToString())
        self._target = target
        self._names = [name for name, _ in _core.declared_inputs(self._path)]
        self._compiled: tuple[object, sylvite.Model] | None = None
        self.bound: set[str] = set()

    def _key(self, inputs: dict[str, Any]) -> object:
        return {name: (inputs[name].shape, inputs[name].dtype, inputs[name].tobytes()) for name in self.bound}

    def _model_for(self, inputs: dict[str, Any]) -> sylvite.Model:
        if not self._compiled or self._compiled[0] != self._key(inputs):
            graph = _core.read(self._path, {}, {}, {}, at_hand=inputs)
            model = build_model(with_passes(graph, "model"), self._target)
            self.bound = inputs.keys() - graph.input_names
            self._compiled = self._key(inputs), model
        return self._compiled[1]

    def run(self, inputs: Any, **options: Any) -> tuple[Any, ...]:
        """Takes arrays in order or by name, and gives the outputs in order."""
        given = [inputs] if isinstance(inputs, np.ndarray) else inputs
        named = given if isinstance(given, Mapping) else dict(zip(self._names, given, strict=False))
        if len(given) != len(self._names) or named.keys() != set(self._names):
            raise sylvite.Error(f"the model takes the inputs {', '.join(self._names)}")
        arrays = {name: np.asarray(value) for name, value in named.items()}
        model = self._model_for(arrays)
        return tuple(model.run({port.name: arrays[port.name] for port in model.inputs}).values())


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", target: str = "native", **options: Any) -> Prepared:
        if not cls.supports_device(device):
            raise sylvite.Error(f'the device is "CPU", not {device!r}')
        return Prepared(model, target)


prepare, run_model = Backend.prepare, Backend.run_model
supports_device, is_compatible = Backend.supports_device, Backend.is_compatible
