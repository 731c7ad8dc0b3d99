"""The tail of a sum of independent Laplace variables, in closed form.

The sum is the difference of two Gamma(n) variables, each a run of n exponential stages. When the second ends,
the first has finished exactly k < n stages with probability w_k = binomial(n - 1 + k, k) / 2^(n + k), and
what remains is Gamma(n - k). So for x >= 0 the tail is exp(-x) times the polynomial whose coefficient of x^j
is (w_0 + ... + w_(n-1-j)) / j!.
"""

from functools import lru_cache, partial

from flint import arb, arb_poly, fmpq

from exactcheck.errors import UndefinedError
from exactcheck.language.arithmetic import count_rational_bits
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.numbers import INF, Number, check_bit_limit, enclose, exp, make_enclosed, use_precision

#: Up to this many variables a tail is an exact expression, with which ties can be proved. Beyond, the
#: expression would cost far more than its enclosures.
MAX_EXACT_VARIABLES = 64
#: The coefficients of one ball polynomial together. A comparison that needs more is undecided.
_MAX_POLYNOMIAL_BITS = 2**30


def _compute_coefficients[Scalar: (fmpq, arb)](n: int, one: Scalar) -> list[Scalar]:
    weight = (one / 2) ** n
    partial_sums = [weight]
    for k in range(1, n):
        weight = weight * (n - 1 + k) / (2 * k)
        partial_sums.append(partial_sums[-1] + weight)
    coefficients, factorial = [], one
    for j, partial_sum in enumerate(reversed(partial_sums)):
        coefficients.append(partial_sum / factorial)
        factorial = factorial * (j + 1)
    return coefficients


@lru_cache(maxsize=8)
def _compute_exact_coefficients(n: int) -> tuple[fmpq, ...]:
    return tuple(_compute_coefficients(n, fmpq(1)))


@lru_cache(maxsize=8)
def _build_ball_polynomial(n: int, bits: int) -> arb_poly:
    with use_precision(bits):
        return arb_poly(_compute_coefficients(n, arb(1)))


def _enclose_tail(n: int, x: Number, bits: int) -> arb:
    # Every term is positive, so rounding loses only about log n bits.
    bits = min(bits + 2 * n.bit_length(), _MAX_POLYNOMIAL_BITS // n)
    with use_precision(bits):
        point = enclose(x, bits)
        tail: arb = _build_ball_polynomial(n, bits)(point) * (-point).exp()
    return tail


@function("laplace_tail(n: nat, x: real) -> real")
def laplace_tail(context: Context, n: int, x: Number) -> Number:
    """The probability that the sum of `n` >= 1 independent Laplace variables of scale 1, each with density
    exp(-|t|)/2, exceeds `x`. For scale b, divide `x` by b. Above 64 variables the result is an enclosure, of
    any precision.
    """
    if n < 1:
        raise UndefinedError("a Laplace sum needs at least one variable, got n = 0")
    if x < 0:
        return 1 - laplace_tail(context, n, -x)
    if x == 0:
        return fmpq(1, 2)
    if x is INF:
        return 0
    context.check_size_limit(n, "terms in the tail of a Laplace sum")
    context.consume_steps(1 + n // MAX_EXACT_VARIABLES)
    if n > MAX_EXACT_VARIABLES:
        return make_enclosed(partial(_enclose_tail, n, x), f"a tail of a sum of {n} Laplace variables")
    check_bit_limit((n - 1) * count_rational_bits(x))
    polynomial: Number = 0
    for coefficient in reversed(_compute_exact_coefficients(n)):
        polynomial = polynomial * x + coefficient
    return polynomial * exp(-x)
