"""Strategies that eliminate square roots by squaring."""

from exactcheck.prover import goals
from exactcheck.prover.constraints import collect_atoms
from exactcheck.prover.goals import Goal, Step, make_lemma, make_sum_step, prepend_lemmas
from exactcheck.prover.points import is_algebraic
from exactcheck.verifier.proofs.rules import apply_to_sides
from exactcheck.verifier.proofs.signs import ANY, NONNEGATIVE, NONZERO, ZERO, add_signs, multiply_signs
from exactcheck.verifier.proofs.terms import ONE, Generator, SymbolicTerm, add_terms

_MAX_ROOTS = 6


def try_squaring(goal: Goal) -> Step | None:
    """Move the nonnegative summands to one side and the rest to the other, and square both sides."""
    term, roots = goal.term, _list_square_roots(goal.term)
    if not 0 < len(roots) <= _MAX_ROOTS or not goals.is_irreducible(term):
        return None
    # Squaring would multiply logarithms and exponentials, unless they are under the root.
    if not is_algebraic(term) and all(is_algebraic(root.term) for root in roots):
        return None
    parts, easy_side = [(term, ONE)], goal.direction or 1
    for root in roots:
        expanded = ((c, m, k) for part, m in parts for k, c in enumerate(part.get_coefficients(root)))
        parts = [(c, m * root.term**k) for c, m, k in expanded if not c.is_zero]
    # Squaring reduces the number of summands if it has two against one, or two against two.
    is_balanced = len(parts) == 4 and sum(goal.decide_side(c, easy_side) for c, _ in parts) == 0
    if len(parts) >= 4 and not is_balanced:
        parts = [(c, roots[0].term ** k) for k, c in enumerate(term.get_coefficients(roots[0]))]
    sides = [goal.decide_side(c, easy_side) for c, _ in parts]
    if len(set(sides)) == 1:
        is_proved = add_signs(goal.region.get_signs(c * m) for c, m in parts) <= goal.expected
        return make_sum_step(parts) if is_proved else None
    lemmas, halves = [], []
    for side in (1, -1):
        summands = [(c * side, m) for (c, m), s in zip(parts, sides, strict=True) if s == side]
        halves.append(half := add_terms(c * m for c, m in summands))
        if not goal.region.get_signs(half) <= NONNEGATIVE:
            lemmas.append(make_lemma(half, NONNEGATIVE, make_sum_step(summands)))
            goal = goal.assume(half, NONNEGATIVE)
    proof = goal.run_limited(Goal.prove_built, apply_to_sides("square", *halves))
    return prepend_lemmas(lemmas, proof and goals.make_apply_step("square", halves[0], proof))


def try_squaring_fact(goal: Goal) -> Step | None:
    """From the sign of a + b*sqrt(u), derive that of a^2 - b^2*u = (a + b*sqrt(u)) (a - b*sqrt(u))."""
    get_signs = goal.region.get_signs
    for fact, signs in goal.constraints if is_algebraic(goal.term) else ():
        if not (roots := _list_square_roots(fact)) or signs == NONZERO or not is_algebraic(fact):
            continue
        a, b = fact.get_coefficients(roots[0])
        radical = b * roots[0].term
        for part in (a, b):  # Strict signs give open cases, which cell decomposition needs.
            if get_signs(part) >= NONZERO:
                return goal.prove_by_cases(part, [frozenset({sign}) for sign in (-1, 1, 0)])
        if (sum_signs := add_signs([get_signs(a), get_signs(radical)])) != ANY:
            if get_signs(fact) <= sum_signs:
                continue
            derived = [(fact, sum_signs, [[a], [radical]])]
        else:
            conjugate, conjugate_signs = a - radical, add_signs([get_signs(a), get_signs(-radical)])
            norm, norm_signs = fact * conjugate, multiply_signs([(signs, 1), (conjugate_signs, 1)])
            if not norm_signs or get_signs(norm) <= norm_signs:
                continue
            derived = [
                (conjugate, conjugate_signs, [[a], [-radical]]),
                (norm, norm_signs, [[fact, conjugate]]),
            ]
        lemmas = []
        for term, known, parts in derived:
            lemmas.append(make_lemma(term, known or ZERO, make_sum_step(parts)))
            goal = goal.assume(term, known or ZERO)
        return prepend_lemmas(lemmas, goal.prove())
    return None


def _list_square_roots(term: SymbolicTerm) -> list[Generator]:
    return [g for g in collect_atoms(term) if g.kind == "sqrt" and g in term.generators]
