"""Functions as syntax trees."""

from __future__ import annotations

import ast
import inspect
import linecache
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from sylvite._core import Error
from sylvite._trace import current

if TYPE_CHECKING:
    from sylvite._graph.machine import Frame

FunctionNode = ast.FunctionDef | ast.Lambda
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Source:
    """The file that some functions come from."""

    name: str
    lines: list[str]
    is_library: bool

    def place(self, line: int) -> str:
        return f"{Path(self.name).name}:{line}"


@dataclass(eq=False)
class Closure:
    """A function of the user's, or one that was defined while the graph was being built."""

    node: FunctionNode
    source: Source
    signature: inspect.Signature
    globals: dict[str, Any]
    cells: dict[str, Any] = field(default_factory=dict)
    outer: Frame | None = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return current().call(self, *arguments, **named)


@lru_cache(maxsize=64)
def _functions_in(text: str) -> list[FunctionNode]:
    try:
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, FunctionNode)]
    except SyntaxError:
        return []


def _is_source_of(node: FunctionNode, code: CodeType) -> bool:
    first_line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    names = tuple(argument.arg for argument in (*node.args.posonlyargs, *node.args.args))
    if (first_line, getattr(node, "name", "<lambda>")) != (code.co_firstlineno, code.co_name):
        return False
    if isinstance(node, ast.Lambda):
        # Several may share a line.
        start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno, node.body.end_col_offset)
        spans = [((line, left), (last, right)) for line, last, left, right in code.co_positions() if right]
        if not all(start <= first and last <= end for first, last in spans):
            return False
    return names == code.co_varnames[: code.co_argcount]


_found: WeakKeyDictionary[FunctionType, tuple[CodeType, FunctionNode, Source]] = WeakKeyDictionary()


def find_source(function: FunctionType) -> tuple[FunctionNode, Source] | None:
    """Remembered, so that editing the file later does not change a function that is already loaded."""
    code = function.__code__
    if function not in _found or _found[function][0] is not code:
        linecache.checkcache(code.co_filename)
        lines = linecache.getlines(code.co_filename, function.__globals__)
        nodes = [node for node in _functions_in("".join(lines)) if _is_source_of(node, code)]
        if not nodes:
            return None
        is_library = (function.__module__ or "").startswith("sylvite.")
        _found[function] = (code, nodes[-1], Source(code.co_filename, lines, is_library))
    return _found[function][1:]


def closure_of(function: FunctionType) -> Closure:
    if (found := find_source(function)) is None:
        raise Error(
            f"graph mode reads source code, and cannot find that of {function.__qualname__}; "
            "define it in a file or a notebook, and reload the file if it has changed"
        )
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    return Closure(*found, inspect.signature(function, follow_wrapped=False), function.__globals__, cells)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (ast.FunctionDef, ast.Lambda, *COMPREHENSIONS)):
            yield from _own_nodes(child)


def local_names(node: ast.AST) -> set[str]:
    """The names that a function or a comprehension binds."""
    bound, shared = set(), set()
    for child in _own_nodes(node):
        if isinstance(child, ast.Name) and not isinstance(child.ctx, ast.Load):
            bound.add(child.id)
        elif isinstance(child, ast.arg | ast.FunctionDef):
            bound.add(child.arg if isinstance(child, ast.arg) else child.name)
        elif isinstance(child, ast.Nonlocal):
            shared.update(child.names)
    return bound - shared
