"""Write a goal as a nonnegative combination of products of facts and squares, by linear programming.

These are the certificates of Farkas and Handelman (1988), with squares of binomials for mean inequalities.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, islice

import numpy as np
from flint import fmpq
lazy from scipy.optimize import linprog

from exactcheck.kernel.linear_program import LinearProgram
from exactcheck.prover.goals import Goal, Step, get_direction, make_sum_step
from exactcheck.prover.points import is_algebraic
from exactcheck.prover.sampling import SampleSet, to_float
from exactcheck.solvers.linear_program import solve
from exactcheck.verifier.proofs.region import Region, make_bound_facts
from exactcheck.verifier.proofs.signs import NONNEGATIVE, NONZERO, ZERO
from exactcheck.verifier.proofs.terms import ONE, Generator, SymbolicTerm, make_constant, multiply_terms

#: The factors of a product that is evidently nonnegative.
type Product = tuple[SymbolicTerm, ...]
type Exponents = tuple[int, ...]

_MAX_COLUMNS = 1_200
#: With more columns, HiGHS selects some before the exact solver runs.
_MAX_EXACT_COLUMNS = 40
_WEIGHTS = (fmpq(1), fmpq(1, 2), fmpq(2))
_MAX_MONOMIALS = 120
_COLUMNS_PER_STEP = 15


def try_fact_sum(goal: Goal) -> Step | None:
    if not goal.direction or not goal.constraints:
        return None
    return _find_combination(goal, [(fact,) for fact in _collect_nonnegative_facts(goal)])


def try_fact_products(goal: Goal) -> Step | None:
    if not goal.is_irreducible_inequality or len(goal.term.variables) < 2:
        return None
    constrained = {g for fact, _ in goal.constraints for g in fact.generators}
    if any(g.kind and g not in constrained for g in goal.term.generators):
        return None
    return _find_combination(goal, list(islice(_iter_products(goal), _MAX_COLUMNS)))


def try_subtracting_fact(goal: Goal) -> Step | None:
    """Subtract a simple multiple of a transcendental fact, if the remainder holds on the whole box."""
    box_samples = SampleSet(Region(bounds=goal.region.bounds))
    for fact, signs in goal.constraints if goal.is_irreducible_inequality else ():
        for weight in _WEIGHTS if get_direction(signs) and not is_algebraic(fact) else ():
            factors = [make_constant(weight * goal.direction * get_direction(signs)), fact]
            rest = goal.term - multiply_terms(factors)
            rest_holds, term_holds = (box_samples.get_signs(t) <= goal.expected for t in (rest, goal.term))
            if rest_holds and not term_holds and (proof := goal.with_term(rest).prove_limited()):
                return make_sum_step([factors], proof)
    return None


def _collect_nonnegative_facts(goal: Goal) -> list[SymbolicTerm]:
    region, facts = goal.region, goal.constraints
    generators = sorted({g for t in (goal.term, *(t for t, _ in facts)) for g in t.generators})
    facts += [fact for g in generators for fact in make_bound_facts(g, region.get_range(g))]
    oriented = [t * side for t, signs in facts if signs != NONZERO for side in (1, -1) if -side not in signs]
    return [t for t in dict.fromkeys(oriented) if region.get_signs(t) <= NONNEGATIVE]


def _iter_products(goal: Goal) -> Iterator[Product]:
    facts = _collect_nonnegative_facts(goal)
    degree = max(t.degree for t in (goal.term, *facts))
    yield from ((fact,) for fact in facts)
    yield from _iter_squares(goal.region, goal.term)
    generators = [g.term for g in sorted({g for t in (goal.term, *facts) for g in t.generators})]
    for equation in (t for t in facts if goal.region.get_signs(t) == ZERO):
        for size in range(1, degree - equation.degree + 1):
            yield from ((equation, *factors) for factors in combinations_with_replacement(generators, size))
    for size in range(2, min(degree + 1, 4) + 1):
        for product in islice(combinations_with_replacement(facts, size), 20 * _MAX_COLUMNS):
            if sum(factor.degree for factor in product) <= degree + (size == 2):
                yield product


def _iter_squares(region: Region, term: SymbolicTerm) -> Iterator[Product]:
    """Yield monomials and squares of binomials, built from the term's exponents and their midpoints."""
    pool = sorted({tuple(map(int, exponents)) for exponents in term.num.monoms()})
    if len(pool) > _MAX_MONOMIALS:
        return
    signed = [i for i, g in enumerate(term.generators) if not region.get_signs(g.term) <= NONNEGATIVE]
    pool = [m for m in pool if not any(m[i] % 2 for i in signed)]
    middles = {tuple((a + b) // 2 for a, b in zip(*pair, strict=True)) for pair in _pair_by_parity(pool)}
    pool += sorted(m for m in middles - set(pool) if not any(m[i] % 2 for i in signed))[:_MAX_MONOMIALS]

    def split_monomial(exponents: Exponents) -> Product:
        """Return a and b such that the monomial is a * b^2."""
        powers = [(g.term, k) for g, k in zip(term.generators, exponents, strict=True) if k]
        return multiply_terms(g for g, k in powers if k % 2), multiply_terms(g ** (k // 2) for g, k in powers)

    yield from ((odd_part, root, root) for odd_part, root in map(split_monomial, pool))
    for first, second in _pair_by_parity(pool):
        (odd_part, first_root), (_, second_root) = split_monomial(first), split_monomial(second)
        for side in (-1, 1) if signed else (-1,):
            yield odd_part, (binomial := first_root + second_root * side), binomial


def _pair_by_parity(pool: Sequence[Exponents]) -> list[tuple[Exponents, Exponents]]:
    return [pair for pair in combinations(pool, 2) if all(a % 2 == b % 2 for a, b in zip(*pair, strict=True))]


def _find_combination(goal: Goal, products: list[Product]) -> Step | None:
    """Select products in floating point if there are many, and then find their weights exactly."""
    products = [(ONE,), *products]
    if not goal.term.is_polynomial or not goal.search.consume_steps(len(products) / _COLUMNS_PER_STEP):
        return None
    program = _build_program(goal, products)
    if program and len(products) > _MAX_EXACT_COLUMNS:
        products = [product for product, used in zip(products, _find_support(program), strict=False) if used]
        program = _build_program(goal, products)
    if program is None:
        return None
    optimum = program.check_witness(solve(program))
    if not optimum.point or (0 not in goal.expected and optimum.value == 0):
        return None
    weighted = ((w * goal.direction, p) for p, w in zip(products, optimum.point, strict=False) if w)
    return make_sum_step([make_constant(w), *(f for f in p if f.rational != 1)] for w, p in weighted)


def _build_program(goal: Goal, products: Sequence[Product]) -> LinearProgram | None:
    """Match the coefficients with weights, and maximise the weight of the positive products, up to 1."""
    target = {powers: c * goal.direction for c, powers in goal.term.monomials}
    rows: dict[tuple[tuple[Generator, int], ...], list[tuple[int, fmpq]]] = {powers: [] for powers in target}
    for column, product in enumerate(products):
        for c, powers in multiply_terms(product).monomials:
            rows.setdefault(powers, []).append((column, c))
    if not all(rows.values()):
        return None
    candidates = enumerate(products) if 0 not in goal.expected else ()
    positive = [j for j, product in candidates if all(0 not in goal.region.get_signs(f) for f in product)]
    last = (len(products), fmpq(1))
    return LinearProgram(
        objective=(*[fmpq(0)] * len(products), fmpq(1)),
        rows=(*map(tuple, rows.values()), (last,), (*((j, fmpq(-1)) for j in positive), last)),
        limits=(*(target.get(powers, fmpq(0)) for powers in rows), fmpq(1), fmpq(0)),
        equalities=len(rows),
    )


def _find_support(program: LinearProgram) -> list[bool]:
    """Return which variables are positive at HiGHS's optimum, or [] if it finds none."""
    matrix = np.zeros((len(program.rows), len(program.objective)))
    for i, row in enumerate(program.rows):
        for j, entry in row:
            matrix[i, j] = to_float(entry)
    limits, count = np.array([to_float(limit) for limit in program.limits]), program.equalities
    if not (np.isfinite(matrix).all() and np.isfinite(limits).all()):
        return []
    costs, options = [-to_float(gain) for gain in program.objective], {"maxiter": 5_000}
    result = linprog(costs, matrix[count:], limits[count:], matrix[:count], limits[:count], options=options)
    return list(result.x > 0) if result.success else []
