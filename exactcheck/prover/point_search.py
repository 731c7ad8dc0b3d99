"""Find points in a region that may be very thin. The last fact is assumed to be the hardest to satisfy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, product, takewhile

import numpy as np
from flint import fmpq

from exactcheck.errors import EvaluationError, UndecidedError
from exactcheck.formats.cases import Case
from exactcheck.numbers import Number, Real, compute_bounds, find_real_roots, sign
from exactcheck.numbers.rationals import find_simplest_between
from exactcheck.prover import points
from exactcheck.prover.constraints import find_zeros, solve_linear
from exactcheck.prover.goals import Goal, get_direction
from exactcheck.prover.points import (
    Point,
    collect_variables,
    contains_point,
    enclose_at,
    evaluate_at,
    has_atoms,
)
from exactcheck.prover.sampling import SampleSet
from exactcheck.runtime.deadline import Deadline
from exactcheck.verifier.proofs.cells import make_univariate, separate_roots
from exactcheck.verifier.proofs.elementary import substitute_terms
from exactcheck.verifier.proofs.instances import list_free_variables
from exactcheck.verifier.proofs.region import Region, UnknownSignError, build_region
from exactcheck.verifier.proofs.rules import apply_substitution
from exactcheck.verifier.proofs.signs import NONZERO, ZERO
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, lift_term, make_constant

type RealPoint = Mapping[Generator, Number]

_MAX_SAMPLE_POINTS = 6
_MAX_STARTS = 24
_MAX_HINTS = 24
_MAX_DESCENTS, _DESCENT_STEPS = 3, 150
_PERTURBATIONS = [fmpq(1, 10**k) for k in (1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 24, 40)]


def find_points(region: Region, hints: Sequence[Point], deadline: Deadline) -> Iterator[RealPoint]:
    """Yield points of `region`, from increasingly expensive methods. Irrational points come last."""
    for point in _find_rational_points(region, hints, deadline):
        yield _simplify_point(region, point)
    for real_point in _take_until(deadline, _scan_boundaries(region, _choose_starts(region, hints))):
        with suppress(EvaluationError):
            if all(sign(evaluate_at(term, real_point)) in signs for term, signs in region.facts):
                yield real_point


def is_instance(case: Case, point: RealPoint) -> bool:
    """Return whether `point` certainly fits the types. In a region, a `rational` ranges over all reals."""
    domains = (case.statement.variables[name].domain for name in list_free_variables(case))
    return all(isinstance(x, fmpq) for x in point.values()) or all("rational" not in x.text for x in domains)


def _find_rational_points(region: Region, hints: Sequence[Point], deadline: Deadline) -> Iterator[Point]:
    variables, sample_set = collect_variables(region), SampleSet(region)
    solved = list(_take_until(deadline, _solve_equations(region)))
    for x, value, rest in solved:
        for point in _find_rational_points(rest, hints, deadline):
            extended = dict.fromkeys(variables, fmpq(0)) | dict(_simplify_point(rest, point))
            coordinate = points.approximate_at(value, extended)
            if coordinate is not None and contains_point(region, extended | {x: coordinate}):
                yield extended | {x: coordinate}
    rows = np.flatnonzero(sample_set.inside)[: 20 * _MAX_SAMPLE_POINTS]
    samples = _take_until(deadline, (sample_set.get_point(int(row), variables) for row in rows))
    yield from islice((point for point in samples if contains_point(region, point)), _MAX_SAMPLE_POINTS)
    if solved or not variables:
        return
    starts, (last, signs) = _choose_starts(region, hints), region.facts[-1]
    for point in _take_until(deadline, chain(starts, _scan_lines(region, starts))):
        if contains_point(region, point):
            yield point
    for point in _take_until(deadline, chain(_perturb_points(starts), _run_compass_search(region, starts))):
        ball = enclose_at(last, point)
        if ((ball > 0 and 1 in signs) or (ball < 0 and -1 in signs)) and contains_point(region, point):
            yield point


def _take_until[Item](deadline: Deadline, items: Iterable[Item]) -> Iterator[Item]:
    return takewhile(lambda _: not deadline.is_expired, items)


def find_violation_near_zero(goal: Goal) -> bool:
    """Look for a violation of a goal with atoms next to its simplest zero, and record it as a hint."""
    if has_atoms(goal.term) and (zero := goal.samples.find_zero(goal.term)):
        for point in _perturb_points([{**goal.samples.get_point(0, collect_variables(goal.region)), **zero}]):
            if points.has_sign_at(goal.region, goal.term, NONZERO - goal.expected, point):
                goal.search.hints.append(point)
                return True
    return False


def _simplify_point(region: Region, point: Point) -> Point:
    """Return a nearby point of `region` with shorter coordinates."""
    best = dict(point)
    for x in sorted(best):
        value = best[x]
        for radius in (abs(value) + 1, *(fmpq(1, 10**k) for k in range(60))):
            is_near_zero = radius > abs(value)
            shorter = fmpq() if is_near_zero else find_simplest_between(value - radius, value + radius)
            if shorter == value or contains_point(region, best | {x: shorter}):
                best[x] = shorter
                break
    return best


def _solve_equations(region: Region) -> Iterator[tuple[Generator, SymbolicTerm, Region]]:
    """For each factor of one equation, yield a variable, its value, and the region without it."""
    for fact in (fact for fact, _ in region.facts if region.get_signs(fact) == ZERO):
        is_solved = False
        for factor in (f for f, k in fact.factors[1] if k > 0 and 0 in region.get_signs(f)):
            roots = ((x, solve_linear(factor, x)) for x in sorted(factor.variables))
            for x, value in islice(((x, v) for x, v in roots if v is not None and not has_atoms(v)), 1):
                with suppress(UnknownSignError, UndecidedError):
                    part = region.assume(factor, ZERO).assume(value.denominator, NONZERO)
                    rest, is_solved = apply_substitution(part, make_constant(0), x, value, {})[0], True
                    yield x, value, rest
        if is_solved:
            return


def _choose_starts(region: Region, hints: Sequence[Point]) -> list[Point]:
    """Return the samples that come closest to satisfying the last fact, the hints, and the box's corners."""
    if not region.facts:
        return []
    variables, (term, signs) = collect_variables(region), region.facts[-1]
    sample_set = SampleSet(build_region(region.facts[:-1]))
    margins = np.nan_to_num(sample_set.compute_margins(term), nan=np.inf)
    shortfall = np.round(-get_direction(signs) * margins if get_direction(signs) else np.abs(margins), 12)
    ranks = np.where(sample_set.inside & np.isfinite(margins), shortfall, 2 + ~sample_set.inside)
    rows = np.argsort(ranks, kind="stable")
    starts = [sample_set.get_point(int(row), variables) for row in (*rows[:_MAX_STARTS], *range(7))]
    for hint in hints[: -_MAX_HINTS - 1 : -1]:
        known = {x: hint[x] for x in variables if x in hint}
        starts += [{**starts[0], **known}, *(dict.fromkeys(variables, x) for x in [*known.values()][:2])]
    if len(variables) <= 3:
        ends = [[end for end in region.get_range(x).endpoints if isinstance(end, fmpq)] for x in variables]
        starts += [dict(zip(variables, corner, strict=True)) for corner in product(*ends)]
    return list({tuple(point.values()): point for point in starts}.values())


