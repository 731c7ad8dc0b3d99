"""Functions on every `Number` type. Each tests for rationals first, because they are the common case."""

from collections.abc import Callable, Iterable
from typing import Final

from flint import arb, fmpq

from exactcheck.errors import UndefinedError
from exactcheck.numbers import arithmetic
from exactcheck.numbers.computed import Computed, compute_log, compute_power, to_number
from exactcheck.numbers.graph import Enclosed, get_endpoints
from exactcheck.numbers.precision import use_precision
from exactcheck.numbers.rationals import ONE, rational_power
from exactcheck.numbers.real import INF, NEG_INF, Infinity, Number, Real, sign

_RATIONAL: Final = (fmpq, int)
_HALF: Final = fmpq(1, 2)
_UNCHECKED_POWER_BITS: Final = 1 << 16


def divide(a: Number, b: Number) -> Number:
    """`a / b`. A finite number over an infinite one is 0."""
    if isinstance(b, _RATIONAL):
        if not b:
            raise UndefinedError("division by zero")
        if isinstance(a, fmpq):
            return a / b
        return fmpq(a) / b if isinstance(a, int) else a * (ONE / b)
    if isinstance(b, Real):
        return a * b.reciprocal()
    if isinstance(a, Infinity):
        raise UndefinedError("inf / inf is undefined")
    return 0


def power(base: Number, exponent: Number) -> Number:
    """`base ** exponent`, with `0 ** 0 = 1`. An int to a nonnegative int is an int."""
    if isinstance(exponent, int) and exponent >= 0:
        if isinstance(base, int):
            if (base.bit_length() - 1) * exponent > _UNCHECKED_POWER_BITS:
                return int(rational_power(fmpq(base), exponent).p)
            result: int = base**exponent
            return result
        if isinstance(base, fmpq) and (base.height_bits() + 1) * exponent < _UNCHECKED_POWER_BITS:
            return base**exponent
    if not isinstance(exponent, _RATIONAL):
        return _compute_real_power(base, exponent)
    exponent = fmpq(exponent)
    if isinstance(base, _RATIONAL):
        if exponent.q == 1 and exponent > 0 and base.denominator == 1:
            return power(int(base.numerator), int(exponent.p))
        return compute_power(fmpq(base), exponent, lambda: sign(base))
    if isinstance(base, Real):
        return base.power(exponent)
    if base is NEG_INF and exponent.q != 1:
        raise UndefinedError("-inf has no fractional power")
    return 1 if exponent == 0 else 0 if exponent < 0 else base if exponent.p % 2 else INF


def _compute_real_power(base: Number, exponent: Real | Infinity) -> Number:
    base_sign = sign(base)
    if base_sign > 0:
        return exp(exponent * log(base))
    if base_sign == 0:
        return power(0, sign(exponent))
    if isinstance(exponent, Infinity):
        if power(absolute(base), exponent) == 0:
            return 0
        raise UndefinedError(f"a negative number to the power {exponent} has no limit")
    integer = floor(exponent)
    return power(base, integer if exponent == integer else _HALF)


def sqrt(x: Number) -> Number:
    """The nonnegative square root."""
    return x.sqrt() if isinstance(x, Real) else power(x, _HALF)


def exp(x: Number) -> Number:
    """The exponential, with `exp(-inf) = 0`."""
    if isinstance(x, _RATIONAL):
        return to_number(arithmetic.exponential(fmpq(x)))
    if isinstance(x, Real):
        return x.exp()
    return INF if x is INF else 0


def log(x: Number) -> Number:
    """The natural logarithm of a positive number."""
    if isinstance(x, _RATIONAL):
        return compute_log(fmpq(x), sign(x))
    if isinstance(x, Real):
        return x.log()
    if x is NEG_INF:
        raise UndefinedError("log needs a positive argument, got -inf")
    return INF


def floor(x: Number) -> int:
    """The greatest integer that is not above `x`."""
    if isinstance(x, Infinity):
        raise UndefinedError("an infinite number cannot be rounded to an integer")
    return int(x if isinstance(x, int) else x.floor())


def ceil(x: Number) -> int:
    """The least integer that is not below `x`."""
    return -floor(-x)


def absolute(x: Number) -> Number:
    """`|x|`, which needs no decided sign."""
    return x.absolute() if isinstance(x, Real) else -x if x < 0 else x


def maximum(a: Number, b: Number) -> Number:
    """The larger of two numbers, which needs no decided comparison."""
    if isinstance(a, Real) and not isinstance(b, Infinity):
        larger = a.maximum(b)
        if larger is not NotImplemented:
            return larger
    if isinstance(b, Real) and not isinstance(a, Infinity):
        return b.maximum(a)
    return a if a >= b else b


def minimum(a: Number, b: Number) -> Number:
    """The smaller of two numbers, which needs no decided comparison."""
    if isinstance(a, Real) or isinstance(b, Real):
        negated_a, negated_b = -a, -b
        larger = maximum(negated_a, negated_b)
        return a if larger is negated_a else b if larger is negated_b else -larger
    return a if a <= b else b


def sum_numbers(terms: Iterable[Number]) -> Number:
    """Sum the `terms`. A sum of ints is an int, and the empty sum is 0."""
    subtotal: Number = 0
    graphs = []
    for term in terms:
        if type(term) is Computed:
            graphs.append((ONE, term.node))
        else:
            subtotal = subtotal + term
    return subtotal + to_number(arithmetic.combine_terms(graphs)) if graphs else subtotal


def as_rational(x: Number) -> fmpq | None:
    """Return `x` as a rational, or None if it was not proved rational."""
    if isinstance(x, fmpq):
        return x
    if isinstance(x, int):
        return fmpq(x)
    return x.as_rational() if isinstance(x, Real) else None


def enclose(x: Number, bits: int) -> arb:
    """Return a ball that contains `x`, with about `bits` significant bits if the precision limit allows."""
    if isinstance(x, Real):
        return x.enclose(bits)
    if isinstance(x, Infinity):
        return arb.pos_inf() if x is INF else arb.neg_inf()
    with use_precision(bits + 2):
        return arb(x)


def make_enclosed(enclosure: Callable[[int], arb], description: str) -> Real:
    """Create a number defined by `enclosure(bits)`, a ball around it that need not shrink to a point."""
    return Computed(Enclosed((enclosure, description)))


def compute_bounds(x: Number, bits: int = 64) -> tuple[fmpq, fmpq]:
    """Return rationals `low <= x <= high`, equal if `x` has a rational type. A huge `x` is undecided."""
    if isinstance(x, _RATIONAL):
        return fmpq(x), fmpq(x)
    if isinstance(x, Infinity):
        raise UndefinedError(f"{x} has no rational bounds")
    return get_endpoints(x.enclose(bits), bits + 2)
