"""An ONNX file as a cell."""

from pathlib import Path
from typing import Any

from sylvite import _core
from sylvite._model import StrPath
from sylvite.nn._cell import Cell
from sylvite.ops._onnx import call_file


class ONNX(Cell):
    """Takes the file's inputs in order or by name, and gives its output or a tuple of them."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).absolute()
        _core.declared_inputs(self.path)

    def construct(self, *arguments: Any, **named: Any) -> Any:
        return call_file(self.path, arguments, named)
