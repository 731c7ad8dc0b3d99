"""Strategies by inverse functions, and by monotonicity from an anchor at which the goal holds."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import lcm

import numpy as np
from flint import fmpq

from exactcheck.errors import UndecidedError
from exactcheck.numbers import INF, NEG_INF
from exactcheck.numbers.rationals import find_simplest_between
from exactcheck.prover import goals
from exactcheck.prover.constraints import collect_atoms, find_bounds, find_zeros, solve_linear
from exactcheck.prover.goals import EVIDENT, Goal, Step, make_lemma, prepend_lemmas
from exactcheck.prover.points import is_algebraic
from exactcheck.prover.rewriting import make_fresh_variable, prove_substituted
from exactcheck.prover.sampling import Floats, evaluate_floats, map_to_interval, to_float
from exactcheck.verifier.proofs.elementary import require_defined, substitute_terms, take_exp
from exactcheck.verifier.proofs.region import UnknownSignError
from exactcheck.verifier.proofs.rules import apply_to_sides, build_segment, build_slope
from exactcheck.verifier.proofs.signs import NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, negate_signs
from exactcheck.verifier.proofs.terms import ONE, Generator, SymbolicTerm, differentiate, make_constant

_MAX_LOG_WEIGHT = 40


def try_inverse_function(goal: Goal) -> Step | None:
    """Exponentiate a combination of logarithms, or take logarithms of two products with exponentials."""
    if not goals.is_irreducible(term := goal.term):
        return None
    if (scaled := _scale_log_combination(term)) is not None and scaled.variables:
        if scaled != term:
            return goal.prove_with_lemma(scaled, goal.expected, lambda _: EVIDENT)
        function, left = "exp", term
    elif (side := _find_exponential_side(goal)) is not None:
        function, left = "log", side if goal.estimate_signs(side) == POSITIVE else term - side
    else:
        return None
    proof = goal.run_limited(Goal.prove_built, apply_to_sides(function, left, left - term))
    return proof and goals.make_apply_step(function, left, proof)


def try_exponentiating_fact(goal: Goal) -> Step | None:
    """From the sign of a combination of logarithms L, derive that of the rational function exp(L) - 1."""
    for fact, signs in goal.constraints:
        if (scaled := _scale_log_combination(fact)) is not None and signs:
            power = take_exp(goal.region, scaled)
            if not goal.region.get_signs(power - 1) <= signs:
                require_defined(goal.region, power)
                proof = goals.make_apply_step("log", power)
                if goal.with_term(power - 1, signs).is_proved_by(proof):
                    then = goal.assume(power - 1, signs).prove_limited()
                    return prepend_lemmas([make_lemma(power - 1, signs, proof)], then)
    return None


def _find_exponential_side(goal: Goal) -> SymbolicTerm | None:
    """Find a product that has an exponential of its own, and the opposite sign to the rest of the term."""
    parts = _group_by_exponentials(goal.term)
    for part in sorted(parts, key=lambda part: -len(part.text)) if len(parts) > 1 else ():
        rest, signs = part - goal.term, goal.estimate_signs(part)
        own = (g for g in part.generators if g not in rest.generators)
        has_own = any(g.kind == "exp" and g.term.variables for g in own)
        if has_own and len(signs) == 1 and signs == goal.estimate_signs(rest):
            return part
    return None


def _scale_log_combination(term: SymbolicTerm) -> SymbolicTerm | None:
    """Return a positive multiple of `term` that is a constant plus small integer multiples of logarithms."""
    varying = [(c, powers) for c, powers in term.monomials if any(g.term.variables for g, _ in powers)]
    is_linear_in_logs = all(len(p) == 1 and p[0][1] == 1 and p[0][0].kind == "log" for _, p in varying)
    if not (term.is_polynomial and varying and is_linear_in_logs):
        return None
    first = abs(varying[0][0])
    scale = lcm(*(int((c / first).q) for c, _ in varying)) / first
    return term * scale if sum(abs(c * scale) for c, _ in varying) <= _MAX_LOG_WEIGHT else None


def _group_by_exponentials(term: SymbolicTerm) -> list[SymbolicTerm]:
    """Split `term` into summands, each with one product of powers of non-constant exponentials."""
    parts = [term]
    for g in term.generators:
        if g.kind == "exp" and g.term.variables:
            coefficients = (pair for part in parts for pair in enumerate(part.get_coefficients(g)))
            parts = [c * g.term**k for k, c in coefficients if not c.is_zero]
    return parts


def try_monotonicity(goal: Goal) -> Step | None:
    """Try each variable, each divisor that simplifies the derivative, and each endpoint of the range."""
    for divisor, x in _rank_divisors(goal) if goal.is_irreducible_inequality else ():
        with suppress(UndecidedError):
            if proof := goal.resolve_signs(partial(_prove_quotient, x=x, divisor=divisor)):
                return proof
    return None


def _rank_divisors(goal: Goal) -> list[tuple[SymbolicTerm, Generator]]:
    """List divisors that let d/dx eliminate a part of the term, those with the simplest derivative first."""
    term, parts = goal.term, _group_by_exponentials(goal.term)
    costs: dict[tuple[SymbolicTerm, Generator], int] = {}
    for x in sorted(term.variables):
        logs = [g for g in term.generators if g.kind == "log" and x in g.term.variables]
        leading = [term.get_coefficients(g)[-1] for g in (*logs, x) if g in term.generators]
        for part in (ONE, *leading, *(parts if len(parts) > 1 else ())):
            divisor = part / part.factors[0] if x in part.variables else ONE
            if len(goal.samples.get_signs(divisor)) < 2 and (divisor, x) not in costs:
                slope = differentiate(term / divisor, x)
                costs[divisor, x] = max((_estimate_difficulty(f, x) for f, _ in slope.factors[1]), default=0)
    return sorted(costs, key=costs.__getitem__)


def _estimate_difficulty(term: SymbolicTerm, x: Generator) -> int:
    """Score the number of further derivatives that it takes to eliminate the atoms."""
    varying = [g for g in term.generators if g.kind and x in g.term.variables]
    if len(varying) == 1 and x not in term.generators:
        return 5
    degrees = (c.degree for g in varying for c in term.get_coefficients(g)[1:] if x in c.variables)
    return 10 * len(varying) + 5 * sum(degrees) + term.degree


def _prove_quotient(goal: Goal, x: Generator, divisor: SymbolicTerm) -> Step | None:
    if divisor.rational is not None:
        return _prove_from_endpoint(goal, x)
    side = -1 if goal.samples.get_signs(divisor) == {-1} else 1
    quotient = goal.with_term(goal.term / divisor, goal.expected if side > 0 else negate_signs(goal.expected))
    if not any(_iter_anchors(quotient, x)):
        return None
    if not goal.region.decide_sign(divisor, frozenset({side})):
        return goal.prove()
    require_defined(goal.region, quotient.term)
    proof = _prove_from_endpoint(quotient, x)
    return proof and prepend_lemmas([make_lemma(quotient.term, quotient.expected, proof)], EVIDENT)


def _iter_anchors(goal: Goal, x: Generator) -> Iterator[tuple[SymbolicTerm, int, list[SymbolicTerm], Goal]]:
    """Yield each anchor, direction, far bounds and goal for the slope that no sample refutes."""
    bounds, slope = find_bounds(goal.region, goal.term, x), differentiate(goal.term, x)
    for direction, anchors in bounds.items():
        signs = goal.expected if direction > 0 else negate_signs(goal.expected)
        for anchor in anchors:
            segment = goal.with_region(build_segment(goal.region, x, anchor, direction, bounds[-direction]))
            weak_goal = segment.with_term(slope, signs | ZERO)
            if not _is_undefined_at(goal, x, anchor) and not weak_goal.is_refuted():
                yield anchor, direction, bounds[-direction], segment.with_term(slope, signs)


def _is_undefined_at(goal: Goal, x: Generator, anchor: SymbolicTerm) -> bool:
    try:
        substitute_terms(goal.region, goal.term, {x: anchor})
    except UnknownSignError as error:
        return not goal.region.get_signs(error.term) & error.signs
    return False


def _prove_from_endpoint(goal: Goal, x: Generator) -> Step | None:
    """For a strict goal, either the value at the anchor or the slope must be strict."""
    for anchor, direction, far_bounds, slope_goal in _iter_anchors(goal, x):
        plans = [(goal, slope_goal.with_term(slope_goal.term, slope_goal.expected | ZERO))]
        if 0 not in goal.expected and 0 not in goal.region.get_signs(x.term - anchor):
            plans.append((goal.with_term(goal.term, goal.expected | ZERO), slope_goal))
        build_start = partial(substitute_terms, term=goal.term, values={x: anchor})
        build_derivative = partial(build_slope, goal.term, x)
        for at_anchor, on_segment in plans:
            start = at_anchor.run_limited(Goal.prove_built, build_start)
            if slope := start and on_segment.run_limited(Goal.prove_built, build_derivative):
                ray = {"variable": x.text, "from": anchor.text, "upwards": direction > 0}
                within = [bound.text for bound in far_bounds]
                return {"rule": "monotone", **ray, "within": within, "start": start, "slope": slope}
    return None


def try_critical_point(goal: Goal) -> Step | None:
    """Split the region where the term or a partial derivative is identically 0, to get an anchor there."""
    cuts = []
    for x, value in _iter_critical_points(goal) if goal.is_irreducible_inequality else ():
        order = _get_vanishing_derivative(goal, x, value)
        # In one variable, bisection does as well as an irrational cut at which the goal is not tight.
        if order == 0 or (order == 1 and (len(goal.term.variables) > 1 or len(value.text) < 16)):
            cuts.append((order, [y for _, y in _rank_divisors(goal)].index(x), x.term - value))
    for *_, cut in sorted(cuts, key=lambda cut: cut[:2])[:2]:
        if proof := goal.run_limited(Goal.prove_by_cases, cut, [NONPOSITIVE, NONNEGATIVE]):
            return proof
    return None


def _get_vanishing_derivative(goal: Goal, x: Generator, value: SymbolicTerm) -> int | None:
    """Return 0 if the term is formally 0 at x = `value`, 1 if only its derivative is, and otherwise None."""
    with suppress(UnknownSignError, UndecidedError):
        section = goal.region.assume(x.term - value, ZERO)
        for fact, signs in goal.region.facts:
            if x in fact.variables:
                with suppress(UnknownSignError):
                    section = section.assume(substitute_terms(section, fact, {x: value}), signs)
        if substitute_terms(section, goal.term, {x: value}).is_zero:
            return 0
        if substitute_terms(section, differentiate(goal.term, x), {x: value}).is_zero:
            return 1
    return None


def _iter_critical_points(goal: Goal) -> Iterator[tuple[Generator, SymbolicTerm]]:
    region, term = goal.region, goal.term
    for x in sorted(term.variables):
        values = [make_constant(0), ONE, *(y.term for y in sorted(term.variables) if y != x)]
        for g in collect_atoms(term):
            if g.argument and (root := solve_linear(g.argument - int(g.kind == "log"), x)):
                values.append(root)
        for factor, exponent in differentiate(term, x).factors[1]:
            with suppress(UnknownSignError, UndecidedError):
                values += find_zeros(region, factor, x) if exponent > 0 else []
        for value in dict.fromkeys([*values, *_approximate_extrema(goal, x)]):
            is_inside = x not in value.variables and region.get_signs(x.term - value) >= NONZERO
            if is_inside and goal.samples.get_signs(x.term - value) == NONZERO:
                yield x, value


def _approximate_extrema(goal: Goal, x: Generator) -> Iterator[SymbolicTerm]:
    """Yield simple rationals near the sign changes of the derivative, along one line through the region."""
    if not len(rows := np.flatnonzero(goal.samples.inside)):
        return
    point = goal.samples.get_point(int(rows[-1]), goal.term.variables)
    columns, slope = {y: np.full(1, to_float(v)) for y, v in point.items()}, differentiate(goal.term, x)

    def find_sign_changes(grid: Floats) -> np.ndarray:
        signs = np.broadcast_to(np.sign(evaluate_floats(slope, {**columns, x: grid})[0]), len(grid))
        return np.flatnonzero((signs[:-1] != signs[1:]) & np.isfinite(signs[:-1] + signs[1:]))

    coarse = map_to_interval(goal.region.get_range(x), np.linspace(0.001, 0.999, 256))
    for index in find_sign_changes(coarse)[:4]:
        grid = coarse[index : index + 2]
        for _ in range(4):
            grid = np.linspace(grid[0], grid[1], 256)
            if not len(changes := find_sign_changes(grid)):
                break
            grid = grid[changes[0] : changes[0] + 2]
        middle = fmpq(*float(grid[0]).as_integer_ratio())
        for error in (fmpq(1, 10**4), fmpq(1, 10**10)):
            yield make_constant(find_simplest_between(middle - error, middle + error))


def try_reciprocal(goal: Goal) -> Step | None:
    """Substitute 1/y for an unbounded variable, so that its infinite endpoint becomes an anchor at 0."""
    if not goal.is_irreducible_inequality or is_algebraic(term := goal.term):
        return None
    for x in sorted(term.variables):
        low, high = goal.region.get_range(x).endpoints
        is_ray = (low >= 1 and high is INF) or (high <= -1 and low is NEG_INF)
        if is_ray and not any(g.kind == "exp" and x in g.term.variables for g in collect_atoms(term)):
            y = make_fresh_variable(goal)
            return goal.run_limited(prove_substituted, x, ONE / y.term, {y: ONE / x.term})
    return None
