import random

import mpmath
import pytest
from flint import fmpq

from exactcheck.catalogue.kalai_vempala import perturbed_leader_cost
from exactcheck.language.context import Context
from exactcheck.numbers import sqrt
from tests.support.instances import assert_holds, evaluate_quantities, generate_array, generate_positive
from tests.support.reals import is_close, laplace_cdf, laplace_density, to_mpf
from tests.support.statements import verify_entry


def make_unit_vectors(n):
    return tuple(tuple(fmpq(int(i == j)) for j in range(n)) for i in range(n))


def draw_decisions(rng, low):
    n = rng.randint(1, 3)
    rows = (
        make_unit_vectors(n)
        if rng.random() < 0.3
        else generate_array(rng, rng.randint(1, 3), n, low=low, high=2)
    )
    return rows, n


def draw_sequence(rng, low=0):
    """D and A are the least allowed."""
    rows, n = draw_decisions(rng, low)
    states = generate_array(rng, rng.randint(0, 3), n, low=low, high=1)
    diameter = max(sum(abs(x - y) for x, y in zip(d, e, strict=True)) for d in rows for e in rows)
    return {"decisions": rows, "states": states, "D": diameter}


def draw_online_instance(rng):
    instance = draw_sequence(rng)
    return instance | {"A": max([fmpq(1, 10), *map(sum, instance["states"])])}


def draw_perturbed_instance(rng):
    instance = draw_sequence(rng, -2)
    return instance | {"p": generate_array(rng, len(instance["decisions"][0]))}


def draw_period(rng, low):
    rows, n = draw_decisions(rng, low)
    return {
        "decisions": rows,
        "c": generate_array(rng, n),
        "s": generate_array(rng, n, low=low),
        "eps": generate_positive(rng),
    }


DRAWS = {
    "theorem_1_1_b": lambda rng: draw_online_instance(rng) | {"eps": generate_positive(rng)},
    "fpl_star_bound": lambda rng: draw_online_instance(rng) | {"eps": generate_positive(rng)},
    "tuned_bound": draw_online_instance,
    "shared_perturbation": draw_perturbed_instance,
    "max_exponential": lambda rng: {"n": rng.randint(1, 200)},
    "sup_norm": lambda rng: {"n": rng.randint(1, 9), "eps": generate_positive(rng)},
    "eq_7": lambda rng: draw_period(rng, -2),
    "eq_6": lambda rng: (instance := draw_period(rng, 0)) | {"A": sum(instance["s"])},
    "exp_bound": lambda rng: {"eps": generate_positive(rng), "A": generate_positive(rng)},
}


@pytest.mark.parametrize("name", DRAWS)
def test_true_statements_hold(name):
    assert_holds(f"kalai_vempala.{name}", DRAWS[name], 10)


@pytest.mark.parametrize("n", [1, 2, 3, 6, 14])
def test_the_cost_of_experts_agrees_with_quadrature(n):
    rng = random.Random(n)
    past, state = tuple(generate_array(rng, n)), tuple(generate_array(rng, n))
    with mpmath.workprec(80):
        totals, costs = [to_mpf(x) * mpmath.sqrt(2) for x in past], [to_mpf(x) for x in state]

        def integrand(x):
            tails = [laplace_cdf(z - x) for z in totals]
            hazards = [laplace_density(x - z) / tail for z, tail in zip(totals, tails, strict=True)]
            return mpmath.fprod(tails) * mpmath.fdot(costs, hazards)

        expected = mpmath.quad(integrand, [-mpmath.inf, *sorted(set(totals)), mpmath.inf])
        assert is_close(
            perturbed_leader_cost(Context(None), make_unit_vectors(n), past, state, sqrt(2)), expected, 60
        )


@pytest.mark.parametrize("seed", range(6))
def test_the_formula_for_experts_is_exactly_the_general_integral(seed):
    rng = random.Random(seed)
    n = rng.randint(2, 4)
    arguments = (
        Context(None),
        tuple(rng.choices(make_unit_vectors(n), k=n + 1)),
        *map(tuple, generate_array(rng, 2, n)),
        generate_positive(rng),
    )
    assert perturbed_leader_cost(*arguments) == perturbed_leader_cost(*arguments, (fmpq(0),) * n)


def test_a_dominated_decision_can_lead():
    rows = ((fmpq(0), fmpq(0)), (fmpq(1), fmpq(1)))
    assert perturbed_leader_cost(Context(None), rows, rows[0], rows[1], 3) == 1


@pytest.mark.parametrize("n", [1, 5])
def test_the_expected_maximum_agrees_with_quadrature(n):
    with mpmath.workprec(80):
        expected = mpmath.quad(lambda x: 1 - (1 - mpmath.exp(-x)) ** n, [0, 5, mpmath.inf])
        assert is_close(
            *evaluate_quantities("kalai_vempala.max_exponential", {"n": n}, "expected_max"), expected, 60
        )


def test_equalities_are_decided_for_many_experts():
    many = {"decisions": make_unit_vectors(9), "c": list(range(9)), "eps": 1}
    assert verify_entry("kalai_vempala.eq_7", many | {"s": [0] * 8 + [1]}).verdict == "holds"
    level = verify_entry("kalai_vempala.eq_6", many | {"s": [1] * 9, "A": 0}, ["state_size"])
    assert (level.verdict, level.values["follow"]) == ("holds", 1)
