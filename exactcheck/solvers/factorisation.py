"""Floating-point LU factorisation, dense or sparse. Its results are only approximations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dgetrf, dgetrs
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from exactcheck.models.arrays import Arrays, Indices, Integers, to_segment_ids

Floats = NDArray[np.float64]

_DENSE_SIZE = 200
#: The factors of a matrix with more than one nonzero in this many entries are dense.
_DENSE_SHARE = 30


@dataclass(frozen=True)
class Factors:
    solve: Callable[[Floats], Floats]
    pivots: Callable[[], Floats]


def factorise_matrix(starts: Indices, columns: Indices, entries: Floats) -> Factors | None:
    """Factorise a square matrix of sparse rows, where repeated columns add. None if a pivot is 0."""
    size = len(starts) - 1
    # Both libraries are column-major, so factorise the transpose and use transposed solves.
    if size <= _DENSE_SIZE or len(columns) * _DENSE_SHARE > size * size:
        dense = np.bincount(to_segment_ids(starts) * size + columns, entries, size * size).reshape(size, size)
        lu, swaps, zero_pivot = dgetrf(dense.T, overwrite_a=True)
        return None if zero_pivot else Factors(lambda b: dgetrs(lu, swaps, b, trans=1)[0], lu.diagonal)
    transposed = csc_array((entries, columns, starts), shape=(size, size), copy=True)
    # Minimum degree causes about half the fill, but takes quadratic time on a long row or column.
    longest = max(np.diff(starts).max(), np.bincount(columns).max())
    ordering = "MMD_AT_PLUS_A" if longest * longest < 20 * size else "COLAMD"
    try:
        sparse = splu(transposed, ordering, diag_pivot_thresh=0.01, relax=1, panel_size=4)
    except RuntimeError:
        return None
    return Factors(lambda b: sparse.solve(b, "T"), lambda: sparse.U.diagonal())


def get_probabilities(arrays: Arrays) -> Floats:
    """Return the probability of each entry as a float."""
    if len(arrays.probabilities) < len(arrays.successors):
        return np.array(list(map(float, arrays.probabilities)))[arrays.probability_ids]
    weights, scales = arrays.integer_rows
    return divide_to_floats(weights, scales[arrays.choice_of])


def divide_to_floats(numerators: Integers, denominators: Any) -> Floats:
    """Divide elementwise, also where the integers themselves would overflow a float."""
    return np.asarray(numerators / denominators, dtype=np.float64)
