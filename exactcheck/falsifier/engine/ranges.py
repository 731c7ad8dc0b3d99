"""Intervals with rational bounds, the complexity of a number, and simple numbers near a given one."""

from collections.abc import Iterator
from enum import StrEnum, auto
from functools import cache, lru_cache
from math import gcd
from typing import Any, NamedTuple

from flint import fmpq

from exactcheck.errors import UndecidedError
from exactcheck.numbers import INF, NEG_INF, Infinity, Number, Real, ceil, compute_bounds, floor
from exactcheck.numbers.rationals import ONE, ZERO, find_simplest_between

#: Floats saturate at this magnitude, which can still be doubled.
MAX_FLOAT = 1e300
#: A trailing zero of a denominator costs two thirds of a digit, since round numbers are easier to read.
_ZERO_COMPLEXITY, _MAX_ZEROS = 36, 60
#: The relative precisions, in bits, at which an irrational bound is rounded until the range is nonempty.
_ROUNDING_BITS = (24, 200, 2_000)
_MAX_SHORT_BITS, _MIN_OVERSIZED_BITS = 20, 200


class EmptyDomainError(UndecidedError):
    """No member of a domain could be constructed. This does not prove that the domain is empty."""


class NumberKind(StrEnum):
    REAL = auto()
    RATIONAL = auto()
    INT = auto()
    NAT = auto()


_INTEGER_KINDS = (NumberKind.INT, NumberKind.NAT)


class Range(NamedTuple):
    """A bound is rational, or None if there is none. The bounds of an integer range are closed."""

    low: Any = None
    high: Any = None
    low_closed: bool = True
    high_closed: bool = True
    #: Never NAT.
    kind: NumberKind = NumberKind.REAL
    infinities: tuple[Infinity, ...] = ()

    @property
    def is_integer(self) -> bool:
        return self.kind is NumberKind.INT

    @property
    def finite_bounds(self) -> list[Any]:
        return [bound for bound in (self.low, self.high) if bound is not None]

    def contains(self, x: Number) -> bool:
        if type(x) is not fmpq and type(x) is not int:
            if isinstance(x, Infinity):
                return x in self.infinities
            if self.kind is not NumberKind.REAL:
                return False
        low, high = self.low, self.high
        is_above = low is None or (low <= x if self.low_closed else low < x) is True
        return is_above and (high is None or (x <= high if self.high_closed else x < high) is True)

    def clamp(self, x: Number) -> Any:
        """Round `x` to the range's kind. If it is outside, return a member near the violated bound."""
        if self.kind is NumberKind.INT and type(x) is not int and not isinstance(x, Infinity):
            x = int((to_nearby_rational(x) + fmpq(1, 2)).floor())
        if self.contains(x):
            return x
        rational = to_nearby_rational(x)
        inset = ONE / 2 if self.low is None or self.high is None else min(ONE, self.high - self.low) / 2
        if self.low is not None and rational <= self.low:
            return self.low if self.low_closed else self.low + inset
        if self.high is not None and rational >= self.high:
            return self.high if self.high_closed else self.high - inset
        return int(rational.floor()) if self.is_integer else rational

    def limit_step(self, start: fmpq, target: fmpq) -> fmpq:
        """Shorten the step from `start` to `target` so that it ends at a closed bound or near an open one."""
        ends = (self.low, self.low_closed, -1), (self.high, self.high_closed, 1)
        for bound, is_closed, direction in ends:
            if bound is not None and (target - bound) * direction >= 0:
                return fmpq(bound) if is_closed else bound + (start - bound) / 10
        return target

    def restrict_integers(self, minimum: int, maximum: int | None) -> Range:
        """Intersect with [minimum, maximum]. If that is empty, keep the member nearest to it."""
        high = self.high if maximum is None else self.clamp(maximum)
        return Range(self.clamp(minimum), high, kind=NumberKind.INT)


UNIT = Range(ZERO, ONE, kind=NumberKind.RATIONAL)
RATIONALS = Range(kind=NumberKind.RATIONAL)


def make_range(low: Number, high: Number, low_closed: bool, high_closed: bool, kind: NumberKind) -> Range:
    """Build the range of an interval: exactly for integers, else with irrational bounds rounded inwards."""
    ends = ((low, low_closed), (high, high_closed))
    infinities = tuple(end for end, is_closed in ends if is_closed and isinstance(end, Infinity))
    if low is INF or high is NEG_INF:
        raise EmptyDomainError(f"there is no finite number between {low} and {high}")
    if kind in _INTEGER_KINDS:
        first = None if low is NEG_INF else ceil(low) if low_closed else floor(low) + 1
        last = None if high is INF else floor(high) if high_closed else ceil(high) - 1
        if kind is NumberKind.NAT:
            first, infinities = max(first or 0, 0), tuple(x for x in infinities if x is INF)
        if first is None or last is None or first <= last:
            return Range(first, last, True, True, NumberKind.INT, infinities)
        raise EmptyDomainError(f"there is no integer from {first} to {last}")
    for bits in _ROUNDING_BITS:
        inner = (_round_inwards(low, 1, bits), _round_inwards(high, -1, bits))
        bounds = Range(*inner, low_closed, high_closed, kind, infinities)
        if bounds.low is None or bounds.high is None or bounds.contains((bounds.low + bounds.high) / 2):
            return bounds
    raise EmptyDomainError(f"no rational number was found between {bounds.low} and {bounds.high}")


