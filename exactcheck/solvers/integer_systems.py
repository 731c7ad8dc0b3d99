"""Solve a sparse integer system: by a tridiagonal recurrence, iterative refinement or elimination."""

from itertools import pairwise

import numpy as np
from flint import fmpz

from exactcheck.models.arrays import Integers, to_segment_ids
from exactcheck.solvers.elimination import solve_by_elimination, to_common_denominator
from exactcheck.solvers.refinement import IntegerMatrix, solve_by_refinement


def solve_integers(matrix: IntegerMatrix, constants: Integers) -> tuple[list[int], int]:
    """Return the solution's numerators and a positive common denominator. `constants` holds Python ints.

    Raises `ZeroDivisionError` if the matrix is singular.
    """
    solution = _solve_tridiagonal(matrix, constants) or solve_by_refinement(matrix, constants)
    if solution is None:
        terms = list(zip(matrix.columns.tolist(), matrix.coefficients.tolist(), strict=True))
        rows = [terms[start:end] for start, end in pairwise(matrix.starts.tolist())]
        solution = to_common_denominator(solve_by_elimination(rows, constants.tolist()))
    return solution


def _solve_tridiagonal(matrix: IntegerMatrix, constants: Integers) -> tuple[list[int], int] | None:
    """Solve a tridiagonal system that has no zero on one side of the diagonal. None for any other.

    Birth-death chains give such systems, which are often too ill-conditioned for floats. Cramer's rule
    gives the last unknown, and each equation then gives the one before, all with short multipliers.
    """
    size = len(constants)
    if len(matrix.columns) > 5 * size:
        return None
    rows = to_segment_ids(matrix.starts)
    offsets = matrix.columns - rows
    if abs(offsets).max(initial=0) > 1:
        return None
    bands = np.zeros((3, size), dtype=object)
    np.add.at(bands, (offsets + 1, rows), matrix.coefficients.astype(object))
    direction = 1 if bands[0, 1:].all() else -1
    lower, diagonal, upper = bands[::direction, ::direction].tolist()
    right = constants[::direction].tolist()
    if not all(lower[1:]):
        return None

    previous, minor, last = fmpz(0), fmpz(1), fmpz(0)
    for i in range(size):
        last = right[i] * minor - lower[i] * last
        previous, minor = minor, diagonal[i] * minor - lower[i] * upper[i - 1] * previous
    if minor == 0:
        return None
    if minor < 0:
        minor, last = -minor, -last
    numerators = [fmpz(0), last]
    for i in range(size - 1, 0, -1):
        remainder = right[i] * minor - diagonal[i] * numerators[-1] - upper[i] * numerators[-2]
        numerators.append(remainder // lower[i])
    return list(map(int, numerators[1:]))[::-direction], int(minor)
