"""Settings for how cells run."""

import os
from dataclasses import astuple, dataclass, fields, replace
from typing import Any

from sylvite._core import Error

GRAPH_MODE = 0
PYNATIVE_MODE = 1


@dataclass(frozen=True, eq=False)
class _Settings:
    """Compiled models are cached by the identity of this, which is quick, so equal settings are one object."""

    mode: int = GRAPH_MODE
    device_target: str = "native"
    exact: bool = False
    save_graphs: bool = False
    save_graphs_path: str | os.PathLike[str] = "graphs"


_settings = _Settings()
_known = {astuple(_settings): _settings}
_NAMES = [field.name for field in fields(_Settings)]
_TARGETS = {name: name for name in ("native", "web", "aarch64", "hexagon", "reference")} | {"cpu": "native"}


def _check_name(name: str) -> None:
    if name not in _NAMES:
        raise Error(f"there is no setting {name!r}; there are {', '.join(_NAMES)}")


def set_context(**settings: Any) -> None:
    """Sets `mode`, `device_target`, `exact`, `save_graphs` or `save_graphs_path`."""
    global _settings
    for name in settings:
        _check_name(name)
    target = str(settings.get("device_target", _settings.device_target))
    if target.lower() not in _TARGETS:
        raise Error(f"there is no device_target {target!r}; choose native, web, aarch64, hexagon or reference")
    if settings.get("mode", GRAPH_MODE) not in (GRAPH_MODE, PYNATIVE_MODE):
        raise Error("mode is context.GRAPH_MODE or context.PYNATIVE_MODE")
    changed = replace(replace(_settings, **settings), device_target=_TARGETS[target.lower()])
    _settings = _known.setdefault(astuple(changed), changed)


def get_context(name: str) -> Any:
    _check_name(name)
    return getattr(_settings, name)


def _invalidate() -> None:
    global _settings
    _known.clear()
    _settings = _known[astuple(_settings)] = replace(_settings)
