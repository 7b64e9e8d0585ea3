"""Loads parameters by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from sylvite._core import Error
from sylvite._model import StrPath
from sylvite._parameter import Parameter

PYTORCH_NAMES = {
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
    "embedding_table": "weight",
}
MOST_NAMES_SHOWN = 5


def _read(path: StrPath) -> dict[str, Any]:
    try:
        return safetensors.numpy.load_file(path)
    except (OSError, TypeError, safetensors.SafetensorError) as error:
        raise Error(f"cannot read {path} as safetensors: {error}") from error


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES_SHOWN} more" if len(names) > MOST_NAMES_SHOWN else ""
    return (", ".join(names[:MOST_NAMES_SHOWN]) or "none") + more


def load_weights(parameters: dict[str, Parameter], source: StrPath | Mapping[str, Any], *, strict: bool) -> None:
    """Sets nothing unless everything fits."""
    given = dict(source) if isinstance(source, Mapping) else _read(source)
    arrays = {}
    for name, parameter in parameters.items():
        path, dot, last = name.rpartition(".")
        key = name if name in given else path + dot + PYTORCH_NAMES.get(last, last)
        if key in given:
            array = arrays[name] = np.asarray(given.pop(key))
            if array.squeeze().shape != tuple(size for size in parameter.shape if size != 1):
                raise Error(f"the weight {key} has shape {array.shape}, and parameter {name} has {parameter.shape}")
    missing = [name for name in parameters if name not in arrays]
    unused = [name for name in given if not name.endswith("num_batches_tracked")]
    if strict and (missing or unused):
        raise Error(
            f"parameters without a weight: {_some(missing)}; weights without a parameter: {_some(unused)}; "
            "strict=False allows both"
        )
    for name, array in arrays.items():
        parameters[name].set_data(array.reshape(parameters[name].shape))
