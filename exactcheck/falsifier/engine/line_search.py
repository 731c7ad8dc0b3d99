"""Satisfy one comparison by moving along a line through a candidate.

The difference of the two sides is a black box that is sampled exactly and interpolated. So this works through
any function, and is exact wherever the difference is a rational function of low degree.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpq_poly

from exactcheck.errors import EvaluationError
from exactcheck.falsifier.engine import ranges
from exactcheck.falsifier.engine.branch_distance import Atom
from exactcheck.falsifier.engine.formulas import RELATIONS
from exactcheck.falsifier.engine.ranges import RATIONALS, NumberKind, Range, to_nearby_rational
from exactcheck.falsifier.engine.sampling import parse_rationals
from exactcheck.falsifier.engine.slots import Edit, ValueSlot
from exactcheck.falsifier.engine.space import Candidate
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.numbers import Infinity, Number, Real, as_rational, divide, find_real_roots
from exactcheck.numbers.rationals import ONE, ZERO

#: A value of the parameter, and the difference there.
type Sample = tuple[fmpq, Number]

_MAX_SECANT_STEPS = 5
#: A line is abandoned when the difference has no finite value at this many points.
_MAX_FAILED_SAMPLES = 2
_EXPONENTS = Range(fmpq(-150), fmpq(150), kind=NumberKind.RATIONAL)
_MAX_ROOT_BITS, _MAX_FITTED_BITS = 1 << 17, 2_000
#: The degrees of the numerator and denominator to fit, in order.
_DEGREES = ((2, 0), (1, 1), (2, 2), (4, 3))
_OVERSHOOTS = parse_rationals("1 1 1/2 1/10 1/1000 4")
_INTEGER_OFFSETS = (0, 1, -1, 2, -2, 16, -16, 3, -3, 4, -4, 5, -5, 6, -6)
_FRACTIONAL_OFFSETS = tuple(fmpq(k, 8) for k in (4, -4, 2, -2, 1, -1, 3, -3, 5, -5, 6, -6))


class Line(NamedTuple):
    """A family of edits with one parameter."""

    make_edits: Callable[[Number], Sequence[Edit]]
    start: fmpq
    range: Range
    #: Whether the edits at `start` leave the candidate unchanged.
    is_through_candidate: bool = True


def make_assignment_line(*slots: ValueSlot) -> Line:
    """Every slot takes the value of the parameter."""
    value, is_single = slots[0].value, len(slots) == 1
    start, is_through = to_nearby_rational(value), is_single and isinstance(value, int | fmpq)
    return Line(lambda t: [(slot, t) for slot in slots], start, slots[0].range, is_through)


def make_geometric_line(slot: ValueSlot) -> Line:
    """The slot is multiplied by about 2^t, which makes logarithms linear in the parameter t."""

    def make_edits(t: Number) -> list[Edit]:
        start = to_nearby_rational(slot.value)
        target = start * ranges.from_float(2 ** ranges.to_float(t))
        return [(slot, slot.range.limit_step(start, ranges.find_simplest_near(target, abs(target) / 1000)))]

    return Line(make_edits, ZERO, _EXPONENTS)


def make_scaling_line(slots: Sequence[ValueSlot]) -> Line:
    return Line(lambda t: [(slot, t * slot.value) for slot in slots], ONE, RATIONALS._replace(low=ZERO))


def make_translation_line(slots: Sequence[ValueSlot], direction: Sequence[int]) -> Line:
    pairs = list(zip(slots, direction, strict=True))
    return Line(lambda t: [(slot, slot.value + t * step) for slot, step in pairs], ZERO, RATIONALS)


@dataclass
class LineSolver:
    """Solves `atom` on `line`. Each public method returns a value of the parameter, or None."""

    state: SearchState
    candidate: Candidate
    atom: Atom
    line: Line

    def _evaluate_difference(self, t: Number) -> Number | None:
        state, (left, right) = self.state, self.atom.operands
        try:
            edited = state.apply_edits(self.candidate, self.line.make_edits(t))
            evaluation = state.start_evaluation(edited.values)
            difference = left.evaluate(evaluation) - right.evaluate(evaluation)
        except EvaluationError:
            return None
        return None if isinstance(difference, Infinity) else difference

    def _iterate_samples(self) -> Iterator[Sample]:
        """Sample the start, then points increasingly far from it."""
        start, bounds, values = self.line.start, self.line.range, self.atom.values
        step = ONE if bounds.is_integer or not start else ranges.find_simplest(abs(start) / 4, abs(start))
        if bounds.low is not None and bounds.high is not None and not bounds.is_integer:
            step = min(step, (bounds.high - bounds.low) / 4)
        step *= self.state.rng.choice((1, -1))
        offsets = _INTEGER_OFFSETS if bounds.is_integer else _INTEGER_OFFSETS + _FRACTIONAL_OFFSETS
        if self.line.is_through_candidate and not any(isinstance(x, Infinity) for x in values):
            yield start, values[0] - values[1]
            offsets = offsets[1:]
        failure_count = 0
        for t in filter(bounds.contains, (start + step * offset for offset in offsets)):
            if (difference := self._evaluate_difference(t)) is not None:
                yield t, difference
            elif (failure_count := failure_count + 1) == _MAX_FAILED_SAMPLES:
                return

    def _take_until_change(self, samples: Iterator[Sample]) -> list[Sample]:
        """Take samples until one differs from the first. Return none if the difference seems constant."""
        points: list[Sample] = []
        for point in samples:
            points.append(point)
            if to_nearby_rational(point[1]) != to_nearby_rational(points[0][1]):
                return points
            if len(points) > 1 + (self.state.rng.random() < 0.5):
                break
        return []

    def find_root(self, *, excludes_start: bool = False) -> Number | None:
        """Find where the two sides are exactly equal."""
        samples = self._iterate_samples()
        if not (points := self._take_until_change(samples)):
            return None
        (s, f), (t, g) = points[0], points[-1]
        guess, is_plausible = s - divide(f * (t - s), g - f), True
        if ranges.is_oversized(guess):
            # A long root is expensive to check, so a third point must first be collinear.
            if third := next(samples, None):
                points.append(third)
            is_plausible = ((points[-1][1] - f) * (t - s) == (g - f) * (points[-1][0] - s)) is True
        if not excludes_start and is_plausible and (root := self._check_root(guess)) is not None:
            return root
        while len(points) < sum(_DEGREES[-1]) + 2 and (point := next(samples, None)):
            points.append(point)
        roots = [x for x in _interpolate_roots(points) if not (excludes_start and x == self.line.start)]
        self.state.rng.shuffle(roots)
        roots = [x for x in roots if not isinstance(x, Real) or self.state.allows_irrationals]
        roots.sort(key=lambda x: isinstance(x, Real))
        return next((root for root in map(self._check_root, roots[:3]) if root is not None), None)

    def _check_root(self, t: Number) -> Number | None:
        if (rational := as_rational(t)) is not None:
            t = rational
            if rational.height_bits() > _MAX_ROOT_BITS or (self.line.range.is_integer and rational.q != 1):
                return None
        return t if self.line.range.contains(t) and (self._evaluate_difference(t) == 0) is True else None

    def find_crossing(self, symbol: str) -> Number | None:
        """Find where `difference symbol 0` holds by a small margin. This suits piecewise linear functions."""
        if not (points := self._take_until_change(self._iterate_samples())):
            return None
        if symbol == "!=":
            return next(t for t, difference in points if to_nearby_rational(difference))
        return self._run_secant(symbol, [(t, to_nearby_rational(f)) for t, f in (points[0], points[-1])])

    def _run_secant(self, symbol: str, points: list[tuple[fmpq, fmpq]]) -> fmpq | None:
        """Run the secant method, keeping a bracket once there is one."""
        relation, bounds = RELATIONS[symbol], self.line.range
        for iteration in range(_MAX_SECANT_STEPS + 1):
            points.sort(key=lambda point: abs(point[1]))
            inside = next((point for point in points if relation(point[1], 0)), None)
            outside = next((point for point in points if not relation(point[1], 0)), None)
            is_adjacent = inside and outside and bounds.is_integer and abs(inside[0] - outside[0]) == 1
            if inside and (not inside[1] or is_adjacent or (outside and iteration > 1)):
                return inside[0]
            (s, f), (t, g) = (inside, outside) if inside and outside else points[:2]
            if f == g or iteration == _MAX_SECANT_STEPS:
                break
            slope = (g - f) / (t - s)
            direction = 1 if (slope > 0) == (symbol[0] == ">") else -1
            guess = bounds.limit_step(s, self._round_root(s - f / slope, s, direction, symbol, iteration))
            if ranges.is_oversized(guess) or any(guess == t for t, _ in points):
                break
            if (difference := self._evaluate_difference(guess)) is None:
                break
            points.append((guess, to_nearby_rational(difference)))
            if iteration == 0 and symbol in ("<", ">") and relation(points[-1][1], 0):
                return guess
        # Fall back to the best point, from which another line may finish.
        return inside[0] if inside else None if symbol == "==" else min(points, key=lambda x: abs(x[1]))[0]

    def _round_root(self, root: fmpq, origin: fmpq, direction: int, symbol: str, iteration: int) -> fmpq:
        """Return a simple number at `root`, or beyond it in `direction`, where the comparison should hold."""
        is_strict = symbol in ("<", ">")
        if self.line.range.is_integer:
            integer = fmpq(root.ceil() if direction > 0 else root.floor())
            return integer + direction if is_strict and integer == root else integer
        if symbol == "==" or (not is_strict and iteration < 2 and ranges.is_short(root)):
            return root
        margin = abs(root - origin) or abs(root) or ONE
        margin *= self.state.rng.choice(_OVERSHOOTS) if is_strict or iteration > 1 else fmpq(1, 100)
        return ranges.find_simplest(root + direction * margin / 16, root + direction * margin)


def _interpolate_roots(points: Sequence[Sample]) -> list[Number]:
    """Return the zeros of the lowest-degree rational function that `points` overdetermine."""
    exact = [(t, fmpq(f)) for t, f in points if isinstance(f, int | fmpq)]
    if len(exact) < len(points) or any(f.height_bits() > _MAX_FITTED_BITS for _, f in exact):
        return []
    for p, q in _DEGREES:
        if len(points) >= p + q + 2:
            rows = [[t**k for k in range(p + 1)] + [-f * t**k for k in range(q + 1)] for t, f in exact]
            basis, dimension = fmpq_mat(rows).numer_denom()[0].nullspace()
            if dimension:
                numerator = fmpq_poly([basis[k, 0] for k in range(p + 1)])
                return [root for root, _ in find_real_roots(numerator)] if numerator.degree() > 0 else []
    return []
