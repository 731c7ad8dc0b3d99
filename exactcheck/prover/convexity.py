"""Strategies by convexity: a curve lies on one side of its tangents, and on the other side of its chords."""

from functools import partial
from itertools import product

from exactcheck.prover.constraints import find_bounds, get_polynomial_coefficients
from exactcheck.prover.goals import Goal, Step, make_lemma, make_sum_step, prepend_lemmas
from exactcheck.prover.points import substitute_point
from exactcheck.verifier.proofs.elementary import require_defined, take_exp
from exactcheck.verifier.proofs.signs import NONNEGATIVE, POSITIVE, ZERO
from exactcheck.verifier.proofs.terms import ONE, Generator, SymbolicTerm, add_terms, make_constant


def try_tangents(goal: Goal) -> Step | None:
    """Replace each logarithm L by a bound from 1 - exp(-L) <= L <= exp(L) - 1, applied to L or to L / 2.

    The bound is tight where L = 0, or else where the goal is tight.
    """
    groups = _group_logarithms(goal.term) if goal.is_irreducible_inequality else {}
    if len(goal.term.variables) < 2 or not groups or any(len(goal.estimate_signs(w)) != 1 for w in groups):
        return None
    zero = goal.samples.find_zero(goal.term)
    for contact_point, divisor in product([None, zero] if zero else [None], (1, 2)):
        lemmas, parts, rest, extended = [], [], goal.term, goal
        for weight, logarithm in groups.items():
            side = goal.decide_side(weight) * goal.direction
            offset = (contact_point and substitute_point(logarithm, contact_point)) or make_constant(0)
            u = (offset - logarithm) * side / divisor
            require_defined(goal.region, gap := take_exp(goal.region, u) - u - 1)
            lemmas.append(make_lemma(gap, NONNEGATIVE, {"rule": "tangent", "at": u.text}))
            parts.append([weight * side * divisor, gap])
            rest, extended = rest - weight * side * divisor * gap, extended.assume(gap, NONNEGATIVE)
        if not goal.with_term(rest).is_refuted() and (proof := extended.with_term(rest).prove_limited()):
            return prepend_lemmas(lemmas, make_sum_step(parts, proof))
    return None


def _group_logarithms(term: SymbolicTerm) -> dict[SymbolicTerm, SymbolicTerm]:
    """Map each coefficient, up to sign, to the sum of the non-constant logarithms that have it."""
    groups: dict[SymbolicTerm, list[SymbolicTerm]] = {}
    logarithms = [g for g in term.generators if g.kind == "log" and g.term.variables]
    for g in logarithms:
        _, weight, *higher = term.get_coefficients(g)
        if higher or any(other in weight.generators for other in logarithms):
            return {}
        side = -1 if -weight in groups else 1
        groups.setdefault(weight * side, []).append(g.term * side)
    return {weight: add_terms(parts) for weight, parts in groups.items()}


def try_endpoints(goal: Goal) -> Step | None:
    """A linear or concave quadratic function of x is least at an endpoint of the range of x."""
    if not goal.is_irreducible_inequality or len(goal.term.variables) < 2:
        return None
    for x in sorted(goal.term.variables):
        coefficients = get_polynomial_coefficients(goal.term, x)
        degree = len(coefficients) - 1
        if degree == 1 or (degree == 2 and goal.estimate_signs(coefficients[2]) == {-goal.direction}):
            bounds = find_bounds(goal.region, goal.term, x)
            if bounds[1] and bounds[-1]:
                attempt = partial(_prove_by_chord, x=x, low=bounds[1][0], high=bounds[-1][0])
                return goal.run_limited(Goal.resolve_signs, attempt)
    return None


def _prove_by_chord(goal: Goal, x: Generator, low: SymbolicTerm, high: SymbolicTerm) -> Step | None:
    region, expected = goal.region, goal.expected
    c, b, a = [*goal.term.get_coefficients(x), make_constant(0)][:3]
    if not region.decide_sign(high - low, POSITIVE):
        return goal.prove() if region.get_signs(high - low) == ZERO else None
    region.require_signs(a * -goal.direction, NONNEGATIVE)
    at_low, at_high = ((a * end + b) * end + c for end in (low, high))
    below, above, scale = x.term - low, high - x.term, ONE / (high - low)
    if 0 not in expected and 0 in region.get_signs(below) & region.get_signs(above):
        return goal.prove_by_cases(below, [ZERO, POSITIVE])
    chord = make_sum_step([[above, scale, at_low], [below, scale, at_high], [-a, below, above]])
    require_defined(region, at_high)
    prove_at_high = partial(Goal.prove_with_lemma, term=at_high, signs=expected, then=lambda _: chord)
    return goal.prove_with_lemma(at_low, expected, prove_at_high)
