"""Solve an integer system exactly with one floating-point factorisation.

This is numeric-symbolic iterative refinement (Wan 2006). Each step takes a few dozen more bits of the
solution from the factors and keeps the residual exact. Once there are twice as many bits as the common
denominator has, a continued fraction finds it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import log2

import numpy as np
from scipy.linalg.blas import idamax
from scipy.sparse import csr_array

from exactcheck.models.arrays import INT64_LIMIT, Indices, Integers, to_segment_ids
from exactcheck.solvers.factorisation import Factors, Floats, divide_to_floats, factorise_matrix
from exactcheck.solvers.reconstruction import ERROR_BITS, reconstruct_rationals

Product = Callable[[Indices], Integers]

_INT64_BITS = INT64_LIMIT.bit_length() - 1
#: No digit is more than twice this long.
_HALF_DIGIT = 26
#: The first attempt at a denominator comes after this many bits.
_FIRST_ATTEMPT = 128


@dataclass(frozen=True)
class IntegerMatrix:
    """A square matrix in compressed sparse rows. The coefficients of a repeated column add."""

    starts: Indices
    columns: Indices
    coefficients: Integers


@np.errstate(all="ignore")
def solve_by_refinement(matrix: IntegerMatrix, constants: Integers) -> tuple[list[int], int] | None:
    """Return the solution's numerators and common denominator, or None if floats are too inaccurate.

    `constants` holds Python integers.
    """
    starts, lengths = matrix.starts, np.diff(matrix.starts)
    if not lengths.all() or not (norms := np.maximum.reduceat(abs(matrix.coefficients), starts[:-1])).all():
        return None
    scaled = divide_to_floats(matrix.coefficients, np.repeat(norms, lengths))
    factors = factorise_matrix(starts, matrix.columns, scaled)
    if factors is None:
        return None
    # Every row sum of absolute values is below 2^norm_bits.
    growth = int(np.add.reduceat(abs(scaled), starts[:-1]).max()) + 2
    norm_bits = (int(norms.max()) * growth).bit_length()
    width = _estimate_accuracy(matrix, scaled, factors) // 8 * 8
    machine_width = (_INT64_BITS - norm_bits - ERROR_BITS - 1) // 8 * 8
    fits_int64 = 2 * machine_width >= width
    if fits_int64:
        width = min(width, machine_width)
    if width <= 0:
        return None

    shift = max(0, max(map(abs, constants)).bit_length() - int(norms.min()).bit_length())
    estimate = abs(factors.solve(divide_to_floats(constants, norms.astype(object) << shift))).max()
    if not np.isfinite(estimate):
        return None
    whole_digits = (shift + int(estimate + 1).bit_length()) // width + 1
    product = _make_int64_product(matrix, matrix.coefficients) if fits_int64 else _make_bigint_product(matrix)
    steps = _generate_digits(product, factors, norms, growth, constants, width, whole_digits, fits_int64)

    # By Cramer's rule, the denominator divides the determinant.
    determinant_bits = np.log2(abs(factors.pivots())).sum() + sum(map(log2, norms.tolist()))
    sufficient = 2 * int(determinant_bits) + 4 * norm_bits + 64
    digits: list[Indices] = []
    for bits in _iter_precisions(sufficient):
        fraction_digits = bits // width + 1
        digits += islice(steps, whole_digits + fraction_digits - len(digits))
        if len(digits) < whole_digits + fraction_digits:
            return None
        margin = norm_bits + ERROR_BITS + 2
        solution = reconstruct_rationals(np.array(digits), width, fraction_digits * width, margin)
        if solution is not None:
            return solution
    return None


def _iter_precisions(sufficient: int) -> Iterator[int]:
    """Yield doubling bit counts up to `sufficient`: the denominator is often far below the determinant."""
    bits = _FIRST_ATTEMPT
    while 3 * bits < sufficient:
        yield bits
        bits = 2 * bits + 64
    yield sufficient


def _estimate_accuracy(matrix: IntegerMatrix, scaled: Floats, factors: Factors) -> int:
    """Estimate how many bits of a solution from `factors` are correct, by solving for a known vector."""
    known = 1.5 + np.sin(np.arange(len(matrix.starts) - 1) ** 2)
    computed = factors.solve(np.add.reduceat(scaled * known[matrix.columns], matrix.starts[:-1]))
    error = abs(computed - known).max()
    return int(-np.log2(error + 2.0**-49)) - 1 if error < 1 else 0


def _make_int64_product(matrix: IntegerMatrix, coefficients: Integers) -> Product:
    """Return a function that multiplies by the matrix with `coefficients`. The caller rules out overflow."""
    size, short = len(matrix.starts) - 1, coefficients.astype(np.int64)
    if size * size < 3 * len(short):
        dense = np.zeros(size * size, dtype=np.int64)
        np.add.at(dense, to_segment_ids(matrix.starts) * size + matrix.columns, short)
        return dense.reshape(size, size).dot
    sparse = csr_array((short, matrix.columns, matrix.starts), (size, size))
    return lambda digit: sparse @ digit


def _make_bigint_product(matrix: IntegerMatrix) -> Product:
    """Return a function that multiplies by a big-integer matrix, split into int64 limbs if rows are long."""
    coefficients, starts = matrix.coefficients.astype(object), matrix.starts
    limb_bits = _INT64_BITS - _HALF_DIGIT - int(np.diff(starts).max()).bit_length()
    shifts = range(0, abs(coefficients).max().bit_length(), limb_bits)
    if len(coefficients) < 4 * len(shifts) * len(starts):
        return lambda digit: np.add.reduceat(coefficients * digit[matrix.columns], starts[:-1])
    signs = np.sign(coefficients)
    magnitudes: Integers = signs * coefficients
    limb_products = [_make_int64_product(matrix, signs * ((magnitudes >> k) % 2**limb_bits)) for k in shifts]

    def product(digit: Indices) -> Integers:
        high, low = np.divmod(digit, 2**_HALF_DIGIT)
        result = np.zeros(len(digit), dtype=object)
        for multiply in reversed(limb_products):
            result = (result << limb_bits) + (multiply(high).astype(object) << _HALF_DIGIT) + multiply(low)
        return result

    return product


def _generate_digits(
    product: Product,
    factors: Factors,
    norms: Integers,
    growth: int,
    residual: Integers,
    width: int,
    whole_digits: int,
    fits_int64: bool,
) -> Iterator[Indices]:
    """Yield the solution's signed digits in base `2^width`, most significant first, while they are small.

    The residual is exact, and a digit is yielded only once the residual that it leaves is known to be
    below `2^ERROR_BITS` times the norm of the matrix. So no `int64` overflows.
    """
    base = 2.0**width
    for position in range(whole_digits - 1, -1, -1):
        guess = factors.solve(divide_to_floats(residual, norms.astype(object) << position * width))
        if not abs(guess).max() < base * 2**ERROR_BITS:
            return
        digit = np.rint(guess).astype(np.int64)
        residual = residual - (product(digit).astype(object) << position * width)
        if position > 0:
            yield digit
    if abs(residual // norms).max() >= growth << ERROR_BITS:
        return
    if fits_int64:
        residual, norms = residual.astype(np.int64), norms.astype(np.int64)
    while True:
        relative = divide_to_floats(residual, norms)
        if not abs(relative[idamax(relative)]) < growth << ERROR_BITS:
            return
        yield digit
        guess = factors.solve(relative)
        if not abs(guess[idamax(guess)]) < 2**ERROR_BITS:
            return
        digit = np.rint(guess * base).astype(np.int64)
        residual = (residual << width) - product(digit)
