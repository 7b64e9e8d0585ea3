"""MindSpore's other way to write an operator: an object that is made with its settings, and then called."""

from collections.abc import Callable
from typing import Any, ClassVar

from sylvite._core import Error
from sylvite._trace import guarded


class Primitive:
    function: ClassVar[Callable[..., Any]]
    defaults: ClassVar[dict[str, Any]]

    def __init__(self, *values: Any, **named: Any) -> None:
        if len(values) > len(self.defaults) or named.keys() - self.defaults.keys():
            raise Error(f"{type(self).__name__} has the settings ({', '.join(self.defaults)})")
        vars(self).update(self.defaults | dict(zip(self.defaults, values, strict=False)) | named)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return type(self).function(*arguments, **named, **{name: guarded(self, name) for name in self.defaults})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def operator_class(name: str, function: Callable[..., Any], /, **defaults: Any) -> type[Primitive]:
    members = {"function": staticmethod(function), "defaults": defaults, "__module__": "sylvite.ops"}
    return type(name, (Primitive,), members)
