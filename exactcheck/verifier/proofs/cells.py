"""Determine the signs of polynomials from one rational point in each cell between their roots."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from math import prod

from flint import fmpq, fmpq_mpoly, fmpq_poly

from exactcheck.errors import UndecidedError
from exactcheck.numbers import sign
from exactcheck.numbers.rationals import find_simplest_between
from exactcheck.verifier.proofs.boxes import Interval
from exactcheck.verifier.proofs.region import Fact
from exactcheck.verifier.proofs.signs import Signs
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, iter_coefficients, lift_term

#: Limits on a resultant's possible number of monomials, and on the polynomials at one level of a projection.
MAX_RESULTANT_SIZE = 40_000
MAX_PROJECTED = 120
MAX_BISECTIONS = 600

type Point = tuple[fmpq, ...]


def compute_line_signs(term: SymbolicTerm, facts: Sequence[Fact], x: Generator, side: Interval) -> Signs:
    """Return signs that `term` takes where `facts` hold, including all that it takes there within `side`."""
    polynomials = [make_univariate(_clear_denominator(t, [x]), ()) for t in (term, *(t for t, _ in facts))]
    samples = separate_roots(polynomials, side)
    rows = [[sign(p(sample)) for p in polynomials] for sample in samples]
    # Between neighbouring samples lies exactly one root. A polynomial vanishes there if its square-free part
    # changes sign, and otherwise keeps its sign.
    pairs = [(p, p // p.gcd(p.derivative()) if p else p) for p in polynomials]
    rows += [[0 if q(a) * q(b) < 0 else sign(p(a)) for p, q in pairs] for a, b in pairwise(samples)]
    return frozenset(row[0] for row in rows if all(row[i] in signs for i, (_, signs) in enumerate(facts, 1)))


def iter_open_cells(
    term: SymbolicTerm, conditions: Sequence[Fact], box: Mapping[Generator, Interval]
) -> Iterator[tuple[Point, int]]:
    """Yield a point, and the sign of `term`, in each open cell that meets `box` and satisfies `conditions`.

    The cells are those of a cylindrical decomposition, so the term and the conditions have constant signs on
    each, and together the cells are dense (Collins 1975; McCallum 1993 for the open cells alone).
    """
    order, sides = list(box), list(box.values())
    goal = _clear_denominator(term, order)
    tests = [(_clear_denominator(t, order), signs) for t, signs in conditions]
    levels = project_polynomials([goal, *(p for p, _ in tests)], len(order))
    tests_at = [[test for test in tests if max(_get_level(test[0]), 0) == i] for i in range(len(order))]
    stack: list[Point] = [()]
    while stack:
        prefix = stack.pop()
        if len(prefix) == len(order):
            yield prefix, sign(goal(*prefix))
            continue
        applicable = [(make_univariate(p, prefix), signs) for p, signs in tests_at[len(prefix)]]
        polynomials = (make_univariate(p, prefix) for p in levels[len(prefix)])
        for x in separate_roots(polynomials, sides[len(prefix)]):
            if all(sign(p(x)) in signs for p, signs in applicable):
                stack.append((*prefix, x))


def project_polynomials(polynomials: Iterable[fmpq_mpoly], size: int) -> list[list[fmpq_mpoly]]:
    """Return the irreducible factors of the projection, grouped by their last variable.

    Where no leading coefficient, discriminant or resultant of one level vanishes, the real roots of that
    level move continuously and never meet.
    """
    levels: list[list[fmpq_mpoly]] = [[] for _ in range(size)]

    def add_factors(value: fmpq_mpoly) -> None:
        for factor, _ in value.factor()[1]:
            if factor not in (level := levels[_get_level(factor)]):
                level.append(factor)
                if len(level) > MAX_PROJECTED:
                    raise UndecidedError(f"a cell decomposition needs more than {MAX_PROJECTED} polynomials")

    for value in polynomials:
        add_factors(value)
    for index in range(size - 1, 0, -1):
        for value in levels[index]:
            *_, leading = iter_coefficients(value, index)
            add_factors(leading)
            add_factors(_compute_resultant(value, value.derivative(index), index))
        for first, second in combinations(levels[index], 2):
            add_factors(_compute_resultant(first, second, index))
    return levels


def separate_roots(polynomials: Iterable[fmpq_poly], side: Interval) -> list[fmpq]:
    """Return ascending rationals that are not roots, with exactly one root between neighbours.

    They enclose every root in `side`. An interval is bisected until Descartes' rule of signs counts at most
    one root in it. This terminates because irreducible factors have simple, distinct roots.
    """
    factors = {str(f): fmpq_poly(f) for p in polynomials if p for f, _ in p.numer().factor()[1]}
    ratios = [abs(c / f[f.degree()]) for f in factors.values() for c in f.coeffs()]
    bound = fmpq(max(ratios, default=fmpq(0)).ceil() + 2)  # Cauchy's bound on the roots
    low, high = (end if isinstance(end, fmpq) else bound * end.sign for end in side.endpoints)
    low, high = sorted(max(-bound, min(end, bound)) for end in (low, high))
    padding = min((high - low) / 8, fmpq(1)) or fmpq(1)
    active = list(factors.values())
    low = _find_non_root(active, low - 2 * padding, low - padding)
    high = _find_non_root(active, high + padding, high + 2 * padding)
    points, stack = [low], [(low, high, active, 0)]
    while stack:
        low, high, active, depth = stack.pop()
        if depth > MAX_BISECTIONS:
            raise UndecidedError(f"two roots are not separated after {MAX_BISECTIONS} bisections")
        counts = [_count_sign_changes(f, low, high) for f in active]
        if sum(counts) > 1:
            active = [f for f, count in zip(active, counts, strict=True) if count]
            middle = _find_non_root(active, *_choose_cut_range(low, high))
            stack += [(middle, high, active, depth + 1), (low, middle, active, depth + 1)]
        elif sum(counts) == 1:
            points.append(high)
        elif abs(high.p) + high.q < abs(points[-1].p) + points[-1].q:
            points[-1] = high  # A simpler point of the same gap.
    return points


def _count_sign_changes(f: fmpq_poly, low: fmpq, high: fmpq) -> int:
    """Return the number of roots strictly between low and high, plus an even number."""
    mirrored = fmpq_poly(f(fmpq_poly([low, high - low])).coeffs()[::-1])
    signs = [c > 0 for c in mirrored(fmpq_poly([1, 1])).numer().coeffs() if c]
    return sum(a != b for a, b in pairwise(signs))


def _choose_cut_range(low: fmpq, high: fmpq) -> tuple[fmpq, fmpq]:
    """Return a range near the arithmetic mean, or, for a very long interval, near the geometric mean."""
    near, far = (0 if low < 0 < high else min(abs(low), abs(high))), max(abs(low), abs(high))
    if far > 256 * (near + 1):
        middle = fmpq(((near + 1) * far).floor().isqrt())
        return (middle, 2 * middle) if high == far else (-2 * middle, -middle)
    return (2 * low + high) / 3, (low + 2 * high) / 3


def _find_non_root(factors: Sequence[fmpq_poly], low: fmpq, high: fmpq) -> fmpq:
    """Return a simple rational in [low, high] that is not a root."""
    x = find_simplest_between(low, high)
    while any(f(x) == 0 for f in factors):
        x = (x + high) / 2 if x < high else (low + x) / 2
    return x


def _clear_denominator(term: SymbolicTerm, order: Sequence[Generator]) -> fmpq_mpoly:
    """Return a polynomial that has the sign of `term`."""
    num, den = lift_term(term, order)
    return num * den


def _get_level(value: fmpq_mpoly) -> int:
    return max((index for index, degree in enumerate(value.degrees()) if degree > 0), default=-1)


def make_univariate(value: fmpq_mpoly, prefix: Point) -> fmpq_poly:
    """Fix the first variables of a polynomial that has no variable after the next one."""
    powers = {int(exponents[len(prefix)]): c for exponents, c in value.subs(dict(enumerate(prefix))).terms()}
    return fmpq_poly([powers.get(k, 0) for k in range(max(powers, default=0) + 1)])


def _compute_resultant(first: fmpq_mpoly, second: fmpq_mpoly, index: int) -> fmpq_mpoly:
    a, b = first.degrees(), second.degrees()
    size = a[index] * b[index] * prod(a[i] * b[index] + b[i] * a[index] + 1 for i in range(index))
    if size > MAX_RESULTANT_SIZE:
        raise UndecidedError(f"a resultant has size {size}, above the limit of {MAX_RESULTANT_SIZE}")
    return first.resultant(second, index)
