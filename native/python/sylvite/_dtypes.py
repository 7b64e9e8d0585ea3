"""Element types, which are NumPy's, and the type that two operands meet in."""

from typing import Any

import numpy as np

from sylvite._core import Error

DType = np.dtype[Any]

bool_, float16, float32, float64 = map(np.dtype, ("bool", "float16", "float32", "float64"))
int8, int16, int32, int64 = map(np.dtype, ("int8", "int16", "int32", "int64"))
uint8, uint16, uint32, uint64 = map(np.dtype, ("uint8", "uint16", "uint32", "uint64"))

KIND_ORDER = {"b": 0, "u": 1, "i": 1, "f": 2}


def element_name(dtype: Any) -> str:
    try:
        known = np.dtype(float32 if dtype is float else dtype)
    except TypeError as error:
        raise Error(f"{dtype!r} is not an element type, such as sylvite.float32") from error
    if known.kind not in KIND_ORDER or known.itemsize > 8:
        raise Error(f"Sylvite lacks the type {known}")
    return str(known.name)


def common_type(tensors: list[DType], numbers: list[DType]) -> DType:
    """Floats beat integers, which beat bools, whatever their widths. A Python number decides only that much."""
    highest = max(KIND_ORDER[dtype.kind] for dtype in tensors + numbers)
    if leaders := [dtype for dtype in tensors if KIND_ORDER[dtype.kind] == highest]:
        return np.result_type(*leaders)
    return (bool_, int64, float32 if tensors else float64)[highest]