def is_interval_empty(
    low: Number, high: Number, low_closed: bool, high_closed: bool, kind: NumberKind
) -> bool:
    """Return True only if the interval provably has no member. May raise `UndecidedError`."""
    if (low_closed and isinstance(low, Infinity)) or (high_closed and isinstance(high, Infinity)):
        return False
    try:
        make_range(low, high, low_closed, high_closed, kind)
    except EmptyDomainError:
        return kind in _INTEGER_KINDS or (low > high if low_closed and high_closed else low >= high) is True
    return False


def _round_inwards(bound: Number, direction: int, bits: int) -> fmpq | None:
    if isinstance(bound, Infinity):
        return None
    if not isinstance(bound, Real):
        return fmpq(bound)
    if (rational := bound.as_rational()) is not None:
        return rational
    edge = compute_bounds(bound, bits + 40)[direction > 0]
    return find_simplest_between(*sorted((edge, edge + direction * abs(edge) / 2**bits)))


def to_nearby_rational(x: Number) -> fmpq:
    if isinstance(x, Infinity):
        return fmpq(1000 * x.sign)
    return compute_bounds(x, 53)[0] if isinstance(x, Real) else fmpq(x)


def to_float(x: Number) -> float:
    """Approximate `x` for heuristics only."""
    if isinstance(x, Infinity):
        return MAX_FLOAT * x.sign
    try:
        value = float(x.enclose(53).mid()) if isinstance(x, Real) else float(x)
    except OverflowError:
        return MAX_FLOAT if x > 0 else -MAX_FLOAT
    return value if -MAX_FLOAT < value < MAX_FLOAT else MAX_FLOAT if value > 0 else -MAX_FLOAT


def from_float(x: float) -> fmpq:
    return fmpq(*x.as_integer_ratio())


def is_short(x: Number) -> bool:
    """Return whether `x` is short enough to keep where a rounded value would also do."""
    return not isinstance(x, Real) and (isinstance(x, Infinity) or fmpq(x).height_bits() <= _MAX_SHORT_BITS)


def is_oversized(x: object) -> bool:
    """Return whether `x` is a rational so long that only an equation justifies it."""
    return isinstance(x, int | fmpq) and fmpq(x).height_bits() > _MIN_OVERSIZED_BITS


def find_simplest_near(centre: fmpq, radius: fmpq) -> fmpq:
    return find_simplest(centre - radius, centre + radius)


def find_simplest(first: fmpq, second: fmpq) -> fmpq:
    """Return the rational of least denominator, then least magnitude, between two bounds inclusive."""
    low, high = sorted((first, second))
    if low <= 0 <= high:
        return ZERO
    return find_simplest_between(low, high) if low > 0 else -find_simplest_between(-high, -low)


def measure_complexity(x: Number) -> int:
    """Return a cost that grows with the written length of `x`: 0, 1, -1, 2, -2, 1/2, -1/2, 3, ..."""
    if isinstance(x, int | fmpq):
        return _measure_fraction(int(x.numerator), int(x.denominator)) if x else 0
    return 400 + 20 * len(x.to_text()) if isinstance(x, Real) else 40


@lru_cache(maxsize=4096)  # Shrinking measures a whole candidate after each small edit.
def _measure_fraction(numerator: int, denominator: int) -> int:
    zeros, symbols = 0, 3 * (denominator > 1) + 2 * (numerator < 0)
    while denominator % 10 == 0 and zeros < _MAX_ZEROS:
        denominator, zeros = denominator // 10, zeros + 1
    digits = _measure_natural(abs(numerator)) + _measure_natural(denominator) - _measure_natural(1)
    return _ZERO_COMPLEXITY * zeros + digits + symbols


def _measure_natural(n: int) -> int:
    """Return about 16 log2(n + 1), so that adjacent small numbers differ."""
    return ((n + 1) ** 16).bit_length() - 1 if n < 2**32 else 16 * n.bit_length()


@cache
def list_simple_rationals() -> tuple[fmpq, ...]:
    """List the rationals with numerator and denominator up to 40, simplest first."""
    pairs = ((p, q) for p in range(-40, 41) for q in range(1, 41) if gcd(p, q) == 1)
    return tuple(sorted((fmpq(p, q) for p, q in pairs), key=measure_complexity))


def list_roundings(x: fmpq) -> Iterator[fmpq]:
    """Yield simpler numbers that approach `x` from both sides."""
    # A very large or small number may only need its order of magnitude.
    magnitude, sign = max(abs(x), 1 / abs(x)) if x else ONE, 1 if x > 0 else -1
    digits = (int(magnitude.floor()).bit_length() * 3) // 10
    for exponent in sorted({1, 2, 3, digits // 2, digits - 1, digits}):
        for leading_digit in (1, 2, 5) if exponent < digits - 1 else (1, 2, 3, 4, 5, 6, 8):
            if 0 < exponent <= digits and (rounded := fmpq(leading_digit * 10**exponent)) < magnitude:
                yield sign * (rounded if abs(x) > 1 else 1 / rounded)
    for halvings in (0, 1, 2, 3, 4, 6, 8, 11, 14, 18, 24, 32):
        for direction in (-1, 1):
            yield find_simplest(x, x + direction * abs(x) / 2**halvings)
