"""Nested tuples, lists and dicts."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any


def children_of(value: Any) -> list[Any] | None:
    """None for a leaf."""
    return list(value.values()) if isinstance(value, dict) else list(value) if isinstance(value, tuple | list) else None


def rebuilt(like: Any, children: Iterable[Any]) -> Any:
    if isinstance(like, dict):
        return dict(zip(like, children, strict=True))
    return like._make(children) if hasattr(like, "_make") else type(like)(children)


def map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    children = children_of(value)
    return change(value) if children is None else rebuilt(value, [map_leaves(change, child) for child in children])


def named_leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf with its path, such as "state.0" or "batch.mask"."""
    if (children := children_of(value)) is None:
        yield name, value
        return
    keys = value if isinstance(value, dict) else getattr(value, "_fields", range(len(children)))
    for key, child in zip(keys, children, strict=True):
        yield from named_leaves(child, f"{name}.{key}" if name else str(key))


def leaves_of(value: Any) -> list[Any]:
    return [leaf for _, leaf in named_leaves(value)]


def with_tuples(value: Any) -> Any:
    children = children_of(value)
    return value if children is None else rebuilt(() if isinstance(value, list) else value, map(with_tuples, children))
