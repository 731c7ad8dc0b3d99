"""The numpy array that an exact result converts to."""

from typing import Any

import numpy as np


class ExactArray(np.ndarray):
    """An array of exact numbers on which `np.allclose` and `np.testing.assert_allclose` work.

    They fail on plain object arrays only because the three predicates below have no object loop.
    Converting results to float arrays instead would make `np.array(result)` lose exactness silently.
    """

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        dtype = float if ufunc in (np.isfinite, np.isinf, np.isnan) else None
        if "out" in options:
            options["out"] = tuple(map(np.asarray, options["out"]))
        operands = (np.asarray(x, dtype) if isinstance(x, ExactArray) else x for x in inputs)
        return getattr(ufunc, method)(*operands, **options)


def to_array(value: object, dtype: Any) -> np.ndarray:
    array = np.array(value, dtype)
    return array.view(ExactArray) if array.dtype == object else array


def to_scalar_array(number: object, dtype: Any) -> np.ndarray:
    """Return a 0-dimensional array. `np.array(number)` would call `number.__array__` again."""
    array = np.empty((), object)
    array[()] = number
    return array.view(ExactArray) if dtype is None else array.astype(dtype)
