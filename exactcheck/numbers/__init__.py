"""Exact real numbers with three-valued comparison.

A `Number` is an int, an `fmpq`, `INF`, `NEG_INF` or a `Real`. The operators `+ - *` and the comparisons
work on any mix of them; `/` and `**` would turn ints into floats, so use `divide` and `power`. A comparison
gives a bool or `UNKNOWN`.

>>> sqrt(8) * sqrt(2) == 4, exp(1) < divide(272, 100)
(True, True)
"""

from exactcheck.numbers.formatting import format_decimal, format_exact, format_short
from exactcheck.numbers.functions import (
    absolute,
    as_rational,
    ceil,
    compute_bounds,
    divide,
    enclose,
    exp,
    floor,
    log,
    make_enclosed,
    maximum,
    minimum,
    power,
    sqrt,
    sum_numbers,
)
from exactcheck.numbers.parsing import parse_number
from exactcheck.numbers.precision import use_precision
from exactcheck.numbers.rationals import MAX_BITS, check_bit_limit
from exactcheck.numbers.real import INF, NEG_INF, Finite, Infinity, Number, Rational, Real, sign
from exactcheck.numbers.roots import compute_spectrum, find_real_roots
from exactcheck.numbers.truth import UNKNOWN, Truth, Unknown

__all__ = [
    "INF",
    "MAX_BITS",
    "NEG_INF",
    "UNKNOWN",
    "Finite",
    "Infinity",
    "Number",
    "Rational",
    "Real",
    "Truth",
    "Unknown",
    "absolute",
    "as_rational",
    "ceil",
    "check_bit_limit",
    "compute_bounds",
    "compute_spectrum",
    "divide",
    "enclose",
    "exp",
    "find_real_roots",
    "floor",
    "format_decimal",
    "format_exact",
    "format_short",
    "log",
    "make_enclosed",
    "maximum",
    "minimum",
    "parse_number",
    "power",
    "sign",
    "sqrt",
    "sum_numbers",
    "use_precision",
]
