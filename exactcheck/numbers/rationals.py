"""Rational arithmetic that FLINT lacks or leaves unguarded."""

from collections.abc import Iterable, Sequence
from operator import mul
from typing import Final

from flint import fmpq, fmpq_mat, fmpz

from exactcheck.errors import UndecidedError

#: The maximum bit length of a computed numerator or denominator: about 1.26 million digits.
#: FLINT aborts the process when it runs out of memory, so sizes are bounded before the work starts.
MAX_BITS: Final = 1 << 22

ZERO: Final = fmpq(0)
ONE: Final = fmpq(1)
_SMALL_PRIMES: Final = fmpz.primorial_ui(1000)  # type: ignore[arg-type]
_SIMPLIFIED_BITS: Final = 4096


def check_bit_limit(bits: int) -> None:
    """Raise `UndecidedError` if a result of `bits` bits would exceed `MAX_BITS`."""
    if bits > MAX_BITS:
        limit = f"{MAX_BITS:,} bits ({MAX_BITS * 30103 // 100000:,} digits)"
        size = f"{bits:,}" if bits < 10**15 else "over 10^15"
        raise UndecidedError(f"a number of {size} bits is too large to compute exactly: the limit is {limit}")


def clear_denominators(vector: Sequence[fmpq]) -> tuple[list[fmpz], fmpz]:
    """Return the numerators over the least common denominator, and it. Summing integers needs no gcd."""
    numerators, denominator = fmpq_mat(1, len(vector), list(vector)).numer_denom()
    return numerators.entries(), denominator


def compute_dot_product(left: Iterable[fmpq | int], right: Iterable[fmpq]) -> fmpq:
    return sum(map(mul, left, right, strict=True), ZERO)


def estimate_power_bits(base: fmpq, exponent: int) -> int:
    """Return a lower bound on the bit length of `base ** exponent` that is more than half of it."""
    return max(base.height_bits() - 1, 0) * abs(exponent)


def rational_power(base: fmpq, exponent: int) -> fmpq:
    """`base ** exponent`, checked against `MAX_BITS`. `base` must be nonzero if `exponent` is negative."""
    if base.height_bits() <= 1:
        # FLINT requires a word-sized exponent even for 0, 1 and -1.
        return base if exponent % 2 else base * base if exponent else ONE
    check_bit_limit(estimate_power_bits(base, exponent))
    return base**exponent


def find_exact_root(x: fmpq, degree: int) -> fmpq | None:
    """Return the `degree`-th root of `x >= 0` if it is rational, else None."""
    if x.height_bits() <= 1:
        return x
    if degree >= x.height_bits():
        return None
    root = fmpq(x.p.root(degree), x.q.root(degree))
    return root if root**degree == x else None


def split_square(n: fmpz) -> tuple[fmpz, fmpz]:
    """Return `(a, b)` with `n = a * a * b`, for `n > 0`. Only squares that are cheap to find go into `a`."""
    outside = fmpz(1)
    if n.bit_length() <= _SIMPLIFIED_BITS:
        primes = n.gcd(_SMALL_PRIMES)
        while (repeated := (n // primes).gcd(primes)) != 1:
            outside *= repeated
            n //= repeated * repeated
            primes = n.gcd(repeated)
    return (outside * n.isqrt(), fmpz(1)) if n.is_square() else (outside, n)


def find_simplest_between(low: fmpq, high: fmpq) -> fmpq:
    """Return a rational of least denominator in `[low, high]`, from the common continued-fraction prefix."""
    p, q, previous_p, previous_q = fmpz(1), fmpz(0), fmpz(0), fmpz(1)
    while low.ceil() > high:
        term = low.floor()
        p, q, previous_p, previous_q = term * p + previous_p, term * q + previous_q, p, q
        low, high = 1 / (high - term), 1 / (low - term)
    return fmpq(low.ceil() * p + previous_p, low.ceil() * q + previous_q)
