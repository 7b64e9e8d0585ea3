"""A cell as a graph with a flat signature, for `sylvite.compile` and for the command."""

import importlib.util
import inspect
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sylvite import _core
from sylvite._graph.loops import Interpreter
from sylvite._graph.tracing import Constant, Placeholder, Tracer, argument_names, as_argument, rewrite, title_of
from sylvite._structure import map_leaves
from sylvite._tensor import Tensor
from sylvite._trace import Trace

Shapes = Mapping[str, Sequence[int | str]]


def graph_of_cell(
    cell: Any, examples: Sequence[Any], named: Mapping[str, Any], shapes: Shapes, consts: Mapping[str, Any]
) -> _core.Graph:
    names = argument_names(cell, examples, named)
    for name in (*shapes, *consts):
        if name not in names:
            raise _core.Error(f"{title_of(cell)} has no input {name!r}; its inputs are {', '.join(names)}")
    upcoming = iter(names)

    def declared(leaf: Any) -> Any:
        name, leaf = next(upcoming), as_argument(leaf)
        if name in consts:
            return Constant(Tensor(consts[name], leaf.dtype) if isinstance(leaf, Tensor) else consts[name])
        if name in shapes and not isinstance(leaf, Tensor):
            raise _core.Error(f"input {name!r} is not a tensor, so it has no shape")
        return Placeholder(_core.Type(leaf.dtype.name, list(shapes[name]))) if name in shapes else leaf

    arguments, keywords = map_leaves(declared, (tuple(examples), dict(named)))
    return Tracer(cell, arguments, keywords, exporting=True).trace().trace.graph


def with_passes(graph: _core.Graph, title: str) -> _core.Graph:
    """Applies the registered passes to a graph that came from a file."""
    trace = Trace(exporting=True)
    trace.graph = graph
    Interpreter(trace)
    with trace.active():
        rewrite(trace, title)
    return graph


def _load_cell(reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    path = Path(file)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or not spec or not spec.loader:
        raise _core.Error(f"cannot read {file}: there is no such Python file")
    sys.path.insert(0, str(path.absolute().parent))
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, name):
        raise _core.Error(f"{file} does not define {name}")
    found = getattr(module, name)
    return found() if isinstance(found, type) else found


def graph_for_command(
    reference: str, shapes: Shapes, types: Mapping[str, str], consts: Mapping[str, _core.Array]
) -> _core.Graph:
    """`reference` is like net.py:Net. Inputs come from the options and from the cell's `example_inputs`."""
    try:
        cell = _load_cell(reference)
        parameters = inspect.signature(getattr(cell, "construct", cell)).parameters
        examples = getattr(cell, "example_inputs", ())
        named = dict(zip(parameters, examples() if callable(examples) else examples, strict=False))
        values = {name: array.numpy() if array.shape else array.numpy().item() for name, array in consts.items()}
        for name, parameter in parameters.items():
            if name in types or (name in shapes and name not in named):
                named[name] = Tensor(0, types.get(name, "float32"))
            elif name in values:
                named.setdefault(name, values[name])
            elif name not in named and parameter.default is parameter.empty:
                raise _core.Error(
                    f"give input {name} a shape, like --shape {name}=1x3, or give the cell example_inputs"
                )
        return graph_of_cell(cell, (), named, shapes, values)
    except _core.Error:
        raise
    except Exception as error:
        raise _core.Error(f"{reference}: {type(error).__name__}: {error}") from error
