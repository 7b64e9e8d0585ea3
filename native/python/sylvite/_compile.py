"""`sylvite.compile`, for files and for cells."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from sylvite import _core
from sylvite._graph.export import Shapes, graph_of_cell, with_passes
from sylvite._model import Model, build_model


def compile(
    model: Any,
    /,
    *example_inputs: Any,
    target: str = "native",
    shapes: Shapes | None = None,
    dims: Mapping[str, int] | None = None,
    consts: Mapping[str, ArrayLike] | None = None,
    exact: bool = False,
) -> Model:
    """Compiles an ONNX file, the text form, or a cell with example inputs.

    The target is "native", "web", "aarch64", "hexagon" or "reference". With `exact`, they all give the same bits.
    `shapes` gives inputs their shapes, in which a string is a symbolic size. `dims` fixes named sizes, and `consts`
    replaces inputs with constants.
    """
    shapes, dims, consts = dict(shapes or {}), dict(dims or {}), dict(consts or {})
    for name, shape in shapes.items():
        if isinstance(shape, str) or not all(isinstance(size, str) or hasattr(size, "__index__") for size in shape):
            raise _core.Error(f"shapes holds tuples of integers and names, but for {name!r} it has {shape!r}")
    if not all(hasattr(size, "__index__") for size in dims.values()):
        raise _core.Error(f"dims holds integers, unlike {dims!r}")
    if callable(model) and not isinstance(model, type):
        graph = graph_of_cell(model, example_inputs, {}, shapes, consts).copy(dims)
        graph.is_exact = bool(exact)
        return build_model(graph, target)
    if not isinstance(model, str | os.PathLike) or example_inputs:
        raise _core.Error("compile takes a path, or an instance of a cell with example inputs")
    graph = _core.read(Path(model), shapes, dims, consts, exact=bool(exact))
    return build_model(with_passes(graph, Path(model).stem), target)
