"""Real roots of polynomials."""

from collections.abc import Sequence
from itertools import pairwise

from flint import fmpq, fmpq_poly

from exactcheck.errors import UndefinedError, UnsupportedError
from exactcheck.numbers.arithmetic import as_node
from exactcheck.numbers.computed import Computed, to_value
from exactcheck.numbers.functions import divide, sqrt
from exactcheck.numbers.graph import INITIAL_PRECISION, Root, SpectralRoot, isolate_real_roots
from exactcheck.numbers.real import Number, sign

#: In ascending order of degree.
Coefficients = Sequence[Number]


def find_real_roots(polynomial: fmpq_poly) -> list[tuple[Number, int]]:
    """Return the distinct real roots of a nonzero polynomial, ascending, with their multiplicities."""
    if polynomial.is_zero():
        raise UndefinedError("every number is a root of the zero polynomial")
    factors = [(tuple(map(int, f.coeffs())), int(k)) for f, k in polynomial.numer().factor()[1]]
    roots = [(root, multiplicity) for factor, multiplicity in factors for root in _solve_irreducible(factor)]
    return sorted(roots, key=lambda pair: pair[0])


def _solve_irreducible(coefficients: tuple[int, ...]) -> list[Number]:
    if len(coefficients) <= 3:
        c, b, a = (*coefficients, 0)[:3]
        return _solve_low_degree(coefficients) if b * b >= 4 * a * c else []
    count = len(isolate_real_roots(coefficients, INITIAL_PRECISION))
    return [Computed(Root((coefficients, index))) for index in range(count)]


def _solve_low_degree(coefficients: Coefficients) -> list[Number]:
    if len(coefficients) <= 2:
        return [divide(-coefficients[0], leading) for leading in coefficients[1:]]
    c, b, a = coefficients
    radical = sqrt(b * b - 4 * a * c)
    return [divide(side * radical - b, 2 * a) for side in (-1, 1)]


def compute_spectrum(monic: Coefficients) -> list[Number]:
    """Return the roots, ascending and with multiplicity, of a monic polynomial whose roots are all real.

    The coefficients may be irrational, as in the characteristic polynomial of a symmetric matrix.
    """
    if all(isinstance(c, int | fmpq) for c in monic):
        return [root for root, count in find_real_roots(fmpq_poly(list(monic))) for _ in range(count)]  # type: ignore[arg-type]
    if len(monic) <= 3:
        return _solve_low_degree(monic)
    # Each gcd with the derivative lowers every multiplicity by one, so layers[k] has, once each, the roots
    # of multiplicity above k.
    layers: list[Coefficients] = []
    while len(monic) > 1:
        common = _compute_gcd(monic, [k * c for k, c in enumerate(monic)][1:])
        layers.append(_divide_monic(monic, common)[0])
        monic = common
    roots: list[Number] = []
    for count, (layer, above) in enumerate(pairwise([*layers, [1]]), 1):
        roots += _solve_square_free(_divide_monic(layer, above)[0]) * count
    return sorted(roots)


def _solve_square_free(monic: Coefficients) -> list[Number]:
    if len(monic) <= 3:
        return _solve_low_degree(monic)
    operands = [as_node(value) for value in map(to_value, monic[:-1]) if value is not None]
    if len(operands) < len(monic) - 1:
        raise UnsupportedError(f"roots of symbolic polynomials need degree at most 2, got {len(monic) - 1}")
    return [Computed(SpectralRoot(index, *operands)) for index in range(len(operands))]


def _divide_monic(dividend: Coefficients, monic: Coefficients) -> tuple[list[Number], list[Number]]:
    quotient, remainder = [], list(dividend)
    while len(remainder) >= len(monic):
        leading = remainder.pop()
        quotient.append(leading)
        for k, c in enumerate(monic[:-1], len(remainder) + 1 - len(monic)):
            remainder[k] = remainder[k] - leading * c
    return quotient[::-1], remainder


def _compute_gcd(monic: Coefficients, other: list[Number]) -> Coefficients:
    while True:
        while other and sign(other[-1]) == 0:
            other.pop()
        if not other:
            return monic
        inverse = divide(1, other[-1])
        divisor = [*(c * inverse for c in other[:-1]), 1]
        monic, other = divisor, _divide_monic(monic, divisor)[1]
