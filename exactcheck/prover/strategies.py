"""The order in which strategies are tried: simplifications, decision procedures, then open-ended searches."""

from exactcheck.prover import calculus, combinations, convexity, polynomials, radicals, rewriting, subdivision
from exactcheck.prover.goals import Strategy

STRATEGIES: tuple[Strategy, ...] = (
    polynomials.try_root_isolation,
    rewriting.try_equation,
    calculus.try_exponentiating_fact,
    rewriting.try_contradiction,
    rewriting.try_factors,
    rewriting.try_inequalities,
    combinations.try_fact_sum,
    rewriting.try_excluding_zero,
    rewriting.try_tighter_box,
    subdivision.try_enclosure,
    calculus.try_inverse_function,
    rewriting.try_new_variable,
    radicals.try_squaring,
    polynomials.try_cell_decomposition,
    radicals.try_squaring_fact,
    subdivision.try_boxes,
    combinations.try_fact_products,
    polynomials.try_completing_square,
    polynomials.try_margin,
    rewriting.try_weak_form,
    convexity.try_tangents,
    convexity.try_endpoints,
    combinations.try_subtracting_fact,
    calculus.try_monotonicity,
    calculus.try_critical_point,
    calculus.try_reciprocal,
    subdivision.try_bisection,
)
