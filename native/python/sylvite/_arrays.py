"""Makes inputs readable for the bindings."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sylvite._core import Error

bfloat16 = np.dtype(ml_dtypes.bfloat16)


def dense_array(value: ArrayLike) -> NDArray[Any]:
    """The same numbers, of the same type, aligned and in row-major and native byte order."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise Error(f"an input is not an array: {error}") from error
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
