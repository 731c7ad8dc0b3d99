"""Strategies for polynomial goals. Atoms count as further variables."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from math import floor, isfinite, log2

import numpy as np
from flint import fmpq

from exactcheck.numbers import sign
from exactcheck.prover import goals
from exactcheck.prover.constraints import collect_varying_atoms, get_polynomial_coefficients
from exactcheck.prover.goals import Goal, Step, get_direction, make_sum_step
from exactcheck.prover.points import Point, has_atoms
from exactcheck.verifier.proofs.cells import compute_line_signs, iter_open_cells
from exactcheck.verifier.proofs.region import Fact, make_bound_facts
from exactcheck.verifier.proofs.rules import compute_inward_slope, get_cell_conditions, get_conditions
from exactcheck.verifier.proofs.signs import NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, ZERO
from exactcheck.verifier.proofs.terms import (
    ONE,
    Generator,
    SymbolicTerm,
    add_terms,
    lift_term,
    make_constant,
    multiply_terms,
)

_MAX_DIMENSION = 5
_STEPS_PER_CELL = 0.1


def try_root_isolation(goal: Goal) -> Step | None:
    region, term = goal.region, goal.term
    if len(term.generators) != 1:
        return None
    (x,) = term.generators
    using = [t for t, _ in goal.constraints if t.generators == (x,)]
    facts = get_conditions(region, term, using, [x])
    if compute_line_signs(term, facts, x, region.get_range(x)) <= goal.expected:
        return {"rule": "roots", "using": [t.text for t in using]}
    if x.kind is None:
        cells = iter_open_cells(term, facts, region.get_box([x]))
        goal.search.hints += [{x: point[0]} for point, cell_sign in cells if cell_sign not in goal.expected]
        if len(using) == len(goal.constraints):
            raise goals.FalseGoalError
    return None


def try_cell_decomposition(goal: Goal) -> Step | None:
    """Decide a weak inequality on open cells. A constraint g == 0 is used as g >= 0, and then as -g >= 0."""
    if 0 not in goal.expected or not goals.is_irreducible(goal.term) or collect_varying_atoms(goal.term):
        return None
    for side in (1, -1) if any(signs == ZERO for _, signs in goal.constraints) else (1,):
        unused = [(t * side, NONNEGATIVE) if signs == ZERO else (t, signs) for t, signs in goal.constraints]
        if proof := _decompose_goal(goal, unused):
            return proof
    return None


def _decompose_goal(goal: Goal, unused: list[Fact]) -> Step | None:
    """Start with no constraint, and for each violating cell add one of `unused` that excludes it."""
    region, term = goal.region, goal.term
    using: list[SymbolicTerm] = []
    while True:
        order = _order_variables([term, *using])
        if len(order) > _MAX_DIMENSION or not goal.search.consume_steps(len(order)):
            return None
        facts = get_cell_conditions(region, term, using, order)
        for point, cell_sign in iter_open_cells(term, facts, region.get_box(order)):
            if not goal.search.consume_steps(_STEPS_PER_CELL):
                return None
            if cell_sign not in goal.expected:
                violation = dict(zip(order, point, strict=True))
                break
        else:
            return _extend_to_boundary(goal, using, order)
        candidates = [fact for fact in unused if _excludes_point(fact, violation)] or [
            (t, signs) for t, signs in unused if {*t.generators} - {*order} and not collect_varying_atoms(t)
        ]
        if not candidates:
            goal.search.hints.append(violation)
            return None
        unused.remove(candidates[0])
        using.append(candidates[0][0])


def _excludes_point(fact: Fact, point: Point) -> bool:
    term, signs = fact
    is_determined = set(term.generators) <= point.keys()
    return is_determined and sign(lift_term(term, list(point))[0](*point.values())) not in signs - ZERO


def _order_variables(terms: Sequence[SymbolicTerm]) -> list[Generator]:
    """Apply Brown's heuristic: the variable of least degree comes last, and is projected first."""
    degrees: dict[Generator, list[int]] = {}
    for term in terms:
        for g, degree in zip(term.generators, term.num.degrees(), strict=True):
            degrees.setdefault(g, []).append(int(degree))
    return sorted(degrees, key=lambda g: (g.kind is None, -max(degrees[g]), -sum(degrees[g]), g.text))


