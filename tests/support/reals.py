"""Compare exact numbers with references computed in mpmath."""

import mpmath
from flint import fmpq

from exactcheck.numbers import compute_bounds

#: A separate context, so that no test depends on the precision that another has set.
mp = mpmath.mp.clone()
mp.dps = 80


def to_mpf(x, context=mpmath.mp):
    """A rational of any type, at mpmath's working precision."""
    return context.mpf(int(x.numerator)) / int(x.denominator)


def to_mp(x):
    """An exact number, or nested lists of them, in `mp`."""
    if isinstance(x, list | tuple):
        return [to_mp(entry) for entry in x]
    return to_mpf(x if isinstance(x, int | fmpq) else compute_bounds(x, 260)[0], mp)


def is_close(number, reference, bits=100):
    """Whether `number`, or each entry of a list, is within a relative 2^-`bits` of `reference`.

    `reference` must have a precision well above `bits`.
    """
    if isinstance(number, list | tuple):
        return all(is_close(a, b, bits) for a, b in zip(number, reference, strict=True))
    tolerance = mp.ldexp(max(1, abs(reference)), -bits)
    return all(abs(to_mp(end) - reference) <= tolerance for end in compute_bounds(number, bits + 10))


def laplace_density(x):
    return mpmath.exp(-abs(x)) / 2


def laplace_cdf(x):
    """The distribution function of a Laplace variable of scale 1."""
    return laplace_density(x) if x < 0 else 1 - laplace_density(x)
