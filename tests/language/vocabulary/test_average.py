"""Gains, biases and chains, against brute force over policies."""

import random
from functools import reduce
from math import gcd, lcm

import pytest
from flint import fmpq

from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.vocabulary import average, chains
from exactcheck.language.vocabulary.models import chain
from exactcheck.language.vocabulary.unichain import unichain
from exactcheck.models import MDP
from exactcheck.numbers import divide, exp, sqrt
from exactcheck.solvers import find_witness
from tests.support import averages, brute_force
from tests.support.brute_force import to_fractions
from tests.support.models import SIGNED_REWARDS, generate_mdp


@pytest.fixture
def context():
    return Context(find_witness)


def generate_models(count, **options):
    rng = random.Random(count)
    return (generate_mdp(rng, rewards=SIGNED_REWARDS, **options) for _ in range(count))


def test_optimal_gain_and_its_policy(context):
    for model in generate_models(100):
        for direction, best in ("min", min), ("max", max):
            expected = brute_force.optimise_over_policies(best, averages.compute_policy_gain, model)
            assert to_fractions(average.optimal_gain(context, model, direction)) == expected
            policy = average.gain_optimal_policy(context, model, direction)
            assert averages.compute_policy_gain(model, policy) == expected
        assert brute_force.to_fraction(average.gain(context, model)) == max(expected)


def test_gain_is_the_value_of_the_occupancy_programme(context):
    for model in [*generate_models(60), *generate_models(4, size=30)]:
        x = average.gain_occupancy(context, model)
        pairs = [(s, a) for s in range(model.size) for a in range(len(x[s]))]
        assert min(map(min, x)) >= 0
        assert sum(map(sum, x)) == 1
        for t in range(model.size):
            assert sum(x[t]) == sum(x[s][a] * model.get_dense_row(s, a)[t] for s, a in pairs)
        assert sum(x[s][a] * model.rewards[s][a] for s, a in pairs) == average.gain(context, model)


def test_gain_and_bias_of_a_policy(context):
    for model in [*generate_models(150, width=2), *generate_models(6, size=14, width=2)]:
        policy = tuple(count - 1 for count in model.action_counts)
        assert to_fractions(average.policy_gain(context, model, policy)) == averages.compute_policy_gain(
            model, policy
        )
        assert to_fractions(average.policy_bias(context, model, policy)) == averages.compute_policy_bias(
            model, policy
        )


def test_a_stochastic_policy(context):
    model = MDP.from_rows([[{0: 1}, {1: 1}], [{0: 1}]], [[0, 0], [3]])
    policy = ((fmpq(1, 2), fmpq(1, 2)), (fmpq(1),))
    assert average.policy_gain(context, model, policy) == (1, 1)
    assert average.policy_bias(context, model, policy) == (fmpq(-2, 3), fmpq(4, 3))


def test_chains():
    periods = set()
    for model in generate_models(150, size=6, max_actions=1, width=2):
        P = chain(Context(find_witness), model, (0,) * 6)
        plain = [to_fractions(row) for row in P]
        parts, limit = averages.find_recurrent_classes(plain), averages.compute_limit_matrix(plain)
        assert list(chains.recurrent_classes(P)) == parts
        assert chains.irreducible(P) == (len(parts[0]) == 6)
        assert [to_fractions(row) for row in chains.cesaro_limit(P)] == limit
        if len(parts) == 1:
            assert to_fractions(chains.stationary(P)) == limit[0]
        else:
            with pytest.raises(UndefinedError, match="not unique"):
                chains.stationary(P)
        for state in range(6):
            here, returns = {state}, []
            for step in range(1, 19):
                here = {t for s in here for t in range(6) if P[s][t]}
                returns += [step] * (state in here)
            assert chains.state_period(P, state) == reduce(gcd, returns, 0)
        assert chains.period(P) == lcm(*(chains.state_period(P, part[0]) for part in parts))
        periods.add(chains.period(P))
    assert periods >= {1, 2, 3}


def test_chains_with_irrational_entries():
    p, q = exp(-1), sqrt(2) - 1
    assert chains.stationary([[1 - p, p], [1, 0]]) == (divide(1, 1 + p), divide(p, 1 + p))
    limit = chains.cesaro_limit([[1, 0, 0], [p, q, 1 - p - q], [0, 0, 1]])
    assert limit[1] == (divide(p, 1 - q), 0, 1 - divide(p, 1 - q))
    assert chains.period([[sqrt(6) - sqrt(2) * sqrt(3), 1], [1, 0]]) == 2


@pytest.mark.parametrize("P", [[], [[1, 0]], [[2, -1], [0, 1]], [[1, 0], [0, fmpq(1, 2)]]])
def test_only_stochastic_matrices_are_chains(P):
    with pytest.raises(UndefinedError):
        chains.stationary([[fmpq(x) for x in row] for row in P])


def test_unichain(context):
    answers = []
    for model in generate_models(250, size=5, max_actions=2):
        matrices = (
            brute_force.induce_dense_chain(model, policy)[0] for policy in brute_force.iter_policies(model)
        )
        answers.append(all(len(averages.find_recurrent_classes(P)) == 1 for P in matrices))
        assert unichain(context, model) == answers[-1]
    assert 50 < sum(answers) < 200


def test_unichain_does_not_enumerate_policies(context):
    def ring(moves):
        rows = [[{(s + k) % 60: fmpq(1, len(move)) for k in move} for move in moves] for s in range(60)]
        return MDP.from_rows(rows, [[0] * len(moves)] * 60)

    assert unichain(context, ring([(1, 2), (1, -1), (0, 1)]))
    assert not unichain(context, ring([(1, 2), (2, 4)]))
    with pytest.raises(UndecidedError, match="--max-size"):
        unichain(Context(find_witness, max_size=2), ring([(1, 2)]))
