"""Shortest-path problems and averagers, against brute force and against running value iteration."""

import random
from itertools import product
from math import inf

import numpy as np
import pytest
from flint import fmpq

from exactcheck.errors import CertificateError, UndefinedError
from exactcheck.kernel.layers import Layers
from exactcheck.language.context import Context
from exactcheck.language.functions import get_declared_overloads
from exactcheck.language.vocabulary import averagers
from exactcheck.language.vocabulary import shortest_paths as paths
from exactcheck.models import SSP, Averager
from exactcheck.numbers import INF, sqrt
from exactcheck.solvers import find_witness
from tests.support import averages, brute_force
from tests.support.brute_force import to_fractions
from tests.support.shortest_paths import generate_averager, generate_ssp

CHAIN = SSP.from_rows([[[0, 0]], [[1, 0]]], [[1], [1]])
FAR = Averager([0, 0], [0, 0], [[0, 1], [0, 1]])
SWAP = SSP.from_rows([[[0, 1]], [[1, 0]]], [[1], [-1]])


@pytest.fixture
def context():
    return Context(find_witness)


def get_explanation(function, *arguments):
    return get_declared_overloads(function)[0].explains(*arguments)


def compute_reference_layers(model):
    layer = [inf] * model.size
    for depth in range(1, model.size + 1):
        for s, rows in enumerate(model.rows):
            if layer[s] == inf and all(sum(p for t, p in row if layer[t] >= depth) < 1 for row in rows):
                layer[s] = depth
    return layer


def test_layers_in_small_and_large_models(context):
    rng = random.Random(0)
    for size in [1, 2, 3, 4, 15, 25] * 20:
        model = generate_ssp(rng, size)
        assert to_fractions(paths.layers(context, model)) == compute_reference_layers(model)


def test_only_the_true_layers_are_accepted():
    rng = random.Random(1)
    for _ in range(40):
        query = Layers(generate_ssp(rng, 3))
        for layers in product(range(5), repeat=3):
            if [layer or inf for layer in layers] != compute_reference_layers(query.model):
                with pytest.raises(CertificateError):
                    query.check_witness({"layers": layers})


def test_properness_costs_and_growth(context):
    rng = random.Random(2)
    for _ in range(120):
        model = generate_ssp(rng)
        process, goal = model.mdp, model.size
        costs = {
            p[:-1]: brute_force.compute_total_reward(process, p, (goal,))[:-1]
            for p in brute_force.iter_policies(process)
        }
        for policy, cost in costs.items():
            assert paths.proper(context, model, policy) == (inf not in cost)
            if inf not in cost:
                assert to_fractions(paths.policy_cost(context, model, policy)) == cost
        assert paths.all_proper(context, model) == all(inf not in cost for cost in costs.values())
        rates = brute_force.optimise_over_policies(min, averages.compute_policy_gain, process)[:-1]
        assert to_fractions(paths.growth(context, model)) == rates
        if paths.unique_fixed_point(context, model):
            least = list(map(min, zip(*costs.values(), strict=True)))
            assert to_fractions(paths.fixed_point(context, model)) == least


def compute_late_iterates(model, rng):
    """Two consecutive late iterates from each of many guesses, some of them close to a limit."""
    P = np.array(
        [
            [float(p) for p in model.get_dense_row(s, a)]
            for s in range(model.size)
            for a in range(len(model.rows[s]))
        ]
    )
    c = np.array([[float(cost)] for costs in model.costs for cost in costs])
    starts = np.cumsum([0, *model.action_counts[:-1]])
    V = np.zeros((model.size, 40))
    for scale in 5, 0.05:
        V = V + scale * np.array([[rng.uniform(-1, 1) for _ in range(40)] for _ in V])
        for _ in range(400):
            before, V = V, np.minimum.reduceat(c + P @ V, starts)
    return before, V


def test_convergence_agrees_with_iterating(context):
    rng, seen = random.Random(3), set()
    for _ in range(200):
        model = generate_ssp(rng, costs=(0, 0, 0, 0, 1, -1))
        before, after = compute_late_iterates(model, rng)
        converges = np.abs(after - before).max() < 1e-5
        unique = converges and np.ptp(after, axis=1).max() < 1e-5
        assert paths.value_iteration_converges(context, model) == converges
        assert paths.unique_fixed_point(context, model) == unique
        seen.add((any(paths.growth(context, model)), converges, unique))
    assert len(seen) == 4


def test_the_limit_must_attract_every_guess(context):
    assert paths.value_iteration_tends_to(context, CHAIN, (1, 2))
    assert not paths.value_iteration_tends_to(context, CHAIN, (1, sqrt(2)))
    free_loop = SSP.from_rows([[[1], [0]]], [[0, 1]])
    assert paths.backup(free_loop, (1,)) == (1,)
    assert not paths.value_iteration_tends_to(context, free_loop, (1,))
    assert not paths.value_iteration_tends_to(context, SSP.from_rows([[[fmpq(1, 2)]]], [[1]]), (INF,))


def test_the_derived_model_backs_up_the_fit():
    rng = random.Random(4)
    for _ in range(100):
        model = generate_ssp(rng)
        averager = generate_averager(rng, model.size)
        V = tuple(rng.randint(-3, 3) for _ in range(model.size))
        derived = averagers.derived_model(model, averager)
        assert derived == SSP.from_rows(derived.rows, derived.costs)
        assert paths.backup(derived, V) == paths.backup(model, averagers.fit(averager, V))


def test_explanations_name_the_states(context):
    assert "state 1 the iterates grow by 1 a step" in get_explanation(
        averagers.backup_after_fit_converges, context, CHAIN, FAR
    )
    assert "state 0 the iterates grow by 1 a step" in get_explanation(
        averagers.fit_after_backup_converges, context, CHAIN, FAR
    )
    assert "multiples of 2" in get_explanation(paths.value_iteration_converges, context, SWAP)
    assert "[0, 1]" in get_explanation(paths.all_proper, context, SWAP)
    assert "state 1 from 1 to 2" in get_explanation(paths.value_iteration_tends_to, context, CHAIN, (1, 1))


def test_unmet_preconditions_are_undefined(context):
    for call in [
        lambda: paths.fixed_point(context, SWAP),
        lambda: paths.policy_cost(context, SWAP, (0, 0)),
        lambda: paths.proper(context, SWAP, (0, 1)),
        lambda: paths.backup(SWAP, (0,)),
        lambda: paths.ssp([[[fmpq(2)]]], [[0]]),
        lambda: averagers.fit(FAR, (0,)),
        lambda: averagers.derived_model(SWAP, Averager([0], [0], [[0]])),
    ]:
        with pytest.raises(UndefinedError):
            call()
