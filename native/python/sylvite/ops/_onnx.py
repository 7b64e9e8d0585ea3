"""Calls an ONNX file from within a graph."""

from pathlib import Path
from typing import Any

from sylvite import _core
from sylvite._trace import current
from sylvite.ops._base import Value, is_number, primitive, value_of


@primitive
def call_file(path: Path, arguments: tuple[Any, ...], named: dict[str, Any]) -> Value | tuple[Value, ...]:
    declared = dict(_core.declared_inputs(path))
    given = dict(zip(declared, arguments, strict=False)) | named
    if given.keys() != declared.keys() or len(arguments) + len(named) != len(declared):
        raise _core.Error(f"{path.name} takes the inputs {', '.join(declared)}")
    values = {
        name: value_of(given[name], element if is_number(given[name]) else None) for name, element in declared.items()
    }
    # The importer needs the shapes and the numbers, since they may decide branches.
    constants = {name: value.constant() for name, value in values.items() if "float" not in value.element}
    consts = {name: known.numpy() for name, known in constants.items() if known and known.element == declared[name]}
    shapes = {
        name: [size if isinstance(size, int) else size.formula() for size in value.sizes()]
        for name, value in values.items()
        if name not in consts
    }
    graph = _core.read(path, shapes, {}, consts)
    results = current().graph.call(graph, [values[name] for name in graph.input_names])
    return results[0] if len(results) == 1 else tuple(results)
