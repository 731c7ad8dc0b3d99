"""Strategies that simplify a goal: by its factors, by equations among the facts, and by new variables."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count

from flint import fmpq

from exactcheck.prover import goals
from exactcheck.prover.constraints import collect_varying_atoms, get_polynomial_coefficients, solve_linear
from exactcheck.prover.goals import (
    EMPTY,
    Goal,
    Step,
    is_irreducible,
    make_lemma,
    make_sum_step,
    prepend_lemmas,
)
from exactcheck.prover.points import approximate_at, collect_variables, has_atoms, is_algebraic
from exactcheck.verifier.proofs.elementary import require_defined, take_log, take_sqrt
from exactcheck.verifier.proofs.region import Region, UnknownSignError, build_region
from exactcheck.verifier.proofs.rules import apply_substitution
from exactcheck.verifier.proofs.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    add_signs,
    multiply_signs,
)
from exactcheck.verifier.proofs.terms import Generator, SymbolicTerm, make_constant

_MAX_REFUTED_FACTS = 3


def try_factors(goal: Goal) -> Step | None:
    """Determine the sign of one factor, by a lemma or a case split."""
    expected, get_signs = goal.expected, goal.region.get_signs
    if is_irreducible(goal.term) or expected == ZERO:
        return None
    (scale, factors), is_strict = goal.term.factors, 0 not in expected
    unknown = [
        (f, k)
        for f, k in factors
        if (k % 2 and expected != NONZERO and get_signs(f) >= NONZERO)
        or (is_strict and k > 0 and 0 in get_signs(f))
    ]
    if not unknown:
        return None
    factor, exponent = unknown[0]
    if len(unknown) == 1:
        others = [(get_signs(f), k) for f, k in (*factors, (make_constant(scale), 1)) if f != factor]
        products = {s: multiply_signs([*others, (frozenset({s}), exponent)]) for s in ANY}
        needed = frozenset(s for s in ANY if products[s] <= expected)
        return goal.prove_with_lemma(factor, needed, Goal.prove) if needed and needed != ANY else None
    sampled = goal.samples.get_signs(factor)
    guess = NONZERO if expected == NONZERO else sampled if is_strict else sampled | ZERO
    is_plausible = len(sampled) == 1 or expected == NONZERO
    if is_plausible and (proof := goal.with_term(factor, guess).prove_limited()):
        return prepend_lemmas([make_lemma(factor, guess, proof)], goal.assume(factor, guess).prove())
    return goal.split_region(factor, [NEGATIVE, POSITIVE, ZERO], Goal.prove)


def try_inequalities(goal: Goal) -> Step | None:
    """Reduce `== 0` to two inequalities, and `!= 0` to one."""
    term = goal.term
    if goal.expected == ZERO:
        then = partial(Goal.prove_with_lemma, term=term, signs=NONPOSITIVE, then=lambda _: goals.EVIDENT)
        return goal.prove_with_lemma(term, NONNEGATIVE, then)
    for guess in (POSITIVE, NEGATIVE) if goal.expected == NONZERO else ():
        if goal.samples.get_signs(term) <= guess and (proof := goal.with_term(term, guess).prove_limited()):
            return proof
    return None


def try_excluding_zero(goal: Goal) -> Step | None:
    """For a strict goal whose weak form is evident, show that `term == 0` contradicts the facts."""
    term, known = goal.term, goal.region.get_signs(goal.term)
    if known == ZERO or known - goal.expected != ZERO or not is_irreducible(term) or has_atoms(term):
        return None
    is_solvable = any(2 <= len(get_polynomial_coefficients(term, x)) <= 3 for x in term.variables)
    return goal.run_limited(Goal.prove_by_cases, term, [ZERO, NONZERO]) if is_solvable else None


def try_weak_form(goal: Goal) -> Step | None:
    """Prove the weak form of a strict goal first, so that only its zeros remain."""
    term, weak = goal.term, goal.expected | ZERO
    if 0 in goal.expected or not goal.direction or goal.region.get_signs(term) <= weak or has_atoms(term):
        return None
    return goal.run_limited(Goal.prove_with_lemma, term, weak, try_excluding_zero)


def try_contradiction(goal: Goal) -> Step | None:
    """An evidently false goal needs an empty region, so refute one of the last facts from the others."""
    if goal.region.get_signs(goal.term) & goal.expected:
        return None
    facts = [(t, signs) for t, signs in reversed(goal.region.facts) if signs != ZERO and t != goal.term]
    for fact, signs in facts[:_MAX_REFUTED_FACTS]:
        negation = goal.with_term(fact, ANY - signs)
        others = build_region(other for other in goal.region.facts if other != (fact, signs))
        if (proof := negation.with_region(others).prove_limited()) and negation.is_proved_by(proof):
            require_defined(goal.region, fact)
            return prepend_lemmas([make_lemma(fact, ANY - signs, proof)], EMPTY)
    return None


def prove_substituted(
    goal: Goal, x: Generator, value: SymbolicTerm, definitions: Mapping[Generator, SymbolicTerm]
) -> Step | None:
    """Prove the goal with `value` for x, and add the value of x to each hint that this produces."""
    for definition in definitions.values():
        require_defined(goal.region, definition)
    region, build_term = apply_substitution(goal.region, goal.term, x, value, definitions)
    hints, hint_count = goal.search.hints, len(goal.search.hints)
    proof = goal.with_region(region).prove_built(build_term)
    for index, hint in enumerate(hints[hint_count:], hint_count):
        if value.variables <= hint.keys() and (coordinate := approximate_at(value, hint)) is not None:
            hints[index] = {**hint, x: coordinate}
    where = {"where": {y.text: term.text for y, term in definitions.items()}} if definitions else {}
    return proof and {"rule": "substitute", "variable": x.text, "value": value.text, **where, "then": proof}


def try_equation(goal: Goal) -> Step | None:
    """Solve an equation among the facts for a variable in which it is linear or quadratic."""
    get_signs, equations = goal.region.get_signs, [t for t, signs in goal.constraints if signs == ZERO]
    options = [
        (coefficients, x)
        for equation in filter(is_irreducible, equations)
        for x in equation.generators
        if x.kind is None and 2 <= len(coefficients := get_polynomial_coefficients(equation, x)) <= 3
        if get_signs(coefficients[-1]) != ZERO
    ]
    if not options:
        factors = [f for equation in equations for f, _ in equation.factors[1] if get_signs(f) > ZERO]
        return goal.prove_by_cases(factors[0], [ZERO, NONZERO]) if factors else None
    coefficients, x = min(options, key=lambda o: (len(o[0]), 0 in get_signs(o[0][-1]), len(o[0][-1].text)))
    if 0 in get_signs(leading := coefficients[-1]):
        return goal.prove_by_cases(leading, [ZERO, NONZERO])
    if len(coefficients) == 2:
        return prove_substituted(goal, x, -coefficients[0] / leading, {})
    return goal.run_limited(_solve_quadratic, x, coefficients)


def _solve_quadratic(goal: Goal, x: Generator, coefficients: list[SymbolicTerm]) -> Step | None:
    c, b, a = coefficients
    equation, discriminant, slope = (a * x.term + b) * x.term + c, b * b - a * c * 4, a * x.term * 2 + b
    if discriminant.is_zero:
        return None

    def substitute_root(case: Goal) -> Step | None:
        root, side = take_sqrt(case.region, discriminant), case.decide_side(slope)
        case.region.require_signs(root, NONNEGATIVE)
        gap, value = slope * side - root, (root * side - b) / (a * 2)
        then = case.assume(gap, ZERO).resolve_signs(lambda part: prove_substituted(part, x, value, {}))
        return prepend_lemmas([make_lemma(gap, ZERO, goals.make_apply_step("square", slope * side))], then)

    lemma = make_lemma(discriminant, NONNEGATIVE, make_sum_step([[slope, slope], [a * -4, equation]]))
    goal = goal.assume(discriminant, NONNEGATIVE)
    return prepend_lemmas([lemma], EMPTY if goal.region.is_empty else goal.resolve_signs(substitute_root))


def try_new_variable(goal: Goal) -> Step | None:
    """Make an atom or its argument a new variable, if the goal then has fewer variables or fewer atoms."""
    if not goal.is_irreducible_inequality:
        return None
    y = make_fresh_variable(goal)
    for x, value, definition in _iter_substitutions(goal, y.term):
        try:
            region, build_term = apply_substitution(goal.region, goal.term, x, value, {y: definition})
            changed = goal.with_region(region).with_term(build_term(region))
        except UnknownSignError:
            continue
        loses_constraints = len(changed.constraints) < len(goal.constraints)
        if not _is_simpler(changed.term, goal.term) or (loses_constraints and changed.is_refuted()):
            continue
        if proof := goal.run_limited(prove_substituted, x, value, {y: definition}):
            return proof
    return None


def make_fresh_variable(goal: Goal) -> Generator:
    used = {x.text for x in collect_variables(goal.region, goal.term)}
    return Generator(next(name for k in count(1) if (name := f"t.{k}") not in used))


def _iter_substitutions(
    goal: Goal, y: SymbolicTerm
) -> Iterator[tuple[Generator, SymbolicTerm, SymbolicTerm]]:
    """Yield a variable, its value in terms of the new variable y, and the definition of y."""
    for g in collect_varying_atoms(goal.term):
        argument = g.argument or g.term
        for x in sorted(argument.variables):
            if len(argument.variables) > 1 and (value := solve_linear(argument - y, x)):
                yield x, value, argument
            if g.kind == "sqrt" and (value := solve_linear(argument - y**2, x)):
                yield x, value, g.term
            if g.kind == "exp" and (scale := (argument / x.term).rational) is not None:
                yield x, take_log(Region().assume(y, POSITIVE), y) / scale, g.term
                if scale != 1:
                    yield x, y / scale, argument
    if len(goal.term.variables) == 2 and not is_algebraic(goal.term):
        first, second = sorted(goal.term.variables)
        if 0 not in goal.region.get_signs(second.term):
            yield first, y * second.term, first.term / second.term
        yield first, y + second.term, first.term - second.term


def _is_simpler(changed: SymbolicTerm, term: SymbolicTerm) -> bool:
    """Return whether the largest factor has fewer variables, or fewer atoms and few more monomials."""
    factors = (f for f, k in changed.factors[1] if k > 0)
    sizes = [(len(f.variables), len(collect_varying_atoms(f)), len(f.monomials)) for f in factors]
    variable_count, atom_count, length = max(sizes, default=(0, 0, 0))
    if variable_count != len(term.variables):
        return variable_count < len(term.variables)
    if is_algebraic(changed) and not is_algebraic(term):
        return True
    max_length = len(term.monomials) + (0 if atom_count else 10)
    return atom_count < len(collect_varying_atoms(term)) and length <= max_length


def try_tighter_box(goal: Goal) -> Step | None:
    """Give an unbounded variable the bound that a linear fact and the other variables' bounds imply."""
    region = goal.region
    for fact, signs in goal.constraints:
        if fact.degree != 1 or has_atoms(fact) or not (direction := goals.get_direction(signs)):
            continue
        for x in sorted(goal.term.variables & set(fact.generators)):
            slope = fact.get_coefficients(x)[1] * direction
            rest, side = fact * direction - slope * x.term, region.get_range(x)
            endpoint = side.low if region.get_signs(slope) == POSITIVE else side.high
            if isinstance(maximum := region.enclose(rest).high, fmpq) and not isinstance(endpoint, fmpq):
                gap, parts = slope * x.term + maximum, [fact * direction, -rest + maximum]
                if (known := add_signs(map(region.get_signs, parts))) in (POSITIVE, NONNEGATIVE):
                    lemma = make_lemma(gap, known, make_sum_step([part] for part in parts))
                    return prepend_lemmas([lemma], goal.assume(gap, known).prove())
    return None
