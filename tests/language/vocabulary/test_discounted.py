import random
from fractions import Fraction
from itertools import product

import pytest
from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary import backups, discounted, models
from exactcheck.models import MDP
from exactcheck.numbers import INF, sqrt
from exactcheck.solvers import find_witness
from tests.support import brute_force
from tests.support.brute_force import optimise_over_policies, to_fraction, to_fractions
from tests.support.models import SIGNED_REWARDS, generate_mdp, generate_row, pad_model

HALF = fmpq(1, 2)
STAY_OR_GO = MDP.from_rows([[[1, 0], [0, 1]], [[0, 1]]], [[1, 0], [2]])


@pytest.fixture
def context():
    return Context(find_witness)


@pytest.mark.parametrize("gamma", [fmpq(0), HALF, fmpq(9, 10), 1 - fmpq(1, 10**30)])
def test_optimal_values_match_brute_force(context, gamma):
    rng = random.Random(4)
    for _ in range(50):
        model = generate_mdp(rng, rewards=SIGNED_REWARDS)
        expected = optimise_over_policies(max, brute_force.compute_discounted_value, model, gamma)
        for form in (model, pad_model(model)):
            values = discounted.optimal_value(context, form, gamma)
            policy = discounted.optimal_policy(context, form, gamma)
            assert to_fractions(values[: model.size]) == expected
            assert brute_force.compute_discounted_value(model, policy[: model.size], gamma) == expected
            assert policy == backups.greedy_policy(context, form, values, gamma)


def test_a_stochastic_policy_has_the_value_of_its_occupancy(context):
    rng = random.Random(5)
    for _ in range(50):
        model = generate_mdp(rng)
        laws = [generate_row(rng, list(range(count))) for count in model.action_counts]
        policy = tuple(
            tuple(laws[s].get(a, fmpq(0)) for a in range(n)) for s, n in enumerate(model.action_counts)
        )
        values = discounted.policy_value(context, model, policy, HALF)
        for s, row in enumerate(discounted.policy_q_values(context, model, policy, HALF)):
            assert sum(weight * q for weight, q in zip(policy[s], row, strict=True)) == values[s]
        visits = discounted.occupancy(context, model, policy, HALF, 0)
        assert sum(map(sum, visits)) == 2
        assert (
            sum(d * model.rewards[s][a] for s, row in enumerate(visits) for a, d in enumerate(row))
            == values[0]
        )


def test_finite_horizon_values_match_the_best_sequence_of_rules(context):
    rng = random.Random(6)
    for _ in range(20):
        model = generate_mdp(rng, size=3, max_actions=2, rewards=SIGNED_REWARDS)
        earned = []
        for rules in product(brute_force.iter_policies(model), repeat=2):
            (P, first), (_, second) = (brute_force.induce_dense_chain(model, rule) for rule in rules)
            earned.append(
                [first[s] + Fraction(1, 2) * sum(P[s][t] * second[t] for t in range(3)) for s in range(3)]
            )
            assert (
                to_fractions(backups.finite_horizon_policy_value(context, model, rules, HALF)[0])
                == earned[-1]
            )
        values = backups.finite_horizon_value(context, model, 2, HALF)
        assert [to_fraction(x) for x in values[0]] == list(map(max, zip(*earned, strict=True)))
        best = backups.finite_horizon_policy(context, model, 2, HALF)
        assert backups.finite_horizon_policy_value(context, (model, model), best, HALF) == values


def test_backups_take_infinite_and_irrational_vectors():
    assert backups.q_values(STAY_OR_GO, (0, INF), HALF) == ((1, INF), (INF,))
    assert backups.greedy_actions(STAY_OR_GO, (sqrt(8) - 1, 2 * sqrt(2))) == ((0, 1), (0,))


def test_end_components_are_the_choices_that_a_policy_can_repeat():
    rng = random.Random(7)
    for _ in range(100):
        model = generate_mdp(rng)
        actions = models.end_component_actions(model)
        assert {(s, a) for s, row in enumerate(actions) for a in row} == brute_force.find_recurrent_choices(
            model
        )
        whole = models.end_components(model) == (tuple(range(model.size)),)
        assert models.communicating(model) == whole == (brute_force.compute_diameter(model) < float("inf"))


def test_unmet_preconditions_are_undefined(context):
    for call in (
        lambda: discounted.optimal_value(context, STAY_OR_GO, fmpq(1)),
        lambda: discounted.optimal_value(context, STAY_OR_GO, -HALF),
        lambda: discounted.policy_value(context, STAY_OR_GO, (0, 1), HALF),
        lambda: discounted.occupancy(context, STAY_OR_GO, (0, 0), HALF, (HALF,)),
        lambda: backups.backup(STAY_OR_GO, (0,), HALF),
        lambda: models.mdp((((HALF,),),), ((HALF,),)),
    ):
        with pytest.raises(UndefinedError):
            call()
    with pytest.raises(UndecidedError, match="limit"):
        backups.finite_horizon_value(context, STAY_OR_GO, 10**12)
