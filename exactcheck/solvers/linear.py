"""Solve sparse rational linear systems exactly. Small ones load neither numpy nor scipy."""

from collections.abc import Iterable, Sequence
from math import lcm

from flint import fmpq, fmpz
lazy import numpy as np

from exactcheck.models.rows import ONE
from exactcheck.solvers.elimination import solve_dense, to_common_denominator
lazy from exactcheck.models.arrays import to_objects, to_offsets
lazy from exactcheck.solvers.integer_systems import solve_integers
lazy from exactcheck.solvers.refinement import IntegerMatrix

#: For each equation, pairs of an unknown and its coefficient. The coefficients of a repeated unknown add.
SparseRows = Sequence[Iterable[tuple[int, fmpq]]]

#: Up to this many unknowns, FLINT's dense solver is the fastest.
DENSE_SIZE = 40


def solve_transient(rows: SparseRows, constants: Sequence[fmpq]) -> list[fmpq]:
    """The solution of `x = constants + Q x`, where `Q` has the given rows."""
    return solve_linear([[(i, ONE), *((j, -q) for j, q in row)] for i, row in enumerate(rows)], constants)


def solve_linear(rows: SparseRows, constants: Sequence[fmpq]) -> list[fmpq]:
    """The solution of the square system `A x = constants`. Raises `ZeroDivisionError` if `A` is singular.

    >>> solve_linear([[(0, fmpq(2)), (1, fmpq(1))], [(1, fmpq(3))]], [fmpq(1), fmpq(1)])
    [1/3, 1/3]
    """
    if len(rows) <= DENSE_SIZE:
        return solve_dense(rows, constants)
    listed = [list(row) for row in rows]
    scales = [lcm(*[int(a.q) for _, a in row]) for row in listed]
    matrix = IntegerMatrix(
        to_offsets([len(row) for row in listed]),
        np.array([j for row in listed for j, _ in row], dtype=np.int64),
        to_objects([int((a * scale).p) for row, scale in zip(listed, scales, strict=True) for _, a in row]),
    )
    integers, common = to_common_denominator([b * scale for b, scale in zip(constants, scales, strict=True)])
    numerators, denominator = solve_integers(matrix, to_objects(integers))
    divisor = fmpz(denominator * common)
    return [fmpq(numerator, divisor) for numerator in numerators]