def _iter_lines(region: Region, starts: Iterable[Point]) -> Iterator[tuple[Point, Generator]]:
    """Yield the fixed coordinates and the axis of each distinct axis-parallel line through a start."""
    seen = set()
    for start, x in product(starts, collect_variables(region)):
        rest = {y: value for y, value in start.items() if y != x}
        if (key := (x, *rest.values())) not in seen:
            seen.add(key)
            yield rest, x


def _scan_lines(region: Region, starts: Sequence[Point]) -> Iterator[Point]:
    for rest, x in _iter_lines(region, starts[:_MAX_STARTS]):
        facts = (term for term, _ in region.facts if x in term.variables and not has_atoms(term))
        polynomials = [make_univariate(p, (*rest.values(),)) for t in facts for p in lift_term(t, [*rest, x])]
        roots = [root for p in polynomials if p for root, _ in p.roots()]
        for value in (*separate_roots(polynomials, region.get_range(x)), *roots):
            yield {**rest, x: value}


def _scan_boundaries(region: Region, starts: Sequence[Point]) -> Iterator[RealPoint]:
    """Yield irrational points at which a weak fact is an equality and the strict facts appear to hold."""
    weak = dict.fromkeys(f for term, signs in region.facts if 0 in signs for f, k in term.factors[1] if k > 0)
    strict = build_region(fact for fact in region.facts if 0 not in fact[1])
    for rest, x in _iter_lines(region, starts):
        for factor in (f for f in weak if x in f.variables) if contains_point(region, rest) else ():
            with suppress(UnknownSignError, EvaluationError):
                roots = _find_line_roots(region, factor, rest, x)
                for root in (root for root in roots if isinstance(root, Real)):
                    if contains_point(strict, {**rest, x: compute_bounds(root, 128)[0]}):
                        yield {**rest, x: root}


def _find_line_roots(region: Region, factor: SymbolicTerm, rest: Point, x: Generator) -> list[Number]:
    if has_atoms(factor):
        line = substitute_terms(region, factor, {y: make_constant(value) for y, value in rest.items()})
        return [evaluate_at(zero, {}) for zero in find_zeros(region, line, x)]
    polynomial = make_univariate(lift_term(factor, [*rest, x])[0], tuple(rest.values()))
    return [root for root, _ in find_real_roots(polynomial)]


def _perturb_points(starts: Sequence[Point]) -> Iterator[Point]:
    """A constant just past its sharp value fails only near a point of equality or an open endpoint."""
    for size, start in product(_PERTURBATIONS, starts):
        for x, side in product(start, (1, -1)):
            yield {**start, x: start[x] + side * size}
        yield {x: value + size for x, value in start.items()}
        yield {x: value / size if abs(value) > 100 else value - size for x, value in start.items()}


def _run_compass_search(region: Region, starts: Sequence[Point]) -> Iterator[Point]:
    """Maximise the signed value of the last fact by compass search, in high precision."""
    term, signs = region.facts[-1]
    others, direction = build_region(region.facts[:-1]), get_direction(signs)
    if not direction:
        return
    objective = partial(enclose_at, term * direction)
    # A start at which the term is 0 is likely a local optimum already.
    usable = (start for start in starts if objective(start) < 0 and contains_point(others, start))
    for point in islice(usable, _MAX_DESCENTS):
        best, step = objective(point), max(fmpq(1, 16), *(abs(value) / 16 for value in point.values()))
        for _ in range(_DESCENT_STEPS):
            moves = ({**point, x: point[x] + side * step} for x in sorted(term.variables) for side in (1, -1))
            better = next((x for x in moves if objective(x) > best and contains_point(others, x)), None)
            point, step = (point, step / 4) if better is None else (better, step * 2)
            if (best := objective(point)) > 0:
                yield point
                break
