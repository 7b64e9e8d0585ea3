"""What a graph took from the Python objects around it, so that a call can tell whether it is still up to date."""

from collections.abc import Callable
from functools import partial
from operator import is_
from types import MethodType
from typing import Any

import numpy as np

ABSENT = object()


def is_same(a: Any, b: Any) -> bool:
    """Whether two objects are one, or are immutable and alike."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    # repr tells the two zeros apart, and finds two NaNs alike.
    return repr(a) == repr(b) if isinstance(a, float) else isinstance(a, int | str | MethodType | range) and a == b


class Guards:
    def __init__(self) -> None:
        self._checks: dict[object, tuple[Callable[[], Any], Any]] = {}
        self._outside: dict[int, object] = {}

    def hold(self) -> bool:
        try:
            for read, expected in self._checks.values():
                if (found := read()) is not expected and not is_same(found, expected):
                    return False
        except (AttributeError, ValueError):
            return False
        return True

    def is_outside(self, value: object) -> bool:
        """Whether the value existed before the graph, so that the graph must not change it."""
        return id(value) in self._outside

    def attribute(self, owner: object, name: str) -> Any:
        return self._read((id(owner), name), partial(getattr, owner, name))

    def optional_attribute(self, owner: object, name: str) -> Any:
        return self._read((id(owner), name), partial(getattr, owner, name, ABSENT))

    def entry(self, table: dict[str, Any], name: str) -> Any:
        return self._read((id(table), name), partial(table.get, name, ABSENT))

    def _read(self, key: object, read: Callable[[], Any]) -> Any:
        if key not in self._checks:
            self._checks[key] = (read, self.watch(read()))
        return self._checks[key][1]

    def watch(self, value: Any) -> Any:
        """Notes the contents of what can change in place."""
        if self.is_outside(value):
            return value
        self._outside[id(value)] = value
        if isinstance(value, list | dict | set):
            items = (lambda: [*value, *value.values()]) if isinstance(value, dict) else value.copy
            before = list(items())
            self._checks[id(value)] = (lambda: len(now := items()) == len(before) and all(map(is_, now, before)), True)
            self.watch(tuple(before))
        elif isinstance(value, np.ndarray):
            contents = (value.shape, value.tobytes())
            self._checks[id(value)] = (lambda: (value.shape, value.tobytes()) == contents, True)
        elif isinstance(value, tuple):
            for item in value:
                self.watch(item)
        return value