def _extend_to_boundary(goal: Goal, using: list[SymbolicTerm], order: list[Generator]) -> Step | None:
    """Extend the goal from the open cells to their boundary, or make the boundary a separate case."""
    region, extended, lemmas = goal.region, goal, []
    weak = [(t, signs) for t, signs in get_cell_conditions(region, goal.term, using, order) if 0 in signs]
    points = [point for point, _ in islice(iter_open_cells(ONE, weak, region.get_box(order)), 30)]
    origin = dict.fromkeys(order, fmpq(0))
    if not any(_excludes_point(fact, origin) for fact in weak):
        points.append(tuple(origin.values()))
    inside = min(points, key=lambda point: sum(abs(x.p) + x.q for x in point), default=origin.values())
    centre = dict(zip(order, map(make_constant, inside), strict=True))
    for bound, signs in reversed(weak):
        slope, strict = compute_inward_slope(bound, centre), signs & NONZERO
        if extended.region.get_signs(slope) <= strict:
            continue
        is_simpler = bool(points) and slope.degree < goal.term.degree
        if not (is_simpler and (proof := extended.with_term(slope, strict).prove_limited(15))):
            can_split = region.get_signs(bound) != ZERO and not has_atoms(bound)
            return goal.prove_by_cases(bound, [ZERO, strict]) if can_split else None
        lemmas.append(goals.make_lemma(slope, strict, proof))
        extended = extended.assume(slope, strict)
    fields = {"order": [g.text for g in order], "inside": [x.text for x in centre.values()]}
    return goals.prepend_lemmas(lemmas, {"rule": "cells", **fields, "using": [t.text for t in using]})


def try_margin(goal: Goal) -> Step | None:
    """Prove a strict inequality as a weak one with a positive margin, which may vanish at open endpoints."""
    if 0 in goal.expected or not goal.is_irreducible_inequality or collect_varying_atoms(goal.term):
        return None
    variables, samples = sorted(goal.term.variables), goal.samples
    bounds = [fact for x in variables for fact in make_bound_facts(x, goal.region.get_range(x))]
    facts = bounds + goal.constraints
    gaps = tuple(t * get_direction(signs) for t, signs in facts if signs in (POSITIVE, NEGATIVE))
    decay = ONE / (add_terms(x.term**2 for x in variables) + 1)
    for weights in dict.fromkeys([(), (decay,), gaps, gaps * 2, gaps * 2 + (decay,) * len(gaps)]):
        with np.errstate(all="ignore"):
            ratios = samples.compute_values(goal.term) / samples.compute_values(multiply_terms(weights))
        least = float(np.nanmin(goal.direction * ratios[samples.inside], initial=1.0))
        if least > 0 and isfinite(least):
            margin = [make_constant(fmpq(2) ** (floor(log2(least)) - 6) * goal.direction), *weights]
            weak_goal = goal.with_term(goal.term - multiply_terms(margin), goal.expected | ZERO)
            if rest := weak_goal.prove_limited():
                return make_sum_step([margin], rest)
    return None


def try_completing_square(goal: Goal) -> Step | None:
    """Use a x^2 + b x + c = (2 a x + b)^2 / (4 a) + a term without x."""
    if not goal.is_irreducible_inequality or len(goal.term.variables) < 2:
        return None
    for x in sorted(goal.term.variables):
        coefficients = get_polynomial_coefficients(goal.term, x)
        if len(coefficients) != 3 or goal.samples.get_signs(coefficients[2]) != {goal.direction}:
            continue
        c, b, a = coefficients
        if not goal.with_term(c - b * b / (a * 4)).is_refuted():
            attempt = partial(_subtract_square, leading=a, slope=a * x.term * 2 + b)
            if proof := goal.run_limited(Goal.resolve_signs, attempt):
                return proof
    return None


def _subtract_square(goal: Goal, leading: SymbolicTerm, slope: SymbolicTerm) -> Step | None:
    if not goal.region.decide_sign(leading, goal.expected - ZERO):
        return goal.prove()
    square = [slope, slope, ONE / (leading * 4)]
    proof = goal.with_term(goal.term - multiply_terms(square)).prove()
    return proof and make_sum_step([square], proof)
