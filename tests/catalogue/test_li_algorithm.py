import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise, product
from math import prod

import pytest
from flint import fmpq

from exactcheck.catalogue import li
from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.models import MDP
from exactcheck.numbers import Real, compute_bounds
from exactcheck.solvers import find_witness
from tests.support import brute_force
from tests.support.brute_force import to_fraction
from tests.support.instances import generate_uniform_mdp
from tests.support.models import SIGNED_REWARDS

HALF = fmpq(1, 2)


def enumerate_empirical_models(model, n):
    """Each empirical model with its probability, from every sequence of draws."""
    laws = []
    for row in (row for rows in model.rows for row in rows):
        law = Counter()
        for draws in product(row, repeat=n):
            law[tuple(sorted(t for t, _ in draws))] += prod(to_fraction(p) for _, p in draws)
        laws.append(law.items())
    for table in product(*laws):
        flat = iter([fmpq(draws.count(t), n) for t in range(model.size)] for draws, _ in table)
        rows = [[next(flat) for _ in choices] for choices in model.rows]
        yield MDP.from_rows(rows, model.rewards), prod(mass for _, mass in table)


def compute_reference_planner_law(model, gamma, n, xi):
    law = Counter()
    for empirical, mass in enumerate_empirical_models(model, n):
        V = brute_force.optimise_over_policies(max, brute_force.compute_discounted_value, empirical, gamma)
        gaps = [
            [
                V[s] - to_fraction(r) - to_fraction(gamma) * sum(to_fraction(p) * V[t] for t, p in row)
                for r, row in zip(empirical.rewards[s], empirical.rows[s], strict=True)
            ]
            for s in range(model.size)
        ]
        for low, high in pairwise(sorted({0, xi, *(gap for row in gaps for gap in row if gap < xi)})):
            sigma = Fraction(low + high, 2)
            policy = tuple(next(a for a, gap in enumerate(row) if gap < sigma) for row in gaps)
            law[policy] += mass * (high - low) / xi
    return law


def test_the_planner_law_agrees_with_solving_every_empirical_model():
    rng = random.Random(2)
    random_outputs = 0
    for _ in range(40):
        size, actions, n = rng.choice([(1, 3, 2), (2, 2, 2), (2, 3, 1), (3, 2, 1), (2, 2, 3)])
        model = generate_uniform_mdp(rng, size, actions, SIGNED_REWARDS)
        gamma, xi = rng.choice([HALF, fmpq(9, 10)]), rng.choice([fmpq(1, 100), HALF, fmpq(3)])
        law = li.conservative_planner_law(Context(find_witness), model, gamma, n, xi)
        assert {policy: to_fraction(p) for policy, p in law} == compute_reference_planner_law(
            model, gamma, n, to_fraction(xi)
        )
        random_outputs += len(law) > 2
    assert random_outputs >= 5


def test_actions_that_are_never_greedy_are_not_enumerated():
    size = 40
    model = MDP.from_rows([[{s: 1}, {(s + 1) % size: 1}] for s in range(size)], [[0, 1]] * size)
    law = li.conservative_planner_law(Context(find_witness), model, HALF, 10**6, fmpq(1, 10))
    assert law == (((1,) * size, 1),)


def test_a_large_planner_law_is_refused_with_its_size():
    model = MDP.from_rows([[[HALF, HALF]] * 2] * 2, [[0, 1], [1, 0]])
    with pytest.raises(UndecidedError, match=r"there are [\d,]+ empirical policy values.*--max-size"):
        li.conservative_planner_law(Context(find_witness), model, fmpq(9, 10), 10**4, HALF)


def test_the_evaluation_tail_agrees_with_listing_the_data():
    rng = random.Random(3)
    strictly_between = 0
    for _ in range(40):
        model, n = generate_uniform_mdp(rng, rng.randint(2, 3), 1, SIGNED_REWARDS), rng.randint(1, 2)
        policy = (0,) * model.size
        true = brute_force.compute_discounted_value(model, policy, HALF)
        errors = [
            (
                max(
                    abs(x - y)
                    for x, y in zip(brute_force.compute_discounted_value(m, policy, HALF), true, strict=True)
                ),
                p,
            )
            for m, p in enumerate_empirical_models(model, n)
        ]
        allowed = rng.choice(errors)[0]
        expected = sum(p for error, p in errors if error > allowed)
        bound = fmpq(allowed.numerator, allowed.denominator)
        assert to_fraction(li.evaluation_error_tail(Context(None), model, policy, HALF, n, bound)) == expected
        strictly_between += 0 < expected < 1
    assert strictly_between >= 10


@pytest.mark.parametrize("allowed", [fmpq(1, 4), fmpq(1, 3), fmpq(2, 5)])
def test_the_box_bound_contains_the_exact_tail(allowed):
    model = MDP.from_rows([[[fmpq(3, 4), fmpq(1, 4)]], [[fmpq(1, 3), fmpq(2, 3)]]], [[1], [0]])
    exact = li.evaluation_error_tail(Context(None), model, (0, 0), HALF, 60, allowed)
    context = Context(None, max_size=100)
    bounded = li.evaluation_error_tail(context, model, (0, 0), HALF, 60, allowed)
    assert isinstance(bounded, Real)
    assert 0 < exact < compute_bounds(bounded)[1] < 1
    assert any("--max-size" in note for note in context.notes)


def test_an_absorbing_mdp_changes_one_pair():
    model = MDP.from_rows([[[0, 1], [0, 1]], [[1, 0]]], [[1, 2], [3]])
    assert li.absorbing_mdp(model, 0, 1, fmpq(-7)) == MDP.from_rows(
        [[[0, 1], [1, 0]], [[1, 0]]], [[1, -7], [3]]
    )
    with pytest.raises(UndefinedError, match="no action 1 in state 1"):
        li.absorbing_mdp(model, 1, 1, HALF)


def test_a_huge_state_is_undefined_and_abbreviated():
    with pytest.raises(UndefinedError, match=r"in state 10+\.\.\.0+$"):
        li.absorbing_mdp(MDP.from_rows([[[1]]], [[0]]), 10**5000, 0, HALF)
