"""Cells, and the cells that hold others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from types import FunctionType
from typing import Any, Self

from sylvite import context
from sylvite._core import Error
from sylvite._graph.executor import Executor
from sylvite._graph.source import find_source
from sylvite._graph.tracing import as_argument, shaped_result
from sylvite._model import StrPath
from sylvite._parameter import Parameter
from sylvite._structure import map_leaves, named_leaves
from sylvite._tensor import Tensor
from sylvite._trace import ACTIVE, guarded
from sylvite.nn._weights import load_weights

_INSIDE_A_CELL = ContextVar("inside a cell", default=False)


def _detached(leaf: Any) -> Any:
    """A tensor of its own, so that assigning into it changes nothing on the other side of a call."""
    return (
        Tensor._of_array(leaf._contents().copy() if leaf._is_shared else leaf._contents())
        if isinstance(leaf, Tensor)
        else leaf
    )


class Cell:
    """A model or a part of one. A subclass defines `construct`, and keeps cells and parameters as attributes."""

    training = False

    def __init__(self, auto_prefix: bool = True, flags: Any = None) -> None:
        pass

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("sylvite."):
            for member in vars(cls).values():
                if isinstance(member, FunctionType):
                    find_source(member)

    def construct(self, *arguments: Any, **named: Any) -> Any:
        raise Error(f"{type(self).__name__} does not define construct")

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if (trace := ACTIVE.get()) is not None:
            return trace.call(guarded(self, "construct"), *arguments, **named)
        if context._settings.mode != context.GRAPH_MODE:
            return self._call_eagerly(arguments, named)
        executor = self.__dict__.get("_executor") or self.__dict__.setdefault("_executor", Executor())
        return executor.call(self, arguments, named)

    def _call_eagerly(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if _INSIDE_A_CELL.get():
            return self.construct(*arguments, **named)
        arguments, named = map_leaves(
            lambda leaf: leaf if isinstance(leaf, Parameter) else _detached(as_argument(leaf)), (arguments, named)
        )
        token = _INSIDE_A_CELL.set(True)
        try:
            return map_leaves(
                _detached, shaped_result(self.construct(*arguments, **named), [*arguments, *named.values()])
            )
        finally:
            _INSIDE_A_CELL.reset(token)

    def __setattr__(self, name: str, value: Any) -> None:
        """Assigning a tensor or a number to a parameter sets its value, as in a graph."""
        if isinstance(old := self.__dict__.get(name), Parameter) and not isinstance(value, Parameter | None):
            old.set_data(value)
        else:
            super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_executor"}

    def _members(self) -> Iterator[tuple[str, Any]]:
        return named_leaves(vars(self))

    def cells_and_names(self, prefix: str = "", seen: set[int] | None = None) -> Iterator[tuple[str, Cell]]:
        """This cell and those below it, each once, with paths like "layer1.0.conv"."""
        seen = set() if seen is None else seen
        seen.add(id(self))
        yield prefix, self
        for name, member in self._members():
            if isinstance(member, Cell) and id(member) not in seen:
                yield from member.cells_and_names(f"{prefix}.{name}".lstrip("."), seen)

    def cells(self) -> list[Cell]:
        return [member for _, member in self._members() if isinstance(member, Cell)]

    def parameters_and_names(self) -> Iterator[tuple[str, Parameter]]:
        """A name is the cell's path, and then the parameter's own name or else its attribute's."""
        seen: set[int] = set()
        for path, cell in self.cells_and_names():
            members = {name: member for name, member in cell._members() if isinstance(member, Parameter)}
            own_names = [member.name for member in members.values()]
            for attribute, member in members.items():
                if id(member) not in seen:
                    seen.add(id(member))
                    name = member.name if member.name and own_names.count(member.name) == 1 else attribute
                    yield f"{path}.{name}".lstrip("."), member

    def parameters_dict(self) -> dict[str, Parameter]:
        return dict(self.parameters_and_names())

    def get_parameters(self) -> list[Parameter]:
        return list(self.parameters_dict().values())

    def trainable_params(self) -> list[Parameter]:
        return [parameter for parameter in self.get_parameters() if parameter.requires_grad]

    def load_weights(self, source: StrPath | Mapping[str, Any], *, strict: bool = True) -> Self:
        """Sets the parameters from a safetensors file or a dict of arrays, under MindSpore's names or PyTorch's."""
        load_weights(self.parameters_dict(), source, strict=strict)
        return self

    def set_train(self, mode: bool = True) -> Self:
        if mode:
            raise Error("Sylvite runs trained models and does not train; call set_train(False) or nothing")
        return self


class CellList(Cell):
    def __init__(self, cells: Iterable[Cell] = ()) -> None:
        self._cells = (
            dict(cells) if isinstance(cells, Mapping) else {str(position): cell for position, cell in enumerate(cells)}
        )

    def _members(self) -> Iterator[tuple[str, Any]]:
        return named_leaves(self._cells | {name: value for name, value in vars(self).items() if name != "_cells"})

    def __iter__(self) -> Iterator[Cell]:
        yield from guarded(self, "_cells").values()

    def __len__(self) -> int:
        return len(guarded(self, "_cells"))

    def __getitem__(self, key: Any) -> Any:
        found = guarded(self, "_cells")[key] if isinstance(key, str) else list(self)[key]
        return (
            (SequentialCell if isinstance(self, SequentialCell) else CellList)(found)
            if isinstance(key, slice)
            else found
        )

    def __setitem__(self, position: int, cell: Cell) -> None:
        self._cells[list(self._cells)[position]] = cell

    def append(self, cell: Cell) -> None:
        self._cells[str(len(self._cells))] = cell

    def extend(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            self.append(cell)


class SequentialCell(CellList):
    """Takes cells, a list of them, or a dict of them by name."""

    def __init__(self, *cells: Any) -> None:
        super().__init__(cells[0] if len(cells) == 1 and isinstance(cells[0], list | tuple | Mapping) else cells)

    def construct(self, x: Any) -> Any:
        for cell in self:
            x = cell(x)
        return x
