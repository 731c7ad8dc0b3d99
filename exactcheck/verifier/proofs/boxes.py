"""Bound a polynomial on a box: interval arithmetic, and the signs of Bernstein coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from flint import arb, fmpq, fmpq_mpoly

from exactcheck.numbers import INF, NEG_INF, Infinity, use_precision
from exactcheck.verifier.proofs.signs import ANY, ZERO, Signs
from exactcheck.verifier.proofs.terms import AtomKind

type Endpoint = fmpq | Infinity

PRECISION = 192
MAX_BERNSTEIN_COEFFICIENTS = 20_000
MAX_TOTAL_BITS = 4_000_000
#: Beyond this, exp is bounded by 0 or infinity, as its rational bounds would be too long.
_EXP_LIMIT = fmpq(2_000)


@dataclass(frozen=True)
class Interval:
    """A set of reals. An infinite endpoint is never attained. Arithmetic gives closed intervals."""

    low: Endpoint = NEG_INF
    high: Endpoint = INF
    low_open: bool = False
    high_open: bool = False

    @property
    def endpoints(self) -> tuple[Endpoint, Endpoint]:
        return self.low, self.high

    @property
    def signs(self) -> Signs:
        has_nonpositive = self.low < 0 or (self.low == 0 and not self.low_open)
        has_zero = has_nonpositive and (self.high > 0 or (self.high == 0 and not self.high_open))
        return frozenset(s for s, occurs in ((-1, self.low < 0), (0, has_zero), (1, self.high > 0)) if occurs)

    def restrict(self, pivot: fmpq, signs: Signs) -> Interval:
        """Enclose the members x for which x - `pivot` has one of `signs`."""
        low, high, low_open, high_open = self.low, self.high, self.low_open, self.high_open
        if -1 not in signs and pivot >= low:
            low, low_open = pivot, 0 not in signs or (low_open and pivot == low)
        if 1 not in signs and pivot <= high:
            high, high_open = pivot, 0 not in signs or (high_open and pivot == high)
        return Interval(low, high, low_open, high_open)

    def __add__(self, other: Interval) -> Interval:
        return Interval(self.low + other.low, self.high + other.high)

    def __mul__(self, other: Interval) -> Interval:
        # 0 * inf = 0 is the right corner value, since an infinite endpoint is not attained.
        corners = [a * b for a in self.endpoints for b in other.endpoints]
        ends = [fmpq(0) if isinstance(corner, int) else corner for corner in corners]
        return Interval(min(ends), max(ends))

    def __pow__(self, exponent: int) -> Interval:
        ends = [x**exponent if isinstance(x, fmpq) else x if exponent % 2 else INF for x in self.endpoints]
        return Interval(fmpq(0) if exponent % 2 == 0 and self.low < 0 < self.high else min(ends), max(ends))

    def enclose_reciprocal(self) -> Interval:
        """Enclose 1/x over the members other than 0."""
        if self.low < 0 < self.high or self.low > self.high:
            return Interval()
        low, high = (1 / end if isinstance(end, fmpq) and end else fmpq(0) for end in (self.high, self.low))
        return Interval(NEG_INF if self.high == 0 else low, INF if self.low == 0 else high)

    def enclose_image(self, kind: AtomKind) -> Interval:
        """Enclose the values of an increasing function on the part of this interval in its domain."""
        low, high = self.endpoints
        if kind == "exp":
            return Interval(
                _enclose_atom(kind, min(low, _EXP_LIMIT)).low if low > -_EXP_LIMIT else fmpq(0),
                _enclose_atom(kind, max(high, -_EXP_LIMIT)).high if high < _EXP_LIMIT else INF,
            )
        at_zero: Endpoint = fmpq(0) if kind == "sqrt" else NEG_INF
        return Interval(
            _enclose_atom(kind, low).low if low > 0 else at_zero,
            _enclose_atom(kind, high).high if high > 0 else fmpq(0),
        )


def _enclose_atom(kind: AtomKind, value: Endpoint) -> Interval:
    if not isinstance(value, fmpq):
        return Interval()
    with use_precision(PRECISION):
        ball = getattr(arb(value), kind)()
        return Interval(ball.lower().fmpq(), ball.upper().fmpq())


def exceeds_bit_limit(count: int, degrees: Sequence[int], box: Sequence[Interval]) -> bool:
    """Return whether `count` monomials of these `degrees` have too many bits in all at a corner of `box`."""
    heights = (max((x.height_bits() for x in s.endpoints if isinstance(x, fmpq)), default=0) for s in box)
    return count * sum(k * height for k, height in zip(degrees, heights, strict=True)) > MAX_TOTAL_BITS


def compute_bernstein_signs(value: fmpq_mpoly, box: Sequence[Interval]) -> Signs:
    """Return the signs that the Bernstein coefficients of `value` allow it on `box`.

    Each side is parametrised by t in [0, inf]: as low + (high - low) / (1 + t), low + t or high - t. On the
    whole line x stays, and only its even powers may occur. After clearing the positive factors 1 + t,
    coefficients of one sign give the polynomial that sign, or 0. It is not 0 if, at each corner that the box
    includes, some monomial is nonzero: one that is free of t for t = 0, and of full degree for t = inf.
    """
    ring, degrees = value.context(), [int(degree) for degree in value.degrees()]
    images, corners, bounded, unbounded = [], [], [], []
    size = 1
    for i, (t, side) in enumerate(zip(ring.gens(), box, strict=True)):
        low, high = side.endpoints
        if isinstance(low, fmpq) and isinstance(high, fmpq):
            image, ends = low + (high - low) * t, [(0, side.high_open), (degrees[i], side.low_open)]
            bounded.append(i)
        elif isinstance(low, fmpq):
            image, ends = low + t, [(0, side.low_open)]
        elif isinstance(high, fmpq):
            image, ends = high - t, [(0, side.high_open)]
        else:
            image, ends = t, [(0, False)]
            unbounded.append(i)
        images.append(image)
        corners.append({exponent for exponent, excluded in ends if not excluded})
        size *= degrees[i] + 1 if i in bounded or len(image) > 1 else 1
    if size > MAX_BERNSTEIN_COEFFICIENTS or exceeds_bit_limit(size, degrees, box):
        return ANY
    value = value.compose(*images)
    if bounded:
        mirrored = {
            tuple(degrees[i] - k if i in bounded else k for i, k in enumerate(exponents)): c
            for exponents, c in value.terms()
        }
        value = ring.from_dict(mirrored).compose(*(t + int(i in bounded) for i, t in enumerate(ring.gens())))
    signs = frozenset(1 if c > 0 else -1 for c in value.coeffs())
    if len(signs) > 1:
        return ANY
    monomials = value.monoms()
    if any(exponents[i] % 2 for exponents in monomials for i in unbounded):
        return ANY
    closed = [i for i, ends in enumerate(corners) if ends]
    reached = {tuple(m[i] for i in closed) for m in monomials if all(m[i] in corners[i] for i in closed)}
    return signs if len(reached) == prod(len(corners[i]) for i in closed) else signs | ZERO
